"""The narrow ELM by whose leave-one-person-out result subsets of features are compared."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.learners.elm.layer import HiddenLayer, activations
from elmscreen.methods.sfs.leave_out import left_out_outputs
from elmscreen.methods.sfs.settings import SfsSettings


class NarrowElm:
    """Each feature has its own row of weights, so a subset's network depends on the subset alone.

    Subjects are kept sorted by block: ``rows`` gives their places in what was passed in.
    """

    def __init__(self, X: Array, subjects: Subjects, layer: HiddenLayer, settings: SfsSettings):
        self.rows = np.argsort(subjects.block, kind="stable")
        self.subjects = subjects[self.rows]
        self.sample_weight = self.subjects.sample_weight(settings.balanced)
        self.target = self.subjects.target
        self.penalty = settings.search_ridge * settings.n_hidden
        self._X, self._layer, self._settings = X, layer, settings
        self._starts = np.r_[0, np.cumsum(np.bincount(self.subjects.block))]
        self._fixed = np.sqrt(self.sample_weight), self._starts, self.penalty

    def columns(self, features: Array) -> Array:
        """(features, subjects)"""
        return self._X.take(features, 1)[self.rows].T.copy()

    def weights(self, features: Array) -> Array:
        return self._layer.keep_inputs(features).weights()

    def _scales(self, sizes: Array) -> Array:
        """Half the final network's spread: with so few nodes a smoother layer does better."""
        spread = self._settings.weight_spread
        scales = np.ones(len(sizes)) if spread is None else spread / 2 * np.sqrt(3 / sizes)
        return scales.astype(np.float32)

    def base(self, features: Array) -> Array:
        """(nodes, subjects): ``X W`` of these features."""
        base: Array = self.weights(features).T @ self.columns(features)
        return base

    def _outputs(
        self,
        base: Array,
        columns: Array,
        weights: Array,
        sizes: Array,
        target: Array,
        cumulative: bool,
    ) -> Array:
        scales, bias = self._scales(sizes), self._layer.bias
        outputs: Array = left_out_outputs(
            base, columns, weights, scales, bias, target.T.copy(), *self._fixed, cumulative
        )
        return outputs

    def with_each(self, base: Array, size: int, columns: Array, weights: Array) -> Array:
        """(candidates, subjects, outputs), for the ``size`` features of ``base`` and one more."""
        return self._outputs(
            base, columns, weights, np.full(len(columns), size + 1), self.target, False
        )

    def prefixes(self, features: Array) -> Array:
        """(features, subjects, outputs), for the first feature, the first two, and so on."""
        sizes = np.arange(1, len(features) + 1)
        inputs = self.columns(features), self.weights(features)
        return self._outputs(self.base(features[:0]), *inputs, sizes, self.target, True)

    def for_targets(self, features: Array, targets: Array) -> Array:
        """(subjects, columns of ``targets``). The hat matrix is worked out once for all of them."""
        last = self.columns(features[-1:]), self.weights(features[-1:])
        sizes = np.array([len(features)])
        outputs: Array = self._outputs(self.base(features[:-1]), *last, sizes, targets, False)[0]
        return outputs

    def hidden(self, features: Array) -> Array:
        """(subjects, nodes)"""
        scale = self._scales(np.array([len(features)]))
        return activations(np.ascontiguousarray(scale * self.base(features).T + self._layer.bias))

    def accuracy(self, outputs: Array) -> Array:
        """Of (..., subjects, outputs); R^2 for a continuous target."""
        correctness = self.subjects.correctness(outputs + self.subjects.offset)
        shares: Array = correctness @ self.sample_weight / len(self.sample_weight)
        return shares

    def merit(self, outputs: Array) -> Array:
        """What the search maximises."""
        if self._settings.criterion == "accuracy":
            return self.accuracy(outputs).round(12)
        errors: Array = np.square(outputs - self.target).sum(axis=-1) @ self.sample_weight
        return -errors
