"""Correlations and Fisher's z."""

import re
from dataclasses import replace

import numpy as np

from elmscreen.arrays import Array
from elmscreen.reading.features.measurements import Measurements
from elmscreen.reading.log import ProblemLog

_FISHER = re.compile(
    r"fisher.?z|(fisher|(?<![a-z0-9])(r2z|rtoz|f?z(fc|mat|corr)?)(?![a-z0-9]))[^/]*$", re.IGNORECASE
)
_ROUNDING = 1e-4
_LARGEST_R = 1 - 1e-7
_LARGEST_Z = 20


def seems_fisher_z(path: str, matrix: Array) -> bool:
    """A region's correlation with itself is 1, and its z is far above that."""
    itself = matrix[0, 0]
    return bool(itself > 1.5 or (not abs(itself - 1) < _ROUNDING and _FISHER.search(path)))


def to_fisher_z(data: Measurements, log: ProblemLog) -> Measurements:
    """Correlations as their inverse hyperbolic tangent. What is z already stays as it is."""
    largest = np.abs(data.X).max(initial=0, where=np.isfinite(data.X))
    if data.tangent or data.kind == "freesurfer" or largest > _LARGEST_Z:
        cause = "Fisher's z applies to correlations, and these values are none."
        log.ask("fisher_z", cause, "Leave it off.")
        return data
    if data.fisher_z or largest > 1 + _ROUNDING:
        log.note("The values are Fisher's z already, or beyond 1, and stay as they are.")
        return data
    log.note("The correlations were turned into Fisher's z.")
    return replace(data, X=np.arctanh(np.clip(data.X, -_LARGEST_R, _LARGEST_R)), fisher_z=True)
