"""From rounds to weights: when to stop, and which features to select."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from statistics import NormalDist
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import place, using_gpu
from elmscreen.compute.gpu import runtime
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.data.subjects import Subjects
from elmscreen.learners.elm.network import draw_layer
from elmscreen.learners.fscore import strongest
from elmscreen.learners.selection import Selection
from elmscreen.methods.kfs.candidates import accuracy, draw_halves, fit_halves, gram_matrix
from elmscreen.methods.kfs.focus import Focus, fit_focus, round_gains
from elmscreen.methods.kfs.round import Round, run_rounds
from elmscreen.methods.kfs.settings import MOST_INPUTS, TYPICAL_ROUNDS, KfsSettings

type Heartbeat = Callable[[], None]

PATIENCE = 3
GPU_BATCH = 256
_UNION_SPLITS = 100
_PARTS_A_THREAD = 4


@dataclass(frozen=True)
class Screening:
    """One screening of one set of subjects. ``X`` is preprocessed; ``key`` names its streams."""

    X: Array
    subjects: Subjects
    settings: KfsSettings
    seed: int
    key: int = 0

    def focus(self, heartbeat: Heartbeat = lambda: None) -> Focus:
        steps, balanced = self.settings.focus_steps, self.settings.balanced
        return fit_focus(self.X, self.subjects, steps, balanced, heartbeat)

    @property
    def on_gpu(self) -> bool:
        return using_gpu() and self.settings.is_wide

    def placed(self, X: Array) -> Array:
        return place(X) if self.on_gpu else X

    def pool(self, focus: Focus) -> Array:
        """The features that any round may take, in their order."""
        most = MOST_INPUTS if self.settings.focus_steps else focus.gains.size
        return np.sort(strongest(focus.gains, most))

    def mask(self, pool: Array, done: Round) -> Array:
        """(features,): what a round kept."""
        mask = np.zeros(self.X.shape[1], bool)
        mask[pool] = done.mask
        return mask

    def rounds(
        self, focus: Focus, numbers: range, on_progress: Callable[[float], None]
    ) -> Iterator[Round]:
        """Of the `pool` alone. A GPU takes them in batches, halved whenever its memory runs out."""
        pool, size, done = self.pool(focus), GPU_BATCH if self.on_gpu else 1, 0
        X, gains = self.placed(self.X.take(pool, axis=1)), focus.gains[pool]
        while part := numbers[done : done + size]:
            batch = (
                (
                    round_gains(gains, n) if self.settings.focus_steps else gains,
                    stream(self.seed, Purpose.ROUND, self.key, n),
                )
                for n in part
            )
            try:
                finished = run_rounds(
                    X,
                    batch,
                    self.subjects,
                    self.settings,
                    partial(on_progress, done / len(numbers)),
                )
            except (MemoryError, RuntimeError) as error:
                if len(part) == 1 or not runtime.is_out_of_memory(error):
                    raise
            else:
                done += len(part)
                yield from finished
                continue
            # Only now has the error's traceback let go of the batch's arrays.
            runtime.free_memory()
            size = len(part) // 2

    def union_accuracy(self, masks: Array) -> float:
        """Mean training + validation accuracy of ELMs on the union of ``masks``.

        Every call uses the same weights and splits, so only the features differ.
        """
        rng, elm = stream(self.seed, Purpose.UNION, self.key), self.settings.elm
        rows = self.subjects.sample(self.settings.round_people, rng)
        subjects, union = self.subjects[rows], masks.sum(axis=0) > 0
        subjects, X = subjects.cut_at(subjects.threshold(0.5)), self.X[np.ix_(rows, union)]
        layer = draw_layer(union.size, elm, rng).keep_inputs(union)
        X = self.placed(X)
        gram, train = (
            gram_matrix(layer.project(X), X, layer, elm),
            draw_halves(subjects, _UNION_SPLITS, rng),
        )
        _, correct = fit_halves(gram, subjects, train, elm.n_hidden)
        return float(accuracy(correct, subjects.sample_weight(elm.balanced)).mean())

    def whole(
        self,
        on_progress: Callable[[float], None],
        each: Callable[..., Iterable[Any]] = map,
        wave: int = 1,
    ) -> tuple[Selection, list[dict[str, float]]]:
        """The screening in one go, and its rounds' records. ``each`` may be a pool's ``map``."""
        settings, focus = self.settings, self.focus(partial(on_progress, 0))
        pool, masks = self.pool(focus), list[Array]()
        records: list[dict[str, float]] = []
        unions: list[float] = []

        def some_rounds(numbers: range) -> list[tuple[Array, dict[str, float]]]:
            def report(share: float) -> None:
                n_done = numbers.start + share * len(numbers)
                on_progress(min(n_done / (settings.n_rounds or TYPICAL_ROUNDS), 1))

            return [
                (self.mask(pool, done), done.record) for done in self.rounds(focus, numbers, report)
            ]

        if self.on_gpu:
            each, wave = map, TYPICAL_ROUNDS
        while (wanted := rounds_wanted(unions, settings)) > len(masks):
            numbers = range(len(masks), settings.n_rounds or max(wanted, len(masks) + wave))
            step = len(numbers) if self.on_gpu else max(1, len(numbers) // (_PARTS_A_THREAD * wave))
            parts = [numbers[n : n + step] for n in range(0, len(numbers), step)]
            for mask, record in chain.from_iterable(each(some_rounds, parts)):
                masks.append(mask)
                records.append(record)
            if settings.n_rounds is None:
                unions += each(self.union_accuracy, [np.array(masks[: n + 1]) for n in numbers])
        return select(np.array(masks[:wanted]), focus, settings, self.seed), records[:wanted]


def rounds_wanted(union_accuracies: Sequence[float], settings: KfsSettings) -> int:
    """How many rounds the screening needs at least, given the union's accuracy after each.

    It is complete once that many are done. Later ones are ignored, so rounds may run ahead.
    """
    if settings.n_rounds is not None:
        return settings.n_rounds
    best = 0
    for index, value in enumerate(union_accuracies):
        if index > best + PATIENCE:
            break
        if value > union_accuracies[best]:
            best = index
    return min(best + 1 + PATIENCE, settings.max_rounds)


def select(masks: Array, focus: Focus, settings: KfsSettings, seed: int) -> Selection:
    """Ties go by gain, then by the seed: column order would favour one part of the brain.

    An easy cohort needs few inputs in any one round. The top is then widened to as many features
    as stand out, after Bonferroni's correction, and survived at least once.
    """
    weights, gains = masks.sum(axis=0), focus.gains
    order = np.lexsort((stream(seed, Purpose.TIES).permutation(weights.size), -gains, -weights))
    ranks = np.argsort(order) + 1
    n_selected = int(np.count_nonzero(weights))
    if settings.selection == "top":
        stands_out = gains > NormalDist().inv_cdf(0.05 / weights.size) ** 2
        wanted = max(round(2 * weights.sum() / len(masks)), np.count_nonzero(weights[stands_out]))
        n_selected = min(n_selected, int(wanted), weights.size // 2)
    return Selection(masks, ranks, ranks <= max(n_selected, 1), gains, gains, focus.record)
