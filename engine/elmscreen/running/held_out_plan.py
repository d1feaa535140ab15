"""The plan that every screening method fills in: outer folds, permutations and the final model.

Split 0 gives the reported features; splits 1 and up are the outer folds. Unit keys:

- ``tangent/S``: the reference point of split S, for tangent connectivity;
- ``fold/S``: the held-out predictions of one outer fold;
- ``model``: the final network, and the features' effect sizes;
- ``permuted/A/B``: screenings A to B - 1, counting through the splits of each permutation in turn.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from elmscreen import __version__
from elmscreen.arrays import Array, Arrays, json_array, json_value, pack
from elmscreen.compute.devices import place
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import OnProgress, Results, Stage, Unit, part_of
from elmscreen.data.cohort import Cohort
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation import baselines, features, significance, stability, summary
from elmscreen.evaluation.metrics import FALSE_POSITIVE_RATES, roc_curve
from elmscreen.evaluation.study import Split, Study
from elmscreen.evaluation.verdict import verdict
from elmscreen.learners.elm.network import Network
from elmscreen.learners.selection import Selection
from elmscreen.methods.costs import Costs
from elmscreen.methods.settings import Design, MethodSettings
from elmscreen.prediction.model import Model
from elmscreen.preprocessing import tangent
from elmscreen.running import provenance
from elmscreen.running.result import Result, Table

S = TypeVar("S", bound=MethodSettings)
C = TypeVar("C", bound=Costs[Any])

UNIT_SECONDS = 5
_SHOWN_SO_FAR = 15


@dataclass(frozen=True)
class Sample:
    """One split's subjects, preprocessed as its training rows dictate."""

    number: int
    train: Array
    subjects: Subjects
    test: Array
    test_offsets: Array


def batches(numbers: Sequence[int], cost: float, most: int = 1000) -> Iterator[tuple[int, int]]:
    """The starts and ends of runs of consecutive ``numbers``, each about one unit's work."""
    size = max(1, min(round(UNIT_SECONDS / cost), most))
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        for first in run[::size]:
            yield first, min(first + size, run[-1] + 1)


