"""Several runs side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from elmscreen.data.tables import Table
from elmscreen.evaluation.summary import (
    Figures,
    Summary,
)
from elmscreen.running.result import Result

_MOST_FEATURES = 100


@dataclass(frozen=True)
class Comparison:
    """Each list has one entry for each run."""

    differences: dict[str, list[Any]]
    """The settings that all have, but not with the same value."""
    held_out: list[Figures | None]
    overlap: list[list[int]]
    """How many key features two runs share, by name."""
    ranks: dict[str, list[int | None]]
    """Of the features that most runs selected; None where a run did not."""


def _settings(summary: Summary) -> dict[str, Any]:
    asked = ("method", "preset", "seed", "target", "covariates", "n_subjects", "n_features")
    request = {name: value for name, value in summary.items() if name in asked}
    return request | {"data": summary["provenance"]["data_sha256"][:12]} | summary["settings"]


def _key_ranks(features: Table) -> dict[str, int]:
    rows = zip(features["feature"], features["rank"], features["selected"], strict=True)
    return {name: rank for name, rank, is_key in rows if is_key}


def compare(results: Sequence[Result]) -> Comparison:
    settings = [_settings(result.summary) for result in results]
    shared = [name for name in settings[0] if all(name in run for run in settings)]
    columns = {name: [run[name] for run in settings] for name in shared}
    keys = [_key_ranks(result.tables["features"]) for result in results]
    ranks = {name: [run.get(name) for run in keys] for names in keys for name in names}
    best = sorted(ranks, key=lambda name: (ranks[name].count(None), sum(filter(None, ranks[name]))))
    return Comparison(
        {name: values for name, values in columns.items() if values.count(values[0]) < len(values)},
        [result.summary["held_out"] for result in results],
        [[len(a.keys() & b.keys()) for b in keys] for a in keys],
        {name: ranks[name] for name in best[:_MOST_FEATURES]},
    )
