"""From a request to a result: the plan of a run, and its execution."""
