"""ComBat's estimates of a site's location and scale (Johnson, Li and Rabinovic 2007).

The libraries that offer it need the fitted object to be pickled, or refuse an unseen site.
"""

import numpy as np

from elmscreen.arrays import Array

FEWEST_SUBJECTS = 3
_MOST_STEPS = 100


def shrink(n: Array, mean: Array, variance: Array) -> tuple[Array, Array]:
    """Pull one site's standardised means and sample variances towards those of all features.

    The priors are the parametric ones, normal and inverse gamma, fitted by their moments.
    """
    centre, width = mean.mean(), mean.var(ddof=1)
    typical, unevenness = variance.mean(), max(variance.var(ddof=1), 1e-12)
    shape = 2 + typical**2 / unevenness
    rate = typical * (shape - 1)
    location, scale = mean, variance
    for _ in range(_MOST_STEPS):
        before = scale
        location = (width * n * mean + scale * centre) / (width * n + scale + 1e-300)
        squares = (n - 1) * variance + n * np.square(mean - location)
        scale = (rate + squares / 2) / (n / 2 + shape - 1)
        if np.allclose(scale, before, rtol=1e-6, atol=0):
            break
    return location, scale
