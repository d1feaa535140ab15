"""Several runs side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from elmscreen.data.tables import Table
from elmscreen.evaluation.agreement import Finding, Outcome, findings_in, outcomes_in
from elmscreen.evaluation.paired import PairedTest, paired_test
from elmscreen.evaluation.summary import Figures, Summary
from elmscreen.problems import InputError, Problem, counted
from elmscreen.reading.options import CohortOptions
from elmscreen.rounding import figure, p_text
from elmscreen.running import words
from elmscreen.running.result import PREDICTION, Result

MOST_RUNS = 8

_OF_THE_DATA = {
    "target": "Predicted column",
    "n_subjects": "Subjects",
    "n_features": "Features",
    "data": "Fingerprint of the data",
}


@dataclass(frozen=True)
class Difference:
    """A setting or cohort option in which the runs differ, in words."""

    name: str
    title: str
    values: list[str]


@dataclass(frozen=True)
class SharedFinding:
    """Significant family-wise, with the same sign, in at least two of the runs."""

    kind: str
    finding: str
    in_runs: list[Outcome]


@dataclass(frozen=True)
class Comparison:
    """The lists of values, figures, tests and ranks have one entry for each run."""

    differences: dict[str, list[Any]]
    """The settings that all have, and the cohort options, where the values are not all the same."""
    in_words: list[Difference]
    held_out: list[Figures | None]
    paired: list[PairedTest | None]
    """Each run against the first, which itself has None."""
    overlap: list[list[int]]
    """How many key features two runs share, by name."""
    ranks: dict[str, list[int | None]]
    """Of every key feature, first those that most runs selected; None where a run did not."""
    findings: list[SharedFinding]

    def __str__(self) -> str:
        metric = "r2" if "r2" in (self.held_out[0] or {}) else "balanced_accuracy"
        lines = [f"{row.title}: {' | '.join(row.values)}" for row in self.in_words]
        for number, test in enumerate(self.paired, 1):
            if test is not None:
                lines.append(f"Run {number} minus run 1: {_test_words(test, metric)}")
        n_in_all = sum(all(run.holds for run in row.in_runs) for row in self.findings)
        n_keys = sum(None not in ranks for ranks in self.ranks.values())
        lines.append(
            f"In every run: {counted(n_in_all, 'finding')}, {counted(n_keys, 'key feature')}."
        )
        return "\n".join(lines)


def _test_words(test: PairedTest, metric: str) -> str:
    if test.difference is None or test.interval is None or test.p_value is None:
        return f"no paired test. {test.why_not}"
    middle, low, high = (figure(value, metric, 1) for value in (test.difference, *test.interval))
    return (
        f"{middle} (95% interval {low} to {high}; p {p_text(test.p_value)}),"
        f" among the {test.n_shared:,} people in both."
    )


def _request(summary: Summary) -> dict[str, Any]:
    """A cohort option that was not given is None."""
    provenance = summary["provenance"]
    options = dict.fromkeys(CohortOptions.model_fields) | provenance["cohort_options"]
    asked = ("method", "preset", "seed", "target", "covariates", "n_subjects", "n_features")
    described = {name: value for name, value in summary.items() if name in asked}
    return options | described | {"data": provenance["data_sha256"][:12]} | summary["settings"]


def _in_words(differences: dict[str, list[Any]]) -> list[Difference]:
    """The fingerprint is shown only if nothing else says how the data differ."""
    explained = any(
        name in (*CohortOptions.model_fields, "n_subjects", "n_features") for name in differences
    )
    return [
        Difference(
            name,
            _OF_THE_DATA.get(name) or words.title(name),
            [words.value_words(name, value) for value in values],
        )
        for name, values in differences.items()
        if not (name == "data" and explained)
    ]


def _paired(first: Result, other: Result) -> PairedTest:
    summaries, tables = zip(
        *((r.summary, r.tables["predictions"]) for r in (first, other)), strict=True
    )
    if summaries[0]["metric"] != summaries[1]["metric"]:
        return PairedTest(0, why_not="One predicts groups, and the other a score.")
    for summary, table in zip(summaries, tables, strict=True):
        if summary["n_people"] < summary["n_subjects"] and "person" not in table:
            why_not = (
                "An earlier version did not record which scans are one person's. Run it again."
            )
            return PairedTest(0, why_not=why_not)
    return paired_test(*tables, continuous=summaries[0]["metric"] == "r2")


def _is_mirrored(one: Summary, other: Summary) -> bool:
    same_two = len(one["classes"]) == 2 and one["classes"].keys() == other["classes"].keys()
    return same_two and one["positive"] != other["positive"]


def _shared_findings(results: Sequence[Result]) -> list[SharedFinding]:
    """Each is listed once, as the first run that has it names it."""
    shared = []
    for place, result in enumerate(results[:-1]):
        findings: list[Finding] = findings_in(result.tables)
        columns = [
            outcomes_in(
                other.tables, findings, mirrored=_is_mirrored(result.summary, other.summary)
            )
            for other in results
        ]
        for finding, *outcomes in zip(findings, *columns, strict=True):
            holds = [outcome.holds for outcome in outcomes]
            if not any(holds[:place]) and sum(holds) > 1:
                shared.append(SharedFinding(finding.kind, finding.title, outcomes))
    return sorted(shared, key=lambda row: -sum(outcome.holds for outcome in row.in_runs))


def _key_ranks(features: Table) -> dict[str, int]:
    rows = zip(features["feature"], features["rank"], features["selected"], strict=True)
    return {name: rank for name, rank, is_key in rows if is_key}


def compare(results: Sequence[Result]) -> Comparison:
    if not 2 <= len(results) <= MOST_RUNS:
        raise InputError(
            Problem(
                f"{counted(len(results), 'run')} cannot be compared.", f"Give 2 to {MOST_RUNS}."
            )
        )
    if any(result.summary["method"] == PREDICTION for result in results):
        raise InputError(
            Problem("A prediction cannot be compared.", "Use the run that made its model.")
        )
    requests = [_request(result.summary) for result in results]
    shared = [name for name in requests[0] if all(name in run for run in requests)]
    columns = {name: [run[name] for run in requests] for name in shared}
    differences = {
        name: values for name, values in columns.items() if values.count(values[0]) < len(values)
    }
    keys = [_key_ranks(result.tables["features"]) for result in results]
    ranks = {name: [run.get(name) for run in keys] for names in keys for name in names}
    best = sorted(ranks, key=lambda name: (ranks[name].count(None), sum(filter(None, ranks[name]))))
    return Comparison(
        differences,
        _in_words(differences),
        [result.summary["held_out"] for result in results],
        [None, *(_paired(results[0], other) for other in results[1:])],
        [[len(a.keys() & b.keys()) for b in keys] for a in keys],
        {name: ranks[name] for name in best},
        _shared_findings(results),
    )
