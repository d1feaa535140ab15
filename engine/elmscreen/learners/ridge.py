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

from elmscreen.arrays import Array, chunks
from elmscreen.compute.devices import fetch, place, product
from elmscreen.compute.tridiagonal import Tridiagonal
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
_WHOLE = 1 - 1e-9
"""A fold with this much leverage on a nuisance direction holds all of it, such as a whole site."""
_CELLS_AT_ONCE = 2**22
_DOUBLE_UP_TO = 100
"""Rows. On so few, a held-out output can be exactly 0, which rounding must not hide."""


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

    def between_residuals(self, gram: Array) -> Array:
        """From the rows' products, those of their `residuals`."""
        between: Array = gram * self.root_weight
        between *= self.root_weight.T
        half = between @ self.basis
        half -= self.basis @ (self.basis.T @ half) / 2
        between -= np.hstack([half, self.basis]) @ np.hstack([self.basis, half]).T
        return between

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
    """Reduces the smaller of the rows' and the columns' Gram matrices, in the precision of X.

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
        self._columns, eps = None, float(np.finfo(X.dtype).eps)
        X = X.astype(float) if len(X) <= _DOUBLE_UP_TO else X
        self._X, self._regression, self._bound = X, regression, bound
        if len(X) <= X.shape[1]:
            gram = row_products(X, bound) if gram is None else gram
            system, size = regression.between_residuals(gram), gram.trace()
            least = 2 * eps * size / len(X) ** 0.5
        else:
            self._columns = columns = place(regression.residuals(_bounded(X, bound)))
            system, size, least = fetch(columns.T @ columns), np.vdot(X, X), 0
        # If the nuisance leaves only rounding error, no penalty lets any of it in.
        is_left = system.trace() > max(_NULL, 10 * eps) * max(size, 1)
        self._typical = system.trace() / len(X) if is_left else 1 / _NULL
        if self._columns is None:  # Lifted off 0, where rounding would outweigh a small penalty.
            system += self._typical * regression.basis @ regression.basis.T
        self._system = Tridiagonal(system, np.maximum(ridges * self._typical, least), X.dtype)
        self.penalties = self._system.penalties

    @cached_property
    def _solved(self) -> Array:
        """(ridges, order, outputs): the columns' weights, or else the rows'."""
        response = self._regression.response
        if self._columns is not None:
            response = product(self._columns.T, response.astype(self._X.dtype))
        return self._system.solved(response)

    def weights(self) -> tuple[Array, Array]:
        """(ridges, columns, outputs); and the offsets that give the outputs a mean of 0."""
        regression, X = self._regression, self._X
        if self._columns is not None:
            return self._solved, -_bounded(X, self._bound).mean(axis=0, dtype=float) @ self._solved
        duals = self._solved - regression.basis @ (regression.basis.T @ self._solved)
        # One product for all ridges and the mean reads X once.
        mix = np.vstack([*(regression.root_weight * duals).mT, np.full(len(X), 1 / len(X))])
        blocks = [product(mix.astype(X.dtype), block) for block in _blocks(X, self._bound)]
        mixed = np.hstack(blocks, dtype=float)
        weights = mixed[:-1].reshape(len(duals), -1, X.shape[1]).mT
        return weights, -mixed[-1] @ weights

    def held_out(self, fold_of: Array) -> Array:
        """(ridges, rows, outputs): what the inputs add to the nuisance, in a fit without the fold.

        Left out, the rows S have the residuals (I - hat[S, S])^-1 e[S].
        """
        regression, penalties = self._regression, self.penalties[:, None, None]
        turned, errors = self._system.basis.T, penalties * self._solved
        if (columns := self._columns) is not None:
            turned = product(columns, turned)
            fitted = product(columns, np.hstack(list(self._solved), dtype=turned.dtype))
            errors = regression.response - np.array(np.hsplit(fitted, len(penalties)))
        outputs: Array = np.empty(errors.shape)
        for fold in np.unique(fold_of):
            rows = np.flatnonzero(fold_of == fold)
            roots, basis = self._system.roots(turned[rows].T), regression.basis[rows]
            inverse, shared = roots.mT @ roots, basis @ basis.T
            # Along a direction that the fold holds all of, both residuals are 0 at any leverage.
            leverage, directions = np.linalg.eigh(basis.T @ basis)
            whole = basis @ directions[:, leverage > _WHOLE]
            rest = np.eye(rows.size) - shared + whole @ whole.T
            if columns is None:
                left = (
                    penalties * (inverse - shared / (self._typical + penalties)) + whole @ whole.T
                )
            else:
                left = rest - inverse
            outputs[:, rows] = np.linalg.solve(rest, regression.response[rows])
            outputs[:, rows] -= np.linalg.solve(left, errors[:, rows])
        outputs /= regression.root_weight
        return outputs