class HeldOutPlan(ABC, Generic[S, C]):
    method: ClassVar[str]
    costs_class: type[C]
    reported_units: ClassVar[str]
    """Starts the keys of the units that the reported weights come from."""
    gpu_units: ClassVar[tuple[str, ...]] = ()

    def __init__(self, cohort: Cohort, settings: S, design: Design, seed: int, preset: str) -> None:
        self.settings, self.design, self.seed, self.preset = settings, design, seed, preset
        self.cohort, self.study = cohort, Study(cohort, design, seed)
        self.splits = self.splits_of(self.study)
        size = len(self.study.subjects), len(cohort.features), cohort.tangent_regions
        self.costs = self.costs_class(*size, settings, design)
        self._last_sample: Sample | None = None

    def splits_of(self, study: Study) -> list[Split]:
        return [study.everyone, *study.folds]

    @abstractmethod
    def screen(self, sample: Sample, on_progress: OnProgress) -> Selection:
        """A whole screening in one go."""

    @abstractmethod
    def screening_stage(self, results: Results) -> Stage:
        """The next units of the screenings of all splits; none once `selection` can answer."""

    @abstractmethod
    def selection(self, results: Results, s: int) -> Selection: ...

    @abstractmethod
    def paper_units(self) -> list[Unit]:
        """Units that run beside the folds."""

    def late_units(self, results: Results) -> list[Unit]:
        """Units that the first result does not wait for. Before then, only their cost is used."""
        return []

    @abstractmethod
    def fold_extras(
        self, sample: Sample, headline: Array, results: Results, on_progress: OnProgress
    ) -> Arrays:
        """Further arrays of a ``fold`` unit, whose held-out scores are ``headline``."""

    @abstractmethod
    def compute_own(self, key: list[str], results: Results, on_progress: OnProgress) -> Arrays: ...

    def rivals(self, results: Results) -> dict[str, Array]:
        """Other classifiers' held-out scores on the key features."""
        return {}

    @abstractmethod
    def own_results(self, results: Results) -> tuple[dict[str, Any], dict[str, Table]]:
        """Entries of the summary, and tables or further columns of the shared ones."""

    def next_stage(self, results: Results) -> Stage:
        numbers, costs = range(len(self.splits)), self.costs
        folds = [Unit(f"fold/{s}", costs.fold) for s in numbers[1:]]
        screenings = self.screening_stage(results)
        stages = {
            "Fitting the tangent space": [
                Unit(f"tangent/{s}", costs.tangent) for s in numbers if costs.tangent
            ],
            "Screening": screenings.units,
            "Testing on held-out subjects": [
                *self.paper_units(),
                Unit("model", costs.fold / 10),
                *folds,
            ],
            "Comparing and permuting": [
                *self.late_units(results),
                *self._permutation_units(results),
            ],
        }
        left = [[unit for unit in units if unit.key not in results] for units in stages.values()]
        for index, (title, units) in enumerate(zip(stages, left, strict=True)):
            if units:
                later = sum(unit.cost for rest in left[index + 1 :] for unit in rest)
                return Stage(
                    list(map(self._placed, units)),
                    later + screenings.later_cost,
                    title,
                    units is left[-1],
                )
        return Stage([])

    def _placed(self, unit: Unit) -> Unit:
        return (
            replace(unit, device=self.design.device)
            if unit.key.startswith(self.gpu_units)
            else unit
        )

    def weights_so_far(self, key: str, results: Results) -> dict[str, Any] | None:
        if not key.startswith(self.reported_units):
            return None
        selection = self.selection(results, 0)
        best = np.argsort(selection.ranks)[:_SHOWN_SO_FAR]
        return {
            "n_rounds": len(selection.masks),
            "features": [self.study.cohort.features[index] for index in best],
            "weights": selection.weights[best].tolist(),
        }

    def _permutation_units(self, results: Results) -> list[Unit]:
        done = {job for _, jobs in self._permuted_units(results) for job in jobs}
        wanted = [j for j in range(self.design.n_permutations * len(self.splits)) if j not in done]
        cost = self.costs.permuted
        return [Unit(f"permuted/{a}/{b}", (b - a) * cost) for a, b in batches(wanted, cost)]

    def _permuted_units(self, results: Results) -> Iterator[tuple[str, range]]:
        for key in results:
            if key.startswith("permuted/"):
                yield key, range(*map(int, key.split("/")[1:]))

    def compute(self, key: str, results: Results, on_progress: OnProgress) -> Arrays:
        match key.split("/"):
            case ["tangent", s]:
                return {"whitening": self._whitening(self.splits[int(s)])}
            case ["fold", s]:
                return self._fold(int(s), results, on_progress)
            case ["model"]:
                return self._model(results)
            case ["permuted", first, end]:
                return self._permuted(range(int(first), int(end)), on_progress)
            case own:
                return self.compute_own(own, results, on_progress)

    def _whitening(self, split: Split) -> Array:
        cohort = self.study.cohort
        return tangent.fit_whitening(cohort.X[split.train], cohort.tangent_regions)

    def features(self, results: Results, s: int) -> Array:
        """Everyone's features as split ``s`` sees them, before preprocessing."""
        if not self.study.cohort.tangent_regions:
            return self.study.cohort.X
        return tangent.embed(self.study.cohort.X, results[f"tangent/{s}"]["whitening"])

    def sample_of(self, study: Study, X: Array, split: Split, s: int) -> Sample:
        train, test = study.prepare(X, split, self.settings.scaling)
        return Sample(s, train, study.training(split), test, study.test_offsets(split))

    def sample(self, results: Results, s: int) -> Sample:
        """The last one is kept, since a screening's units come one after another."""
        if (sample := self._last_sample) is None or sample.number != s:
            sample = self._last_sample = None
            sample = self.sample_of(self.study, self.features(results, s), self.splits[s], s)
        self._last_sample = sample
        return sample

    def _network(self, X: Array, subjects: Subjects, s: int) -> Network:
        return Network.fit(X, subjects, self.settings.elm, stream(self.seed, Purpose.FINAL_ELM, s))

    def test_scores(self, sample: Sample, selection: Selection, kept: Array | None = None) -> Array:
        """(test rows, classes), from the final ELM on the selected or the ``kept`` features."""
        train, test = (selection.inputs(X, kept) for X in (sample.train, sample.test))
        return self._scores(sample, train, test)

    def _scores(self, sample: Sample, train: Array, test: Array) -> Array:
        train, test = place(train, self.design.device), place(test, self.design.device)
        network = self._network(train, sample.subjects, sample.number)
        return sample.subjects.scores(network.outputs(test) + sample.test_offsets)

    def _fold(self, s: int, results: Results, on_progress: OnProgress) -> Arrays:
        study, split, X = self.study, self.splits[s], self.features(results, s)
        sample, selection = self.sample_of(study, X, split, s), self.selection(results, s)
        train, test = selection.inputs(sample.train), selection.inputs(sample.test)
        rng = stream(self.seed, Purpose.FINAL_ELM, s)
        standardised = sample.train, sample.test
        if self.settings.scaling != "standard":
            standardised = study.prepare(X, split, "standard")
        others = {
            "elm_all_features": self._scores(sample, sample.train, sample.test),
            **baselines.linear_baselines(study, split, *standardised),
            **baselines.with_covariates(study, split, train, test, self.settings.elm, rng),
        }
        scores = self._scores(sample, train, test)
        return {
            "scores": scores,
            "others": np.stack(list(others.values()), axis=1),
            "names": json_array(list(others)),
            **self.fold_extras(sample, scores, results, on_progress),
        }

    def _model(self, results: Results) -> Arrays:
        study, selection, X = self.study, self.selection(results, 0), self.features(results, 0)
        everyone = study.everyone
        fitted = study.preprocessor(X, everyone.train, self.settings.scaling)
        X, kept = fitted.transform(X, study.nuisance), np.flatnonzero(selection.selected)
        model = Model.of(
            study,
            kept,
            results.get("tangent/0", {}).get("whitening", np.empty((0, 0))),
            fitted.keep(kept, selection.gains_of(kept)),
            self._network(selection.inputs(X), study.training(everyone), 0),
            study.site_offsets(everyone),
        )
        return {
            "npz": np.frombuffer(pack(model.to_arrays()), np.uint8),
            **features.effects(X, study),
        }

    def _permuted(self, jobs: range, on_progress: OnProgress) -> Arrays:
        """For a fold, its part of the held-out figure; for split 0, a digest of the evidence."""
        found: dict[str, Array] = {}
        for index, job in enumerate(jobs):
            number, s = divmod(job, len(self.splits))
            study = self.study.permuted(number)
            split, X = self.splits_of(study)[s], study.cohort.X
            if study.cohort.tangent_regions:
                X = tangent.embed(X, self._whitening(split))
            sample = self.sample_of(study, X, split, s)
            selection = self.screen(sample, part_of(on_progress, index, len(jobs)))
            if s:
                correctness = study.subjects.correctness(
                    self.test_scores(sample, selection), split.test
                )
                own = {"part": np.array(correctness @ study.subjects.share[split.test])}
            else:
                own = significance.digest(selection.evidence, study.cohort)
            found |= {f"{name}.{job}": value for name, value in own.items()}
        return found

    def _null(self, results: Results) -> tuple[Array, list[Arrays]]:
        """Each permutation's held-out figure and digest; none until all are done."""
        if self._permutation_units(results):
            return np.empty(0), []
        found = {n: v for key, _ in self._permuted_units(results) for n, v in results[key].items()}
        jobs = np.arange(self.design.n_permutations * len(self.splits)).reshape(
            -1, len(self.splits)
        )
        figures = [sum(found[f"part.{job}"] for job in own[1:]) for own in jobs]
        names = ("strongest", "mean", "regions")
        digests: list[Arrays] = [{n: found[f"{n}.{own[0]}"] for n in names} for own in jobs]
        return np.array(figures) / self.design.n_repeats, digests

    def gathered(self, results: Results, name: str) -> Array:
        """One array of the ``fold`` units, as (repeats, subjects, ...)."""
        return self.study.gather([results[f"fold/{s}"][name] for s in range(1, len(self.splits))])

    def reduce(self, results: Results) -> Result:
        study, selection = self.study, self.selection(results, 0)
        scores, rivals = self.gathered(results, "scores"), self.rivals(results)
        others = np.moveaxis(self.gathered(results, "others"), 2, 0)
        compared = rivals | dict(zip(json_value(results["fold/1"]["names"]), others, strict=True))
        by_fold = np.array(
            [self.selection(results, s).selected for s in range(1, len(self.splits))]
        )
        figures, digests = self._null(results)
        own_summary, own_tables = self.own_results(results)

        found = {
            "version": __version__,
            "method": self.method,
            "preset": self.preset,
            "seed": self.seed,
            "complete": not self.next_stage(results).units,
            **summary.held_out_summary(study, scores, compared),
            "n_selected": int(selection.selected.sum()),
            "n_rounds": len(selection.masks),
            "n_permutations": len(digests),
            "stability": {"folds": stability.nogueira(by_fold), "rounds": None},
            **own_summary,
            "settings": asdict(self.settings) | asdict(self.design),
            "provenance": provenance.describe(self.cohort),
        }
        tables = {
            "features": features.feature_table(study, selection, by_fold.mean(0), results["model"]),
            **self._score_tables({"elm": scores} | rivals),
        }
        if study.cohort.feature_regions is not None:
            tables["regions"] = features.region_table(study.cohort, selection)
        if len(selection.masks) >= stability.FEWEST_ROUNDS:
            rng = stream(self.seed, Purpose.STABILITY)
            tables["convergence"] = stability.convergence(selection.masks, found["n_selected"], rng)
            found["stability"]["rounds"] = stability.reliability(tables["convergence"])
        if digests:
            held_out, p_values = (
                found["held_out"],
                significance.feature_p_values(selection.evidence, digests),
            )
            held_out["p_value"] = significance.p_value(figures, held_out[found["metric"]])
            found["n_significant"] = sum(p <= significance.LEVEL for p in p_values["p_fwer"])
            tables["features"] |= p_values
            tables["permutations"] = {found["metric"]: figures.tolist()}
            if "regions" in tables:
                tables["regions"] |= significance.region_p_values(
                    selection.evidence, digests, study.cohort
                )
        tables |= {name: tables.get(name, {}) | table for name, table in own_tables.items()}
        found["verdict"] = verdict(found)
        return Result(found, tables, selection.masks, results["model"]["npz"].tobytes())

    def _score_tables(self, scores: dict[str, Array]) -> dict[str, Table]:
        study, subjects = self.study, self.study.subjects
        tables = {"predictions": summary.prediction_table(study, scores["elm"])}
        if sites := study.cohort.sites:
            tables["sites"] = summary.site_table(scores["elm"], subjects, sites, study.classes)
        if study.classes:
            tables["confusion"] = summary.confusion_table(scores["elm"], subjects, study.classes)
            tables["roc"] = {"false_positive_rate": FALSE_POSITIVE_RATES.round(2).tolist()} | {
                name: roc_curve(own, subjects, study.fold_of, study.positive)
                for name, own in scores.items()
            }
        return tables
