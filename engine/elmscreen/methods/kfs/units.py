"""KFS-ELM's units:

- ``focus/S``: the input gains of screening S;
- ``rounds/S/A/B``: its rounds A to B - 1;
- ``union/S/A/B``: the accuracy of the union of the masks after each of those rounds;
- ``by_weight/S``: a fold's held-out scores on the features at or above each of its own weights;
- ``protocol``: the paper's optimistic validation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from elmscreen.arrays import Array, Payload
from elmscreen.compute.devices import place
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import OnProgress, Results, Stage, Unit, batches
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.samples import Sample
from elmscreen.evaluation.study import Split, Study
from elmscreen.evaluation.summary import OPTIMISTIC, PaperProtocol
from elmscreen.learners.selection import Selection
from elmscreen.methods.kfs import protocol, sentences, tables
from elmscreen.methods.kfs.candidates import accuracy
from elmscreen.methods.kfs.costs import KfsCosts
from elmscreen.methods.kfs.focus import Focus
from elmscreen.methods.kfs.screening import GPU_BATCH, Screening, rounds_wanted, select
from elmscreen.methods.kfs.settings import TYPICAL_ROUNDS, KfsSettings
from elmscreen.methods.units import MethodResults, MethodUnits
from elmscreen.preprocessing.preprocessor import Preprocessor
from elmscreen.prose import Prose

_MOST_ROUNDS_IN_A_UNIT = 25
_FEWEST_TESTED = 200


@dataclass(frozen=True)
class Rows(Payload):
    """Of a batch of rounds or unions, or of the protocol's sets of features."""

    columns: dict[str, Array]


@dataclass(frozen=True)
class ByWeight(Payload):
    scores: Array
    """(feature sets, test rows, classes)"""
    n_features: Array


def _joined(results: Results, kind: str, screening: int) -> dict[str, Array]:
    """The arrays of one screening's units of one kind, in round order."""
    keys = [key for key in results if key.startswith(f"{kind}/{screening}/")]
    keys.sort(key=lambda key: int(key.split("/")[2]))
    parts = [Rows.from_arrays(results[key]).columns for key in keys]
    names = parts[0] if parts else ()
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def _rounds_done(results: Results, screening: int) -> set[int]:
    keys = [key.split("/") for key in results if key.startswith(f"rounds/{screening}/")]
    return {number for *_, first, end in keys for number in range(int(first), int(end))}


def _for_each(
    feature_sets: list[Array], work: Callable[[Array], Array], on_progress: OnProgress
) -> list[Array]:
    """Neighbouring levels often hold the same features, which are then worked on once."""
    done: dict[bytes, Array] = {}
    for index, kept in enumerate(feature_sets):
        on_progress(index / len(feature_sets))
        if kept.tobytes() not in done:
            done[kept.tobytes()] = work(kept)
    return [done[kept.tobytes()] for kept in feature_sets]


