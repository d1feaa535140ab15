"""Eigenvectors in the matrix's own precision. NumPy's are always double; SciPy's hold the GIL."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.kernels import kernel_with_gaps


@kernel_with_gaps
def eigh(matrix: Array) -> tuple[Array, Array]:
    """Rising eigenvalues, and the vectors in columns."""
    return np.linalg.eigh(matrix)
