"""KFS-ELM's units, besides those of `elmscreen.evaluation.plan`:

- ``focus/S``: the input gains of screening S;
- ``rounds/S/A/B``: its rounds A to B - 1;
- ``union/S/A/B``: the accuracy of the union of the masks after each of those rounds;
- ``protocol``: the paper's optimistic validation.
"""

from functools import partial
from typing import Any

import numpy as np

from elmscreen.arrays import Array, Arrays
from elmscreen.compute.devices import place
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import OnProgress, Results, Stage, Unit
from elmscreen.evaluation.study import Split, Study
from elmscreen.learners.selection import Selection
from elmscreen.methods.kfs import protocol, tables
from elmscreen.methods.kfs.costs import KfsCosts
from elmscreen.methods.kfs.screening import GPU_BATCH, Screening, rounds_wanted, select
from elmscreen.methods.kfs.settings import TYPICAL_ROUNDS, KfsSettings
from elmscreen.preprocessing.preprocessor import Preprocessor
from elmscreen.running.held_out_plan import HeldOutPlan, Sample, batches
from elmscreen.running.result import OPTIMISTIC, Table

_MOST_ROUNDS_IN_A_UNIT = 25


def _joined(results: Results, kind: str, screening: int) -> dict[str, Array]:
    """The arrays of one screening's units of one kind, in round order."""
    keys = [key for key in results if key.startswith(f"{kind}/{screening}/")]
    parts = [results[key] for key in sorted(keys, key=lambda key: int(key.split("/")[2]))]
    names = parts[0] if parts else ()
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def _rounds_done(results: Results, screening: int) -> set[int]:
    keys = [key.split("/") for key in results if key.startswith(f"rounds/{screening}/")]
    return {number for *_, first, end in keys for number in range(int(first), int(end))}


