"""A grid of variations around one main analysis, as one run."""
