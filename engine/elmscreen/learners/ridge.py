"""Weighted ridge regression at many penalties, with exact held-out outputs, from one decomposition.

On features it is the kernel ELM with a linear kernel (Huang et al. 2012); on a hidden layer's
activations, that with the layer's kernel.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.preprocessing.preprocessor import Preprocessor

RIDGES = np.logspace(-4, 1.5, 12)
"""As multiples of the kernel's mean diagonal."""

_COLLINEAR = 1e-5
"""Above float32's rounding, which is all that sets a covariate's last level apart."""
_FOLDS = 10
_LARGEST_FOLD = 50
"""People. A held-out fold costs the square of its size."""
_NULL = 1e-10
# Keeps a fold's system regular when it holds all of a site.
_SLACK = 1e-9


@dataclass(frozen=True)
class Regression:
    """What is to be fitted on some training rows, whatever the inputs.

    Preprocessing has removed sites and covariates from these same rows. That ties the rows
    together: a left-out row is minus the sum of its site's others, and so is its centred target.
    Fitting sites and covariates again, unpenalised, undoes the tie.
    """

    target: Array
    """(rows, outputs)"""
    sample_weight: Array
    nuisance: Array
    """(rows, columns): the sites' indicators, which make an intercept, and the covariates."""

    @classmethod
    def of(cls, subjects: Subjects, covariates: Array | None = None) -> Self:
        """``covariates`` is `Nuisance.design` of these rows."""
        nuisance = (subjects.site[:, None] == np.unique(subjects.site)).astype(float)
        if covariates is not None and covariates.size:
            scaled = Preprocessor.fit(covariates, scaling="standard").transform(covariates)
            nuisance = np.hstack([nuisance, scaled])
        return cls(subjects.target, subjects.sample_weight(balanced=True), nuisance)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.target[rows], self.sample_weight[rows], self.nuisance[rows])

    @cached_property
    def root_weight(self) -> Array:
        root: Array = np.sqrt(self.sample_weight)[:, None]
        return root

    @cached_property
    def basis(self) -> Array:
        """Orthonormal, of the weighted nuisance columns."""
        vectors, sizes, _ = np.linalg.svd(self.root_weight * self.nuisance, full_matrices=False)
        return vectors[:, sizes > _COLLINEAR * sizes[0]]

    def residuals(self, values: Array) -> Array:
        """``values`` (rows, columns) less what the nuisance explains, times `root_weight`."""
        weighted: Array = self.root_weight * values
        weighted -= self.basis @ (self.basis.T @ weighted)
        return weighted

    @cached_property
    def response(self) -> Array:
        """The target's `residuals`: exactly 0 where the nuisance explains all of it."""
        residuals = self.residuals(self.target)
        return residuals * bool(np.linalg.norm(residuals) > _NULL * np.linalg.norm(self.target))

    def adjusted(self, values: Array) -> Array:
        """``values`` (..., rows, columns) less their unweighted fit, as preprocessing has it."""
        adjusted: Array = values - self.nuisance @ (
            np.linalg.pinv(self.nuisance, _COLLINEAR) @ values
        )
        return adjusted

    def mean(self, values: Array) -> Array:
        """Weighted, along the last axis but one."""
        share = self.sample_weight / self.sample_weight.sum()
        mean: Array = share.astype(values.dtype) @ values
        return mean


def inner_folds(subjects: Subjects, rng: np.random.Generator) -> Array:
    """Each row's fold. A person's scans stay together, and the count is a multiple of ten."""
    return subjects.folds(_FOLDS * -(-subjects.n_people // (_FOLDS * _LARGEST_FOLD)), rng)


class RidgePath:
    """Decomposes the smaller of the rows' and the columns' Gram matrices."""

    def __init__(self, X: Array, regression: Regression, ridges: Array = RIDGES) -> None:
        self._X, self._regression = X, regression
        if len(X) <= X.shape[1]:
            gram = regression.residuals(regression.residuals(X @ X.T).T)
            power, vectors = np.linalg.eigh(gram)
        else:
            columns = regression.residuals(X)
            power, vectors = np.linalg.eigh(columns.T @ columns)
            vectors = columns @ (vectors / np.sqrt(np.maximum(power, 1e-300)))
        real = power > _NULL * max(power[-1], 1)
        self._power, self._vectors = power[real], vectors[:, real]
        self.penalties = ridges * self._power.sum() / len(X)
        self._along = self._vectors.T @ regression.response

    def weights(self) -> Array:
        """(ridges, columns, outputs)"""
        shrunk = self._along / (self._power + self.penalties[:, None])[..., None]
        duals = self._regression.root_weight * (self._vectors @ shrunk)
        # One product for all ridges reads X once.
        weights = np.tensordot(duals.astype(self._X.dtype), self._X, (1, 0))
        return weights.mT.astype(float)

    def held_out(self, fold_of: Array) -> Array:
        """(ridges, rows, outputs): what the inputs add to the nuisance, in a fit without the fold.

        Left out, the rows S have the residuals (I - hat[S, S])^-1 e[S].
        """
        regression = self._regression
        kept = self._power / (self._power + self.penalties[:, None])
        errors = regression.response - self._vectors @ (kept[..., None] * self._along)
        outputs: Array = np.empty_like(errors)
        for fold in np.unique(fold_of):
            rows = np.flatnonzero(fold_of == fold)
            basis, vectors = regression.basis[rows], self._vectors[rows]
            rest = (1 + _SLACK) * np.eye(rows.size) - basis @ basis.T
            outputs[:, rows] = np.linalg.solve(rest, regression.response[rows]) - np.linalg.solve(
                rest - (vectors * kept[:, None]) @ vectors.T, errors[:, rows]
            )
        outputs /= regression.root_weight
        return outputs