class KfsPlan(HeldOutPlan[KfsSettings, KfsCosts]):
    method, costs_class, reported_units = "kfs", KfsCosts, "rounds/0/"
    gpu_units = ("rounds", "union", "fold", "protocol", "permuted")

    def splits_of(self, study: Study) -> list[Split]:
        """The paper keeps a tenth of its subjects out of screening."""
        tenth = study.subjects.folds(10, stream(self.seed, Purpose.TEST_TENTH)) == 0
        return [Split.holding_out(tenth & (self.preset == "paper"), study.subjects), *study.folds]

    def screening_stage(self, results: Results) -> Stage:
        settings, cost = self.settings, self.costs.round
        if any(f"focus/{s}" not in results for s in range(len(self.splits))):
            focus = [Unit(f"focus/{s}", self.costs.focus) for s in range(len(self.splits))]
            return Stage(focus, len(focus) * (self.costs.screening - self.costs.focus))
        units, later = [], 0.0
        for s in range(len(self.splits)):
            done = _rounds_done(results, s)
            unions = _joined(results, "union", s).get("accuracy", np.empty(0)).tolist()
            wanted = rounds_wanted(unions, settings)
            if missing := [number for number in range(wanted) if number not in done]:
                for first, end in batches(
                    missing,
                    cost,
                    GPU_BATCH if self.design.device == "gpu" else _MOST_ROUNDS_IN_A_UNIT,
                ):
                    units.append(Unit(f"rounds/{s}/{first}/{end}", (end - first) * cost))
            elif settings.n_rounds is None and len(unions) < wanted:
                units.append(
                    Unit(f"union/{s}/{len(unions)}/{wanted}", (wanted - len(unions)) * cost / 10)
                )
            else:
                continue
            if settings.n_rounds is None:
                later += max(TYPICAL_ROUNDS - wanted, 2) * cost
        return Stage(units, later)

    def paper_units(self) -> list[Unit]:
        return [Unit("protocol", self.costs.extras)]

    def compute_own(self, key: list[str], results: Results, on_progress: OnProgress) -> Arrays:
        match key:
            case ["focus", s]:
                screening = self._screening(self.sample(results, int(s)))
                return {
                    "gains": screening.focus(partial(on_progress, 0)),
                    "separations": screening.separations(),
                }
            case ["rounds", s, first, end]:
                return self._rounds(int(s), range(int(first), int(end)), results, on_progress)
            case ["union", s, first, end]:
                return self._unions(int(s), range(int(first), int(end)), results, on_progress)
            case ["protocol"]:
                return self._protocol(results, on_progress)
        raise KeyError(key)

    def _screening(self, sample: Sample) -> Screening:
        return Screening(
            sample.train,
            sample.subjects,
            self.settings,
            self.seed,
            sample.number,
            self.design.device,
        )

    def screen(self, sample: Sample, on_progress: OnProgress) -> Selection:
        return self._screening(sample).whole(on_progress)[0]

    def selection(self, results: Results, s: int) -> Selection:
        packed = _joined(results, "rounds", s)["mask"]
        masks = np.unpackbits(packed, axis=1, count=self.study.cohort.X.shape[1]).view(bool)
        focus = results[f"focus/{s}"]
        return select(masks, focus["gains"], focus["separations"], self.settings, self.seed)

    def _thresholds(self, selection: Selection) -> list[int]:
        return tables.thresholds(selection.weights, self.settings.n_rounds)

    def _rounds(self, s: int, numbers: range, results: Results, on_progress: OnProgress) -> Arrays:
        sample, focus = self.sample(results, s), results[f"focus/{s}"]["gains"]
        screening, tested = self._screening(sample), self.study.subjects[self.splits[s].test]
        tested = tested.lowered(sample.test_offsets[:, 0])
        rows = []
        for number, done in zip(
            numbers, screening.rounds(focus, numbers, on_progress), strict=True
        ):
            row = {**done.record, "mask": np.packbits(done.mask)}
            X, cut = sample.test * focus[number % len(focus)], tested.cut_at(done.threshold)
            for when, network, inputs in (
                ("before", done.full, X),
                ("after", done.pruned, X[:, done.mask]),
            ):
                row[f"test_{when}"] = np.nan
                if len(X):
                    weights = cut.share if self.settings.balanced else None
                    row[f"test_{when}"] = np.average(
                        cut.correctness(network.outputs(place(inputs, self.design.device))),
                        weights=weights,
                    )
            rows.append(row)
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def _unions(self, s: int, numbers: range, results: Results, on_progress: OnProgress) -> Arrays:
        screening, masks = (
            self._screening(self.sample(results, s)),
            self.selection(results, s).masks,
        )
        accuracies = []
        for index, number in enumerate(numbers):
            on_progress(index / len(numbers))
            accuracies.append(screening.union_accuracy(masks[: number + 1]))
        return {"accuracy": np.array(accuracies)}

    def fold_extras(
        self, sample: Sample, headline: Array, results: Results, on_progress: OnProgress
    ) -> Arrays:
        """Scores (feature sets, test rows, classes), by this fold's own weights."""
        selection = self.selection(results, sample.number)
        feature_sets = tables.feature_sets(selection, self._thresholds(selection))
        scores = []
        for index, kept in enumerate(feature_sets):
            on_progress(index / len(feature_sets))
            same = kept is selection.selected
            scores.append(headline if same else self.test_scores(sample, selection, kept))
        return {"by_weight": np.stack(scores), "n_features": np.sum(feature_sets, axis=1)}

    def _protocol(self, results: Results, on_progress: OnProgress) -> Arrays:
        """As in the paper, sites and covariates are not corrected for."""
        study, selection = self.study, self.selection(results, 0)
        rows = study.subjects.sample(protocol.MOST_PEOPLE, stream(self.seed, Purpose.PROTOCOL, 0))
        X, subjects = self.features(results, 0)[rows], study.subjects[rows].pooled()
        X = Preprocessor.fit(X, scaling=self.settings.scaling).transform(X)
        feature_sets = tables.feature_sets(selection, self._thresholds(selection))
        figures = []
        for index, kept in enumerate(feature_sets):
            on_progress(index / len(feature_sets))
            rng, inputs = stream(self.seed, Purpose.PROTOCOL, 1), selection.inputs(X, kept)
            figures.append(
                protocol.paper_protocol(
                    place(inputs, self.design.device), subjects, self.settings.elm, rng
                )
            )
        return dict(zip(protocol.FIGURES, np.transpose(figures), strict=True))

    def own_results(self, results: Results) -> tuple[dict[str, Any], dict[str, Table]]:
        subjects, optimistic = self.study.subjects, results["protocol"]
        rounds = [_joined(results, "rounds", s) for s in range(len(self.splits))]
        selection = self.selection(results, 0)
        levels = self._thresholds(selection)
        folds = [results[f"fold/{s}"] for s in range(1, len(self.splits))]
        scores = [tables.at_levels(fold["by_weight"], len(levels)).swapaxes(0, 1) for fold in folds]
        thresholds = tables.threshold_table(
            selection,
            levels,
            subjects.correctness(np.moveaxis(self.study.gather(scores), 2, 0)),
            np.mean([tables.at_levels(fold["n_features"], len(levels)) for fold in folds], axis=0),
            optimistic,
            subjects,
        )
        names = {"accuracy": "test_accuracy", "balanced_accuracy": "test"}
        figures = {
            name: float(optimistic[source][tables.SELECTED])
            for name, source in (names if self.study.classes else {"r2": "test"}).items()
        }
        summary = {"paper_protocol": figures | OPTIMISTIC, "rounds": tables.round_means(rounds[1:])}
        return summary, {
            "thresholds": thresholds,
            "contributions": tables.contribution_table(thresholds),
            "rounds": tables.round_table(rounds, self.design.n_folds),
        }
