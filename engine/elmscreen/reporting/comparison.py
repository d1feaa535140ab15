"""Several runs side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from elmscreen.running.result import Result

_MOST_FEATURES = 100


@dataclass(frozen=True)
class Comparison:
    """Each list has one entry for each run."""

    differences: dict[str, list[Any]]
    """The settings that all have, but not with the same value."""
    held_out: list[dict[str, Any]]
    overlap: list[list[int]]
    """How many key features two runs share, by name."""
    ranks: dict[str, list[int | None]]
    """Of the features that most runs selected; None where a run did not."""


def _settings(summary: dict[str, Any]) -> dict[str, Any]:
    own = {
        name: summary[name]
        for name in ("method", "preset", "seed", "target", "covariates", "n_subjects", "n_features")
    }
    settings: dict[str, Any] = summary["settings"]
    return own | {"data": summary["provenance"]["data_sha256"][:12]} | settings


def compare(results: Sequence[Result]) -> Comparison:
    settings = [_settings(result.summary) for result in results]
    columns = {
        name: [own[name] for own in settings]
        for name in settings[0]
        if all(name in own for own in settings)
    }
    keys = [
        {
            name: rank
            for name, rank, key in zip(own["feature"], own["rank"], own["selected"], strict=True)
            if key
        }
        for own in (result.tables["features"] for result in results)
    ]
    ranks = {name: [own.get(name) for own in keys] for one in keys for name in one}
    best = sorted(ranks, key=lambda name: (ranks[name].count(None), sum(filter(None, ranks[name]))))
    return Comparison(
        {
            name: values
            for name, values in columns.items()
            if any(value != values[0] for value in values)
        },
        [result.summary["held_out"] for result in results],
        [[len(a.keys() & b.keys()) for b in keys] for a in keys],
        {name: ranks[name] for name in best[:_MOST_FEATURES]},
    )
