"""Claims units and computes them, as a local process or under Celery."""
