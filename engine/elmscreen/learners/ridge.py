"""Weighted ridge regression at many penalties, with exact held-out outputs, from one decomposition.

On features it is the kernel ELM with a linear kernel (Huang et al. 2012); on a hidden layer's
activations, that with the layer's kernel.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import iadd
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import fetch, place, product
from elmscreen.compute.kernels.spectra import eigh
from elmscreen.data.subjects import Subjects
from elmscreen.inference.regression import chunks
from elmscreen.preprocessing.preprocessor import Preprocessor

RIDGES = np.logspace(-4, 1.5, 12)
"""As multiples of the kernel's mean diagonal."""

_COLLINEAR = 1e-5
"""Above float32's rounding, which is all that sets a covariate's last level apart."""
_FOLDS = 10
_LARGEST_FOLD = 50
"""People. A held-out fold costs the square of its size."""
_NULL = 1e-10
_WHOLE = 1 - 1e-9
"""A fold with this much leverage on a nuisance direction holds all of it, such as a whole site."""
_CELLS_AT_ONCE = 2**22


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
        weighted: Array = self.root_weight.astype(values.dtype) * values
        basis = self.basis.astype(values.dtype)
        weighted -= basis @ (basis.T @ weighted)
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


def _bounded(X: Array, bound: float | None) -> Array:
    return X if bound is None else np.clip(X, -bound, bound)


def _blocks(X: Array, bound: float | None) -> Iterator[Array]:
    """Some columns at a time, on the device, so that bounding them copies little."""
    X = place(X)
    return (_bounded(X[:, part], bound) for part in chunks(X.shape[1], len(X), _CELLS_AT_ONCE))


def row_products(X: Array, bound: float | None = None) -> Array:
    """``X @ X.T`` in float64, of the values within ``bound`` of 0."""
    return fetch(reduce(iadd, ((block @ block.T).astype(float) for block in _blocks(X, bound))))


class RidgePath:
    """Decomposes the smaller of the rows' and the columns' Gram matrices, in the precision of X.

    Values are first kept within ``bound`` of 0. ``gram`` spares working out `row_products`.
    """

    def __init__(
        self,
        X: Array,
        regression: Regression,
        ridges: Array = RIDGES,
        *,
        bound: float | None = None,
        gram: Array | None = None,
    ) -> None:
        self._X, self._regression, self._bound = X, regression, bound
        self._columns = None
        if len(X) <= X.shape[1]:
            gram = row_products(X, bound) if gram is None else gram
            system = regression.residuals(regression.residuals(gram).T)
        else:
            self._columns = columns = place(regression.residuals(_bounded(X, bound)))
            system = fetch(columns.T @ columns)
        power, vectors = eigh(np.ascontiguousarray(system, X.dtype))
        null = power.searchsorted(max(_NULL, np.finfo(X.dtype).eps) * max(power[-1], 1), "right")
        self._power, self._vectors = power[null:].astype(float), vectors[:, null:]
        self.penalties = ridges * self._power.sum() / len(X)

    def _shrunk(self, values: Array) -> Array:
        """(ridges, order, outputs): the system solved for ``values`` at each penalty."""
        along = self._vectors.T @ values.astype(self._X.dtype)
        shrunk = (along / (self._power + self.penalties[:, None])[..., None]).astype(along.dtype)
        return np.tensordot(shrunk, self._vectors, (1, 1)).mT

    def weights(self) -> tuple[Array, Array]:
        """(ridges, columns, outputs); and the offsets that give the outputs a mean of 0."""
        regression, X = self._regression, self._X
        if self._columns is not None:
            weights = self._shrunk(product(self._columns.T, regression.response.astype(X.dtype)))
            mean = _bounded(X, self._bound).mean(axis=0, dtype=float)
            return weights.astype(float), -mean @ weights
        duals = regression.root_weight * self._shrunk(regression.response)
        # One product for all ridges and the mean reads X once.
        mix = np.vstack([*duals.mT, np.full(len(X), 1 / len(X))]).astype(X.dtype)
        mixed = np.hstack([product(mix, block) for block in _blocks(X, self._bound)], dtype=float)
        weights = mixed[:-1].reshape(len(duals), -1, X.shape[1]).mT
        return weights, -mixed[-1] @ weights

    def held_out(self, fold_of: Array) -> Array:
        """(ridges, rows, outputs): what the inputs add to the nuisance, in a fit without the fold.

        Left out, the rows S have the residuals (I - hat[S, S])^-1 e[S].
        """
        regression, left = self._regression, self._vectors
        if self._columns is not None:
            left = product(self._columns, left / np.sqrt(self._power).astype(left.dtype))
        left = np.ascontiguousarray(left)
        kept = (self._power / (self._power + self.penalties[:, None])).astype(left.dtype)
        along = kept[..., None] * (left.T @ regression.response.astype(left.dtype))
        errors = regression.response - np.tensordot(along, left, (1, 1)).mT
        outputs: Array = np.empty(errors.shape)
        for fold in np.unique(fold_of):
            rows = np.flatnonzero(fold_of == fold)
            basis, vectors = regression.basis[rows], left[rows]
            # Along a direction that the fold holds all of, both residuals are 0 at any leverage.
            leverage, directions = np.linalg.eigh(basis.T @ basis)
            basis = basis @ directions[:, leverage < _WHOLE]
            rest = np.eye(rows.size) - basis @ basis.T
            scaled = (vectors * kept[:, None]).reshape(len(kept) * rows.size, -1)
            hat = (scaled @ vectors.T).reshape(-1, *rest.shape)
            outputs[:, rows] = np.linalg.solve(rest, regression.response[rows])
            outputs[:, rows] -= np.linalg.solve(rest - hat, errors[:, rows])
        outputs /= regression.root_weight
        return outputs
