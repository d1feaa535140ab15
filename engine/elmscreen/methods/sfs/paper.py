"""The paper's procedure on all subjects, from which its tables and figures come."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from elmscreen.arrays import Array, Payload
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import OnProgress
from elmscreen.data.subjects import Subjects
from elmscreen.learners.svm.grid import KINDS
from elmscreen.methods.sfs import protocol, search
from elmscreen.methods.sfs.narrow import NarrowElm
from elmscreen.methods.sfs.settings import SVM_PEOPLE, SfsSettings


@dataclass(frozen=True)
class PaperElm(Payload):
    ranking: Array
    steps: Array
    size: int
    """How many of the steps were chosen."""
    figures: dict[str, Array]
    """For each table, rows of training accuracy, its SD, seconds, and test accuracy."""
    scores: Array
    null: Array


@dataclass(frozen=True)
class PaperSvms(Payload):
    figures: dict[str, Array]
    """Rows as those of the ELM, named ``TABLE.KIND.SIZE``."""
    scores: dict[str, Array]
    """Of each kind on the chosen features, for the subjects in ``rows``."""
    rows: dict[str, Array]
    n_folds: int


@dataclass(frozen=True)
class PaperProcedure:
    subjects: Subjects
    settings: SfsSettings
    seed: int

    @cached_property
    def sample_sizes(self) -> list[int]:
        return protocol.sample_sizes(self.subjects)

    def _sample(self, size: int) -> Array:
        return self.subjects.sample(size, stream(self.seed, Purpose.SAMPLE_SIZE, 0, size))

    def elm(self, X: Array, on_progress: OnProgress) -> PaperElm:
        """With the paper preset this is the reported screening, step by step."""
        subjects, settings = self.subjects, self.settings
        layer = search.search_layer(X.shape[1], settings, stream(self.seed, Purpose.ROUND, 0, 0))
        path = search.forward_path(X, subjects, layer, settings, partial(on_progress, 0))
        elm = path.elm
        chosen = path.steps[: path.size]
        ranking = path.ranking[: protocol.MOST_PREFIXES]

        def row(fitted: NarrowElm, features: Array, outputs: Array) -> list[float]:
            on_progress(0.5)
            return [*protocol.elm_training(fitted, features), float(fitted.accuracy(outputs))]

        def along(features: Array) -> Array:
            prefixes = enumerate(elm.prefixes(features), 1)
            return np.array([row(elm, features[:size], outputs) for size, outputs in prefixes])

        smaller = (
            NarrowElm(X[rows], subjects[rows], layer, settings)
            for rows in map(self._sample, self.sample_sizes)
        )
        by_size = [row(fitted, chosen, fitted.prefixes(chosen)[-1]) for fitted in smaller]
        outputs = elm.prefixes(chosen)[-1][np.argsort(elm.rows)] + subjects.offset
        return PaperElm(
            ranking,
            path.steps,
            path.size,
            {
                "prefixes": along(ranking),
                "path": along(path.steps),
                "sample_sizes": np.array(by_size),
            },
            subjects.scores(outputs),
            protocol.permuted_accuracies(elm, chosen, stream(self.seed, Purpose.PROTOCOL)),
        )

    def svm_rows(self, elm: PaperElm) -> list[tuple[str, int]]:
        """Which table, and which size of subset or sample."""
        is_small = self.subjects.n_people <= protocol.LEAVE_ONE_OUT_PEOPLE
        dense = search.FIRST_PREFIXES if is_small else 10
        path = {*protocol.svm_sizes(elm.steps.size, dense), elm.size}
        return [
            *(("prefixes", size) for size in protocol.svm_sizes(elm.ranking.size, dense)),
            *(("path", size) for size in sorted(path)),
            *(("sample_sizes", n) for n in self.sample_sizes if n <= SVM_PEOPLE),
        ]

    def svms(self, X: Array, elm: PaperElm, part: slice, on_progress: OnProgress) -> PaperSvms:
        figures, scores, tested, n_folds = {}, {}, {}, 0
        jobs = self.svm_rows(elm)[part]
        for index, (table, size) in enumerate(jobs):
            by_sample = table == "sample_sizes"
            rows = self._sample(size) if by_sample else np.arange(len(X))
            order = elm.ranking if table == "prefixes" else elm.steps
            inputs = X[np.ix_(rows, order[: elm.size if by_sample else size])]
            for kind in KINDS:
                on_progress(index / len(jobs))
                rng = stream(self.seed, Purpose.SVM, 0)
                test = protocol.svm_figures(kind, inputs, self.subjects[rows], rng)
                figures[f"{table}.{kind}.{size}"] = np.array(test.figures)
                if (table, size) == ("path", elm.size):
                    scores[kind], tested[kind], n_folds = test.scores, test.rows, test.n_folds
        return PaperSvms(figures, scores, tested, n_folds)
