"""The choice of scale. Loads without numba, as all settings do."""

from typing import Literal

Scaling = Literal["standard", "range", "none"]
"""To mean 0 and standard deviation 1, to [0, 1], or as given."""