class KfsUnits(MethodUnits[KfsSettings, KfsCosts]):
    reported_units = "rounds/0/"

    def reported_split(self, study: Study) -> Split:
        """The paper keeps a tenth of its subjects out of screening."""
        tenth = study.subjects.folds(10, stream(self.seed, Purpose.TEST_TENTH)) == 0
        return Split.holding_out(tenth & (self.preset == "paper"), study.subjects)

    def screening_stage(self, results: Results) -> Stage:
        settings, cost = self.settings, self.costs.round
        if any(f"focus/{s}" not in results for s in self.samples.numbers):
            focus = [Unit(f"focus/{s}", self.costs.focus) for s in self.samples.numbers]
            return Stage(focus, len(focus) * (self.costs.screening - self.costs.focus))
        units, later = [], 0.0
        for s in self.samples.numbers:
            done = _rounds_done(results, s)
            unions = _joined(results, "union", s).get("accuracy", np.empty(0)).tolist()
            wanted = rounds_wanted(unions, settings)
            if missing := [number for number in range(wanted) if number not in done]:
                for first, end in batches(
                    missing,
                    cost,
                    GPU_BATCH
                    if self.costs.device_of("rounds") == "gpu"
                    else _MOST_ROUNDS_IN_A_UNIT,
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

    def units_beside_folds(self) -> list[Unit]:
        folds = [Unit(f"by_weight/{s}", self.costs.beside_fold) for s in self.samples.fold_numbers]
        return [Unit("protocol", self.costs.extras), *folds]

    def compute(self, key: str, results: Results, on_progress: OnProgress) -> Payload:
        match key.split("/"):
            case ["focus", s]:
                screening = self._screening(self.samples.get(results, int(s)))
                return screening.focus(partial(on_progress, 0))
            case ["rounds", s, first, end]:
                return self._rounds(int(s), range(int(first), int(end)), results, on_progress)
            case ["union", s, first, end]:
                return self._unions(int(s), range(int(first), int(end)), results, on_progress)
            case ["by_weight", s]:
                return self._by_weight(int(s), results, on_progress)
            case ["protocol"]:
                return self._protocol(results, on_progress)
        raise KeyError(key)

    def _screening(self, sample: Sample) -> Screening:
        return Screening(sample.train, sample.subjects, self.settings, self.seed, sample.number)

    def screen(self, sample: Sample, on_progress: OnProgress) -> Selection:
        return self._screening(sample).whole(on_progress)[0]

    def selection(self, results: Results, s: int) -> Selection:
        packed = _joined(results, "rounds", s)["mask"]
        masks = np.unpackbits(packed, axis=1, count=self.study.cohort.X.shape[1]).view(bool)
        focus = Focus.from_arrays(results[f"focus/{s}"])
        return select(masks, focus, self.settings, self.seed)

    def _thresholds(self, selection: Selection) -> list[int]:
        return tables.thresholds(selection.weights, self.settings.n_rounds)

    def _test_parts(self, sample: Sample, pool: Array) -> list[tuple[Array, Subjects]]:
        """Where there are more held-out people than a round takes, rounds test parts in turn."""
        tested = self.study.subjects[self.samples.splits[sample.number].test]
        tested, X = tested.lowered(sample.test_offsets[:, 0]), sample.test.take(pool, axis=1)
        n_parts = tested.n_blocks // max(self.settings.round_people or len(X), _FEWEST_TESTED)
        if n_parts < 2:
            return [(X, tested)]
        part_of = tested.folds(n_parts, stream(self.seed, Purpose.TEST_TENTH, sample.number))
        return [(X[part_of == n], tested[np.flatnonzero(part_of == n)]) for n in range(n_parts)]

    def _rounds(self, s: int, numbers: range, results: Results, on_progress: OnProgress) -> Rows:
        sample = self.samples.get(results, s)
        focus = Focus.from_arrays(results[f"focus/{s}"])
        screening = self._screening(sample)
        pool, rows = screening.pool(focus), []
        parts = self._test_parts(sample, pool)
        for number, done in zip(
            numbers, screening.rounds(focus, numbers, on_progress), strict=True
        ):
            row = {**done.record, "mask": np.packbits(screening.mask(pool, done))}
            test, tested = parts[number % len(parts)]
            cut, networks = tested.cut_at(done.threshold), (done.full, done.pruned)
            for when, network, inputs in zip(
                ("before", "after"), networks, done.inputs(test), strict=True
            ):
                row[f"test_{when}"] = np.nan
                if len(inputs):
                    correct = cut.correctness(network.outputs(screening.placed(inputs)))
                    weights = cut.share if self.settings.balanced else np.ones(len(cut))
                    row[f"test_{when}"] = accuracy(correct, weights)
            rows.append(row)
        return Rows({name: np.array([row[name] for row in rows]) for name in rows[0]})

    def _unions(self, s: int, numbers: range, results: Results, on_progress: OnProgress) -> Rows:
        screening = self._screening(self.samples.get(results, s))
        masks = self.selection(results, s).masks
        accuracies = []
        for index, number in enumerate(numbers):
            on_progress(index / len(numbers))
            accuracies.append(screening.union_accuracy(masks[: number + 1]))
        return Rows({"accuracy": np.array(accuracies)})

    def _by_weight(self, s: int, results: Results, on_progress: OnProgress) -> ByWeight:
        sample, selection = self.samples.get(results, s), self.selection(results, s)
        feature_sets = tables.feature_sets(selection, self._thresholds(selection))

        def scores(kept: Array) -> Array:
            return self.final_elm.scores(sample, selection, kept)

        # By rule even all features have their gains, which a level of 0 has not.
        by_level = _for_each(feature_sets[:-1], scores, on_progress)
        by_rule = self.final_elm.scores(sample, selection)
        return ByWeight(np.stack([*by_level, by_rule]), np.sum(feature_sets, axis=1))

    def _protocol(self, results: Results, on_progress: OnProgress) -> Rows:
        """As in the paper, sites and covariates are not corrected for."""
        study, selection = self.study, self.selection(results, 0)
        rows = study.subjects.sample(protocol.MOST_PEOPLE, stream(self.seed, Purpose.PROTOCOL, 0))
        X, subjects = self.samples.features(results, 0), study.subjects[rows].pooled()
        X = Preprocessor.fit(X, scaling=self.settings.scaling, rows=rows).transform(X, rows=rows)
        feature_sets = tables.feature_sets(selection, self._thresholds(selection))

        def figures_of(kept: Array) -> Array:
            rng, inputs = stream(self.seed, Purpose.PROTOCOL, 1), selection.inputs(X, kept)
            return protocol.paper_protocol(place(inputs), subjects, self.settings.elm, rng)

        figures = _for_each(feature_sets, figures_of, on_progress)
        return Rows(dict(zip(protocol.FIGURES, np.transpose(figures), strict=True)))

    def reduce(self, results: Results) -> MethodResults:
        subjects, selection = self.study.subjects, self.selection(results, 0)
        optimistic = Rows.from_arrays(results["protocol"]).columns
        rounds = [_joined(results, "rounds", s) for s in self.samples.numbers]
        levels = self._thresholds(selection)
        folds = [ByWeight.from_arrays(results[f"by_weight/{s}"]) for s in self.samples.fold_numbers]
        scores = [tables.at_levels(fold.scores, len(levels)).swapaxes(0, 1) for fold in folds]
        thresholds = tables.threshold_table(
            selection,
            levels,
            subjects.correctness(np.moveaxis(self.study.gather(scores), 2, 0)),
            np.mean([tables.at_levels(fold.n_features, len(levels)) for fold in folds], axis=0),
            optimistic,
            subjects,
        )
        tested = float(optimistic["test"][tables.SELECTED])
        paper: PaperProtocol = {"r2": tested}
        if self.study.classes:
            accuracy = float(optimistic["test_accuracy"][tables.SELECTED])
            paper = {"accuracy": accuracy, "balanced_accuracy": tested}
        paper["note"] = OPTIMISTIC
        return MethodResults(
            {"paper_protocol": paper, "rounds": tables.round_means(rounds[1:])},
            {
                "thresholds": thresholds,
                "contributions": tables.contribution_table(thresholds),
                "rounds": tables.round_table(rounds, self.study.design.n_folds),
            },
        )

    def describe(self, results: Results, prose: Prose) -> None:
        n_screened = self.study.subjects[self.samples.splits[0].train].n_people
        if n_screened < self.study.subjects.n_people:
            prose.say(
                f"As in the original study, the reported weights come from {n_screened:,} people."
            )
        rounds, selection = _joined(results, "rounds", 0), self.selection(results, 0)
        sentences.describe(prose, self.settings, selection, rounds, n_screened)
