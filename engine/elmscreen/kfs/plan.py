"""A KFS-ELM run as stages of units.

Screening 0 gives the reported weights; screenings 1 and up are the outer folds. Unit keys:

- ``tangent/S``: the reference point of split S, for tangent connectivity;
- ``rounds/S/A/B``: rounds A to B - 1 of screening S;
- ``union/S/A/B``: the accuracy of the union of the masks after each of those rounds;
- ``fold/S``: the held-out predictions of one outer fold;
- ``protocol``: the paper's optimistic validation;
- ``model``: the final classifier.
"""

from dataclasses import asdict
from functools import partial

import numpy as np

from elmscreen import tangent
from elmscreen.arrays import Array, Arrays, pack
from elmscreen.cohort import Cohort
from elmscreen.elm.network import Network
from elmscreen.elm.readout import class_scores, decide
from elmscreen.evaluation.baselines import logistic_baselines
from elmscreen.evaluation.study import Split, Study
from elmscreen.evaluation.summary import held_out_summary, held_out_tables
from elmscreen.kfs import protocol, tables
from elmscreen.kfs.candidates import accuracy
from elmscreen.kfs.screening import Ranking, Screening, rank_features, rounds_wanted
from elmscreen.kfs.settings import KfsRunSettings
from elmscreen.model import Model
from elmscreen.plan import Report, Results, Stage, Unit
from elmscreen.preprocessing import Preprocessor
from elmscreen.reproducibility import Purpose, stream
from elmscreen.result import Result

_UNIT_SECONDS = 5
_TYPICAL_ROUNDS = 12


def _joined(results: Results, kind: str, screening: int) -> dict[str, Array]:
    """The arrays of one screening's units of one kind, in round order."""
    keys = [key for key in results if key.startswith(f"{kind}/{screening}/")]
    parts = [results[key] for key in sorted(keys, key=lambda key: int(key.split("/")[2]))]
    names = parts[0] if parts else ()
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def _rounds_done(results: Results, screening: int) -> int:
    ends = [int(key.split("/")[3]) for key in results if key.startswith(f"rounds/{screening}/")]
    return max(ends, default=0)


