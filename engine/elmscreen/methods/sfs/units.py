"""Forward selection's units, besides ``screen/S``:

- ``paper``: the paper's procedure on all subjects, as far as the ELM goes;
- ``by_size/S``: a fold's held-out scores after screening and fitting on fewer people;
- ``svm/S``: the SVMs' held-out predictions in one outer fold;
- ``paper_svm/A/B``: the SVMs in rows A to B - 1 of the paper's tables.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from elmscreen.arrays import Array, Payload
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import OnProgress, Results, Unit, batches, part_of
from elmscreen.data.tables import Table
from elmscreen.evaluation.metrics import held_out_figures, roc_curve, skill
from elmscreen.evaluation.samples import Sample
from elmscreen.evaluation.significance import p_value
from elmscreen.evaluation.study import Split
from elmscreen.evaluation.summary import OPTIMISTIC, Figures, PaperProtocol
from elmscreen.learners.selection import Selection
from elmscreen.learners.svm.grid import KINDS
from elmscreen.methods.sfs import protocol, search, sentences, tables
from elmscreen.methods.sfs.costs import TYPICAL_SVM_ROWS, SfsCosts
from elmscreen.methods.sfs.paper import PaperElm, PaperProcedure, PaperSvms
from elmscreen.methods.sfs.settings import PRESETS, SVM_PEOPLE, SfsSettings
from elmscreen.methods.units import MethodResults, MethodUnits
from elmscreen.preprocessing.preprocessor import Preprocessor
from elmscreen.prose import Prose


@dataclass(frozen=True)
class Scores(Payload):
    """(test rows, classes) in one fold, for each kind of SVM or each number of people."""

    of: dict[str, Array]


class SfsUnits(MethodUnits[SfsSettings, SfsCosts]):
    @cached_property
    def _paper(self) -> PaperProcedure:
        """Site means leave the paper's features too, so they leave its scores."""
        study = self.study
        subjects = study.subjects.centred_within_sites() if study.sites else study.subjects
        settings = self.settings if self.preset == "paper" else PRESETS["paper"]
        return PaperProcedure(subjects, replace(settings, balanced=False), self.seed)

    def screen(self, sample: Sample, on_progress: OnProgress) -> Selection:
        return search.screen(
            sample.train, sample.subjects, self.settings, self.seed, sample.number, on_progress
        )

    def units_beside_folds(self) -> list[Unit]:
        folds = [Unit(f"by_size/{s}", self.costs.beside_fold) for s in self.samples.fold_numbers]
        return [Unit("paper", self.costs.paper), *folds]

    def late_units(self, results: Results) -> list[Unit]:
        if not (self.settings.svm and self.study.classes):
            return []
        cost, n_rows = self.costs.svms, TYPICAL_SVM_ROWS
        if "paper" in results:
            n_rows = len(self._paper.svm_rows(PaperElm.from_arrays(results["paper"])))
        return [Unit(f"svm/{s}", cost) for s in self.samples.fold_numbers] + [
            Unit(f"paper_svm/{a}/{b}", (b - a) * cost) for a, b in batches(range(n_rows), cost, 20)
        ]

    def compute(self, key: str, results: Results, on_progress: OnProgress) -> Payload:
        match key.split("/"):
            case ["paper"]:
                return self._paper.elm(self._paper_features(results), on_progress)
            case ["by_size", s]:
                return self._by_size(int(s), results, on_progress)
            case ["svm", s]:
                return self._held_out_svms(int(s), results, on_progress)
            case ["paper_svm", first, end]:
                X, elm = self._paper_features(results), PaperElm.from_arrays(results["paper"])
                return self._paper.svms(X, elm, slice(int(first), int(end)), on_progress)
        return super().compute(key, results, on_progress)

    def _paper_features(self, results: Results) -> Array:
        X = self.samples.features(results, 0)
        return Sample.of(self.study, X, self.samples.splits[0], 0, "range").train

    def _by_size(self, s: int, results: Results, on_progress: OnProgress) -> Scores:
        study, split = self.study, self.samples.splits[s]
        X, trainable = self.samples.features(results, s), study.training(split)
        fewest = min(study.subjects[fold.train].n_people for fold in study.folds)
        sizes = [size for size in self._paper.sample_sizes if size <= fewest]
        scores = {}
        for index, size in enumerate(sizes):
            rows = trainable.sample(size, stream(self.seed, Purpose.SAMPLE_SIZE, s, size))
            fewer = Split(split.train[rows], split.test)
            sample = Sample.of(study, X, fewer, s, self.settings.scaling)
            selection = self.screen(sample, part_of(on_progress, index, len(sizes)))
            scores[str(size)] = self.final_elm.scores(sample, selection)
        return Scores(scores)

    def _held_out_svms(self, s: int, results: Results, on_progress: OnProgress) -> Scores:
        sample, selected = self.samples.get(results, s), self.selection(results, s).selected
        scale = Preprocessor.fit(sample.train[:, selected], scaling="range").transform
        train, test = scale(sample.train[:, selected]), scale(sample.test[:, selected])
        scores, balanced = {}, self.settings.balanced
        for index, kind in enumerate(KINDS):
            on_progress(index / len(KINDS))
            rng = stream(self.seed, Purpose.SVM, s)
            svm, _ = protocol.tuned_svm(kind, train, sample.subjects, balanced, rng)
            rows = sample.subjects.part(SVM_PEOPLE, rng)
            drawn, X = sample.subjects[rows], np.vstack([train[rows], test])
            [everyone] = svm.scores(X, drawn, drawn.sample_weight(balanced), [np.arange(rows.size)])
            scores[kind] = everyone[rows.size :]
        return Scores(scores)

    def _gathered(self, results: Results, kind: str) -> dict[str, Array]:
        """Nothing until every fold's unit is done."""
        keys = [f"{kind}/{s}" for s in self.samples.fold_numbers]
        if not all(key in results for key in keys):
            return {}
        return self.study.gather_each([Scores.from_arrays(results[key]).of for key in keys])

    def _optimistic(self, elm: PaperElm, svms: list[PaperSvms]) -> tuple[PaperProtocol, Table]:
        """The paper's figures on its chosen features, and their ROC curves."""
        study, subjects = self.study, self._paper.subjects
        curves: Table = {}

        def figures_of(name: str, scores: Array, rows: Array) -> Figures:
            pooled = scores[None], subjects[rows].pooled(), np.zeros((1, rows.size), int)
            figures = held_out_figures(*pooled, study.classes, study.positive)
            del figures["interval"]
            if study.classes:
                curves[f"optimistic_{name}"] = roc_curve(*pooled, study.positive)
            return figures

        paper = cast(PaperProtocol, figures_of("elm", elm.scores, np.arange(len(subjects))))
        paper |= {
            "note": OPTIMISTIC,
            "n_selected": elm.size,
            "p_value": p_value(elm.null, float(elm.figures["path"][elm.size - 1, -1])),
            "n_candidates": elm.steps.size,
            "n_permutations": elm.null.size,
        }
        for part in (part for part in svms if part.scores):
            paper["svm_linear"], paper["svm_rbf"] = (
                figures_of(kind, part.scores[kind], part.rows[kind]) for kind in KINDS
            )
            each = part.n_folds == subjects.n_blocks
            paper["svm_test"] = "leave-one-out" if each else f"{part.n_folds}-fold cross-validation"
        return paper, curves

    def reduce(self, results: Results) -> MethodResults:
        study, selection = self.study, self.selection(results, 0)
        elm = PaperElm.from_arrays(results["paper"])
        parts = [PaperSvms.from_arrays(results[k]) for k in results if k.startswith("paper_svm/")]
        svms = {name: row for part in parts for name, row in part.figures.items()}
        paper, curves = self._optimistic(elm, parts)
        held_out = {
            int(size): skill(study.subjects.correctness(scores), study.subjects)
            for size, scores in self._gathered(results, "by_size").items()
        }
        names, f_scores = study.cohort.features, selection.evidence
        n_steps = len(study.subjects) * bool(study.classes)
        by_name = {
            "features": {"f_score": f_scores.tolist()},
            "prefixes": tables.along("prefixes", elm.ranking, elm.figures, svms, names, f_scores),
            "path": tables.along("path", elm.steps, elm.figures, svms, names, f_scores),
            "sample_sizes": tables.by_sample_size(
                self._paper.sample_sizes, elm.figures, svms, held_out
            ),
            "paper_permutations": tables.histogram(elm.null, n_steps),
            "roc": curves,
            "timings": tables.timings(elm.figures, svms),
            "lobes": tables.lobes(study.cohort, selection),
        }
        filled = {name: table for name, table in by_name.items() if table}
        return MethodResults({"paper_protocol": paper}, filled, self._gathered(results, "svm"))

    def describe(self, results: Results, prose: Prose) -> None:
        sentences.describe(prose, self.settings, self.selection(results, 0))
        if "svm/1" in results:
            prose.say(
                "Linear and RBF support vector machines were tuned by grid search in each fold."
            )
