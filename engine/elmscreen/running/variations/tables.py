"""The tables of a grid: each variation against the main analysis, and the findings that hold."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from elmscreen.data.tables import Table, table_of
from elmscreen.evaluation import agreement
from elmscreen.evaluation.paired import PairedTest, paired_test
from elmscreen.inference.results import ALPHA
from elmscreen.problems import counted
from elmscreen.running import words
from elmscreen.running.result import Result
from elmscreen.running.variations.analysis import Outcome
from elmscreen.running.variations.axes import is_list
from elmscreen.running.variations.grid import Grid

SAME_MODEL = "Its predictions are those of the main analysis."


def _spelled(name: str, value: Any) -> str:
    """As ``--vary`` takes it."""
    if value is None or value == []:
        return "none"
    if isinstance(value, bool):
        return str(value).lower()
    return "+".join(value) if is_list(name) else str(value)


def _holm(p_values: Sequence[float | None]) -> list[float | None]:
    order = sorted((p, row) for row, p in enumerate(p_values) if p is not None)
    scaled = np.maximum.accumulate([p * (len(order) - k) for k, (p, _) in enumerate(order)])
    adjusted = {row: min(1.0, float(p)) for (_, row), p in zip(order, scaled, strict=True)}
    return [adjusted.get(row) for row in range(len(p_values))]


def _against(main: Outcome, outcome: Outcome, continuous: bool) -> dict[str, Any]:
    first, second = main.tables["predictions"], outcome.tables["predictions"]
    test = paired_test(first, second, continuous=continuous)
    if outcome is main:
        test = PairedTest(test.n_shared, same_folds=True)
    elif first == second:  # The same computation, so there is no chance to allow for.
        test = PairedTest(test.n_shared, True, 0.0, [0.0, 0.0], why_not=SAME_MODEL)
    low, high = test.interval or (None, None)
    return {
        "difference": test.difference,
        "difference_low": low,
        "difference_high": high,
        "p_value": test.p_value,
        "p_holm": None,
        "n_shared": test.n_shared,
        "same_folds": test.same_folds,
        "note": test.why_not,
    }


def _finding_table(
    findings: list[agreement.Finding], outcomes: list[list[agreement.Outcome]]
) -> Table:
    n_holds = [sum(outcome.holds for outcome in row) for row in zip(*outcomes, strict=True)]
    table: Table = {
        "kind": [finding.kind for finding in findings],
        "finding": [finding.title for finding in findings],
        "statistic": [outcome.statistic for outcome in outcomes[0]],
        "p_fwer": [outcome.p_fwer for outcome in outcomes[0]],
        "n_holds": n_holds,
        "holds_in_all": [n == len(outcomes) for n in n_holds],
    }
    for number, column in enumerate(outcomes[1:], 2):
        for name in ("statistic", "p_fwer", "holds"):
            table[f"{name}_{number}"] = [getattr(outcome, name) for outcome in column]
    return table


def _methods(grid: Grid) -> str:
    axes = []
    for name in grid.axes:
        values = dict.fromkeys(words.value_words(name, v.values[name]) for v in grid.variations)
        axes.append(f"{words.title(name).lower()} ({'; '.join(values)})")
    return (
        "The analysis above was named as the main one in the request for"
        f" {counted(len(grid.variations) - 1, 'variation')} of it, in {', '.join(axes)}. Each"
        " variation's held-out figure was compared with the main one on the people in both, by a"
        " paired t-test over people whose standard error was widened to allow for shared training"
        " subjects, with Holm's correction. A finding was said to hold in a variation if it was"
        " significant there family-wise, with the same sign."
    )


def with_variations(result: Result, grid: Grid, outcomes: Iterable[Outcome]) -> Result:
    """``outcomes`` follow the grid's variations, so the main analysis's comes first."""
    summary, metric = result.summary, result.summary["metric"]
    findings, main = agreement.findings_in(result.tables), None
    rows, held = [], []
    for number, (variation, outcome) in enumerate(zip(grid.variations, outcomes, strict=True), 1):
        main = main or outcome
        held.append(agreement.outcomes_in(outcome.tables, findings))
        rows.append(
            {
                "variation": number,
                "main": outcome is main,
                "description": variation.description,
                **{name: _spelled(name, value) for name, value in variation.values.items()},
                "n_subjects": outcome.n_subjects,
                metric: outcome.figures[metric],
                **dict(zip(("low", "high"), outcome.figures["interval"], strict=True)),
                "auc": outcome.figures.get("auc"),
                **_against(main, outcome, metric == "r2"),
                "n_fwer": sum(p <= ALPHA for p in outcome.tables["features"]["p_fwer"]),
                "n_held": sum(finding.holds for finding in held[-1]),
                "n_selected": outcome.n_selected,
            }
        )
    table = table_of(rows)
    table |= {"p_holm": _holm(table["p_value"]), "note": table.pop("note")}
    summary["methods"]["text"] += f" {_methods(grid)}"
    tables = {"variations": table, "variation_findings": _finding_table(findings, held)}
    return replace(result, tables={**result.tables, **tables})