class KfsPlan:
    def __init__(self, cohort: Cohort, settings: KfsRunSettings, seed: int, preset: str) -> None:
        self.settings, self.seed, self.preset = settings, seed, preset
        self.study = study = Study(cohort, settings.n_folds, settings.n_repeats, seed)
        tenth = study.subjects.folds(10, stream(seed, Purpose.TEST_TENTH)) == 0
        self.splits = [Split.holding_out(tenth & (preset == "paper")), *study.folds]

    def next_stage(self, results: Results) -> Stage:
        settings = self.settings
        n_subjects, n_features = self.study.cohort.X.shape
        per_subject = settings.n_hidden * (n_features + 300) * 1e-10
        round_cost = 0.02 + 1.5 * per_subject * min(n_subjects, settings.round_people or n_subjects)
        fold_cost = 0.3 + per_subject * n_subjects + min(n_subjects, settings.n_hidden) ** 3 * 4e-9
        batch = max(1, min(round(_UNIT_SECONDS / round_cost), 25))
        last = [Unit("protocol", 0.7 + fold_cost), Unit("model", fold_cost / 10)]
        last += [Unit(f"fold/{s}", fold_cost) for s in range(1, len(self.splits))]

        units, later = [], sum(unit.cost for unit in last)
        for s in range(len(self.splits)):
            done = _rounds_done(results, s)
            unions = _joined(results, "union", s).get("accuracy", np.empty(0)).tolist()
            wanted = rounds_wanted(unions, settings)
            if settings.n_rounds is None and len(unions) < done:
                cost = (done - len(unions)) * round_cost / 10
                units.append(Unit(f"union/{s}/{len(unions)}/{done}", cost))
            elif done < wanted:
                for first in range(done, wanted, batch):
                    end = min(first + batch, wanted)
                    units.append(Unit(f"rounds/{s}/{first}/{end}", (end - first) * round_cost))
            else:
                continue
            if settings.n_rounds is None:
                later += max(_TYPICAL_ROUNDS - wanted, 2) * round_cost
        if self.study.cohort.tangent_regions and "tangent/0" not in results:
            cost = 2 + n_subjects * self.study.cohort.tangent_regions**3 * 2e-8
            first_stage = [Unit(f"tangent/{s}", cost) for s in range(len(self.splits))]
            return Stage(first_stage, later + sum(unit.cost for unit in units))
        if units:
            return Stage(units, later)
        return Stage([unit for unit in last if unit.key not in results])

    def compute(self, key: str, results: Results, report: Report) -> Arrays:
        match key.split("/"):
            case ["tangent", s]:
                cohort, train = self.study.cohort, self.splits[int(s)].train
                return {"whitening": tangent.fit_whitening(cohort.X[train], cohort.tangent_regions)}
            case ["rounds", s, first, end]:
                return self._rounds(int(s), range(int(first), int(end)), results, report)
            case ["union", s, first, end]:
                return self._unions(int(s), range(int(first), int(end)), results, report)
            case ["fold", s]:
                return self._fold(int(s), results, report)
            case ["protocol"]:
                return self._protocol(results, report)
            case ["model"]:
                return self._model(results)
        raise KeyError(key)

    def _features(self, s: int, results: Results) -> Array:
        """Everyone's features as split ``s`` sees them, before preprocessing."""
        if not self.study.cohort.tangent_regions:
            return self.study.cohort.X
        return tangent.embed(self.study.cohort.X, results[f"tangent/{s}"]["whitening"])

    def _screening(self, s: int, X: Array) -> tuple[Screening, Array]:
        """A screening of split ``s``'s training subjects, and the features of its test subjects."""
        split = self.splits[s]
        train, test = self.study.prepare(X, split, standardise=self.settings.standardise)
        return Screening(train, self.study.subjects[split.train], self.settings, self.seed, s), test

    def _masks(self, results: Results, s: int) -> Array:
        packed = _joined(results, "rounds", s)["mask"]
        return np.unpackbits(packed, axis=1, count=self.study.cohort.X.shape[1]).view(bool)

    def _ranking(self, results: Results, s: int) -> Ranking:
        return rank_features(self._masks(results, s), self.settings, self.seed)

    def _thresholds(self, results: Results) -> list[int]:
        return tables.thresholds(self._ranking(results, 0).weights, every=self.preset == "paper")

    def _rounds(self, s: int, numbers: range, results: Results, report: Report) -> Arrays:
        screening, test = self._screening(s, self._features(s, results))
        tested = self.study.subjects[self.splits[s].test]

        def test_accuracy(network: Network, X: Array) -> float:
            if not len(X):
                return np.nan
            correct = decide(network.outputs(X)) == tested.y
            return float(accuracy(correct, tested.worth(self.settings.balanced)))

        rows = []
        for index, number in enumerate(numbers):
            done = screening.round(number, partial(report, index / len(numbers)))
            before = test_accuracy(done.full, test)
            after = test_accuracy(done.pruned, test[:, done.mask])
            extra = {"test_before": before, "test_after": after, "mask": np.packbits(done.mask)}
            rows.append({**done.record, **extra})
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def _unions(self, s: int, numbers: range, results: Results, report: Report) -> Arrays:
        screening, _ = self._screening(s, self._features(s, results))
        masks = self._masks(results, s)
        accuracies = []
        for index, number in enumerate(numbers):
            report(index / len(numbers))
            accuracies.append(screening.union_accuracy(masks[: number + 1]))
        return {"accuracy": np.array(accuracies)}

    def _fold(self, s: int, results: Results, report: Report) -> Arrays:
        """Scores (test rows, feature sets, classes), by this fold's own weights."""
        X = self._features(s, results)
        screening, test = self._screening(s, X)
        feature_sets = tables.feature_sets(self._ranking(results, s), self._thresholds(results))
        scores = []
        for index, kept in enumerate(feature_sets):
            report(index / (len(feature_sets) + 1))
            rng = stream(self.seed, Purpose.FINAL_ELM, s)
            network = Network.fit(screening.X[:, kept], screening.subjects, self.settings.elm, rng)
            scores.append(class_scores(network.outputs(test[:, kept])))
        return {
            "scores": np.stack(scores, axis=1),
            "n_features": np.sum(feature_sets, axis=1),
            **logistic_baselines(self.study, X, self.splits[s]),
        }

    def _protocol(self, results: Results, report: Report) -> Arrays:
        """As in the paper, sites and covariates are not corrected for."""
        study = self.study
        rows = study.subjects.sample(protocol.MOST_PEOPLE, stream(self.seed, Purpose.PROTOCOL, 0))
        X, subjects = self._features(0, results)[rows], study.subjects[rows]
        X = Preprocessor.fit(X, standardise=self.settings.standardise).transform(X)
        feature_sets = tables.feature_sets(self._ranking(results, 0), self._thresholds(results))
        figures = []
        for index, kept in enumerate(feature_sets):
            report(index / len(feature_sets))
            rng = stream(self.seed, Purpose.PROTOCOL, 1)
            figures.append(protocol.paper_protocol(X[:, kept], subjects, self.settings.elm, rng))
        return dict(zip(protocol.FIGURES, np.transpose(figures), strict=True))

    def _model(self, results: Results) -> Arrays:
        study, kept = self.study, np.flatnonzero(self._ranking(results, 0).selected)
        X = self._features(0, results)[:, kept]
        fitted = Preprocessor.fit(X, study.nuisance, standardise=self.settings.standardise)
        X, rng = fitted.transform(X, study.nuisance), stream(self.seed, Purpose.FINAL_ELM, 0)
        network = Network.fit(X, study.subjects, self.settings.elm, rng)
        whitening = results.get("tangent/0", {}).get("whitening", np.empty((0, 0)))
        inputs = np.union1d(np.arange(len(whitening) * (len(whitening) - 1) // 2), kept)
        return Model(
            features=[study.cohort.features[index] for index in inputs],
            classes=study.classes,
            nuisance=study.nuisance_columns,
            whitening=whitening,
            selected=np.searchsorted(inputs, kept),
            preprocessor=fitted,
            network=network,
        ).to_arrays()

    def reduce(self, results: Results) -> Result:
        study, masks, ranking = self.study, self._masks(results, 0), self._ranking(results, 0)
        folds = [dict(results[f"fold/{s}"]) for s in range(1, len(self.splits))]
        fold_sizes = np.mean([fold.pop("n_features") for fold in folds], axis=0)
        baselines = {name: study.gather([fold[name] for fold in folds]) for name in folds[0]}
        scores, optimistic = baselines.pop("scores"), results["protocol"]
        headline = scores[:, :, tables.SELECTED]
        baselines = {"elm_all_features": scores[:, :, tables.ALL], **baselines}

        rounds = [_joined(results, "rounds", s) for s in range(len(self.splits))]
        thresholds = tables.threshold_table(
            ranking,
            self._thresholds(results),
            scores.argmax(axis=-1),
            fold_sizes,
            optimistic,
            study.subjects,
        )
        summary = {
            "method": "kfs",
            "preset": self.preset,
            "seed": self.seed,
            **held_out_summary(study, headline, baselines),
            "n_selected": int(ranking.selected.sum()),
            "n_rounds": len(masks),
            "paper_protocol": {
                "accuracy": float(optimistic["test_accuracy"][tables.SELECTED]),
                "balanced_accuracy": float(optimistic["test"][tables.SELECTED]),
                "note": "Optimistic: the features were chosen on the subjects that test them.",
            },
            "rounds": tables.round_means(rounds[1:]),
            "settings": asdict(self.settings),
        }
        all_tables = {
            **tables.feature_tables(study.cohort, ranking),
            "thresholds": thresholds,
            "contributions": tables.contribution_table(thresholds),
            "rounds": tables.round_table(rounds, self.settings.n_folds),
            **held_out_tables(study, headline),
        }
        return Result(summary, all_tables, masks, pack(results["model"]))
