"""Forward selection's units, besides those of `elmscreen.evaluation.plan`:

- ``screen/S``: the screening of split S;
- ``paper``: the paper's procedure on all subjects, as far as the ELM goes;
- ``svm/S``: the SVMs' held-out predictions in one outer fold;
- ``paper_svm/A/B``: the SVMs in rows A to B - 1 of the paper's tables.
"""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from elmscreen.arrays import Array, Arrays
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import OnProgress, Results, Stage, Unit, part_of
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.metrics import held_out_figures, roc_curve, skill
from elmscreen.evaluation.significance import p_value
from elmscreen.evaluation.study import Split
from elmscreen.learners.selection import Selection
from elmscreen.learners.svm.grid import KINDS
from elmscreen.methods.sfs import protocol, search, tables
from elmscreen.methods.sfs.costs import TYPICAL_SVM_ROWS, SfsCosts
from elmscreen.methods.sfs.narrow import NarrowElm
from elmscreen.methods.sfs.settings import PRESETS, SVM_PEOPLE, SfsSettings
from elmscreen.preprocessing.preprocessor import Preprocessor
from elmscreen.running.held_out_plan import HeldOutPlan, Sample, batches
from elmscreen.running.result import OPTIMISTIC, Table


class SfsPlan(HeldOutPlan[SfsSettings, SfsCosts]):
    method, costs_class, reported_units = "sfs", SfsCosts, "screen/0"

    @property
    def _compares(self) -> bool:
        return self.settings.svm and bool(self.study.classes)

    @cached_property
    def _sample_sizes(self) -> list[int]:
        return protocol.sample_sizes(self.study.subjects)

    @cached_property
    def _held_out_sizes(self) -> list[int]:
        fewest = min(self.study.subjects[split.train].n_people for split in self.study.folds)
        return [size for size in self._sample_sizes if size <= fewest]

    def screening_stage(self, results: Results) -> Stage:
        return Stage([Unit(f"screen/{s}", self.costs.screening) for s in range(len(self.splits))])

    def paper_units(self) -> list[Unit]:
        return [Unit("paper", self.costs.paper)]

    def late_units(self, results: Results) -> list[Unit]:
        if not self._compares:
            return []
        cost = self.costs.svms
        n_rows = len(self._svm_rows(results["paper"])) if "paper" in results else TYPICAL_SVM_ROWS
        return [Unit(f"svm/{s}", cost) for s in range(1, len(self.splits))] + [
            Unit(f"paper_svm/{a}/{b}", (b - a) * cost) for a, b in batches(range(n_rows), cost, 20)
        ]

    def _svm_rows(self, paper: Arrays) -> list[tuple[str, int]]:
        """Which table, and which size of subset or sample."""
        dense = (
            search.FIRST_PREFIXES
            if self.study.subjects.n_people <= protocol.LEAVE_ONE_OUT_PEOPLE
            else 10
        )
        path = {*protocol.svm_sizes(paper["steps"].size, dense), int(paper["size"])}
        return [
            *(("prefixes", size) for size in protocol.svm_sizes(paper["ranking"].size, dense)),
            *(("path", size) for size in sorted(path)),
            *(("sample_sizes", n) for n in self._sample_sizes if n <= SVM_PEOPLE),
        ]

    def compute_own(self, key: list[str], results: Results, on_progress: OnProgress) -> Arrays:
        match key:
            case ["screen", s]:
                return vars(self.screen(self.sample(results, int(s)), on_progress))
            case ["paper"]:
                return self._paper(results, on_progress)
            case ["svm", s]:
                return self._held_out_svms(int(s), results, on_progress)
            case ["paper_svm", first, end]:
                return self._paper_svms(slice(int(first), int(end)), results, on_progress)
        raise KeyError(key)

    def screen(self, sample: Sample, on_progress: OnProgress) -> Selection:
        return search.screen(
            sample.train, sample.subjects, self.settings, self.seed, sample.number, on_progress
        )

    def selection(self, results: Results, s: int) -> Selection:
        return Selection(**results[f"screen/{s}"])

    def fold_extras(
        self, sample: Sample, headline: Array, results: Results, on_progress: OnProgress
    ) -> Arrays:
        """Scores (test rows, sizes, classes) after the whole procedure on fewer people."""
        s, sizes = sample.number, self._held_out_sizes
        split, X = self.splits[s], self.features(results, s)
        scores = np.empty((len(split.test), len(sizes), max(len(self.study.classes), 1)))
        for index, size in enumerate(sizes):
            rows = sample.subjects.sample(size, stream(self.seed, Purpose.SAMPLE_SIZE, s, size))
            fewer = self.sample_of(self.study, X, Split(split.train[rows], split.test), s)
            scores[:, index] = self.test_scores(
                fewer, self.screen(fewer, part_of(on_progress, index, len(sizes)))
            )
        return {"by_sample_size": scores}

    def _held_out_svms(self, s: int, results: Results, on_progress: OnProgress) -> Arrays:
        sample, selected = self.sample(results, s), self.selection(results, s).selected
        scale = Preprocessor.fit(sample.train[:, selected], scaling="range").transform
        train, test = scale(sample.train[:, selected]), scale(sample.test[:, selected])
        found, balanced = {}, self.settings.balanced
        for index, kind in enumerate(KINDS):
            on_progress(index / len(KINDS))
            rng = stream(self.seed, Purpose.SVM, s)
            svm, _ = protocol.tuned_svm(kind, train, sample.subjects, balanced, rng)
            rows = sample.subjects.part(SVM_PEOPLE, rng)
            own, X = sample.subjects[rows], np.vstack([train[rows], test])
            found[kind] = svm.scores(X, own, own.sample_weight(balanced), [np.arange(rows.size)])[
                0, rows.size :
            ]
        return found

    def rivals(self, results: Results) -> dict[str, Array]:
        keys = [f"svm/{s}" for s in range(1, len(self.splits))]
        if not all(key in results for key in keys):
            return {}
        return {kind: self.study.gather([results[key][kind] for key in keys]) for kind in KINDS}

    @cached_property
    def _paper_subjects(self) -> Subjects:
        """Site means leave the paper's features too, so they leave its scores."""
        study = self.study
        return study.subjects.centred_within_sites() if study.sites else study.subjects

    def _paper_features(self, results: Results) -> Array:
        return self.study.prepare(self.features(results, 0), self.splits[0], "range")[0]

    def _paper_sample(self, size: int) -> Array:
        return self.study.subjects.sample(size, stream(self.seed, Purpose.SAMPLE_SIZE, 0, size))

    def _paper(self, results: Results, on_progress: OnProgress) -> Arrays:
        """With the paper preset this is the reported screening, step by step."""
        settings = replace(
            self.settings if self.preset == "paper" else PRESETS["paper"], balanced=False
        )
        X, subjects = self._paper_features(results), self._paper_subjects
        layer = search.search_layer(X.shape[1], settings, stream(self.seed, Purpose.ROUND, 0, 0))
        path = search.forward_path(X, subjects, layer, settings, partial(on_progress, 0))
        elm, chosen, ranking = (
            path.elm,
            path.steps[: path.size],
            path.ranking[: protocol.MOST_PREFIXES],
        )

        def figures(own: NarrowElm, features: Array, outputs: Array) -> list[float]:
            on_progress(0.5)
            return [*protocol.elm_training(own, features), float(own.accuracy(outputs))]

        def along(features: Array) -> Array:
            return np.array(
                [
                    figures(elm, features[: n + 1], own)
                    for n, own in enumerate(elm.prefixes(features))
                ]
            )

        samples = (
            NarrowElm(X[rows], subjects[rows], layer, settings)
            for rows in map(self._paper_sample, self._sample_sizes)
        )
        outputs = elm.prefixes(chosen)[-1][np.argsort(elm.rows)] + subjects.offset
        return {
            "ranking": ranking,
            "steps": path.steps,
            "size": np.array(path.size),
            "prefixes": along(ranking),
            "path": along(path.steps),
            "sample_sizes": np.array(
                [figures(own, chosen, own.prefixes(chosen)[-1]) for own in samples]
            ),
            "scores": subjects.scores(outputs),
            "null": protocol.permuted_accuracies(elm, chosen, stream(self.seed, Purpose.PROTOCOL)),
        }

    def _paper_svms(self, part: slice, results: Results, on_progress: OnProgress) -> Arrays:
        paper, X, found = results["paper"], self._paper_features(results), {}
        jobs = self._svm_rows(paper)[part]
        for index, (table, size) in enumerate(jobs):
            by_sample = table == "sample_sizes"
            rows = self._paper_sample(size) if by_sample else np.arange(len(X))
            features = paper["ranking" if table == "prefixes" else "steps"][
                : paper["size"] if by_sample else size
            ]
            for kind in KINDS:
                on_progress(index / len(jobs))
                own, rng = self.study.subjects[rows], stream(self.seed, Purpose.SVM, 0)
                figures, scores, tested = protocol.svm_figures(
                    kind, X[np.ix_(rows, features)], own, rng
                )
                found[f"{table}.{kind}.{size}"] = np.array(figures)
                if (table, size) == ("path", int(paper["size"])):
                    found |= {f"scores.{kind}": scores, f"rows.{kind}": tested}
        return found

    def own_results(self, results: Results) -> tuple[dict[str, Any], dict[str, Table]]:
        study, paper, selection = self.study, results["paper"], self.selection(results, 0)
        subjects, names = self._paper_subjects, study.cohort.features
        svms = {
            n: v for key in results if key.startswith("paper_svm/") for n, v in results[key].items()
        }
        tested = {"elm": (paper["scores"], np.arange(len(subjects)))}
        tested |= {
            k: (svms[f"scores.{k}"], svms[f"rows.{k}"]) for k in KINDS if f"scores.{k}" in svms
        }
        figures, curves = {}, {}
        for name, (scores, rows) in tested.items():
            pooled = scores[None], subjects[rows], np.zeros((1, rows.size), int)
            figures[name] = held_out_figures(*pooled, study.classes, study.positive)
            del figures[name]["interval"]
            if study.classes:
                curves[f"optimistic_{name}"] = roc_curve(*pooled, study.positive)
        observed = float(paper["path"][paper["size"] - 1, -1])
        summary = figures.pop("elm") | figures | OPTIMISTIC
        summary |= {"n_selected": int(paper["size"]), "p_value": p_value(paper["null"], observed)}
        summary |= {"n_candidates": paper["steps"].size, "n_permutations": paper["null"].size}

        by_size = study.subjects.correctness(
            np.moveaxis(self.gathered(results, "by_sample_size"), 2, 0)
        )
        held_out = dict(
            zip(self._held_out_sizes, (skill(own, study.subjects) for own in by_size), strict=True)
        )
        found = {
            "features": {"f_score": selection.evidence.tolist()},
            "prefixes": tables.along(
                "prefixes", paper["ranking"], paper, svms, names, selection.evidence
            ),
            "path": tables.along("path", paper["steps"], paper, svms, names, selection.evidence),
            "sample_sizes": tables.by_sample_size(self._sample_sizes, paper, svms, held_out),
            "paper_permutations": tables.histogram(
                paper["null"], len(subjects) * bool(study.classes)
            ),
        }
        optional = {
            "roc": curves,
            "timings": tables.timings(paper, svms),
            "lobes": tables.lobes(study.cohort, selection),
        }
        return {"paper_protocol": summary}, found | {
            name: own for name, own in optional.items() if own
        }
