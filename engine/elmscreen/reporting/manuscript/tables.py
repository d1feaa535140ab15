"""The manuscript's tables."""

from collections.abc import Callable
from typing import Any

from elmscreen.data.atlases.names import capitalised, full_name
from elmscreen.data.tables import Table, rows_of
from elmscreen.evaluation.summary import Figures, Summary
from elmscreen.evaluation.verdict import BASELINE_TITLES
from elmscreen.reporting.figures.scene import Scene, View
from elmscreen.reporting.manuscript.word import PrintedTable
from elmscreen.reporting.settings import settings_in_words
from elmscreen.reporting.wording import (
    METRICS,
    group_name,
    model_name,
    validation_name,
    with_interval,
)
from elmscreen.rounding import minus, p_text, up_to_one

_MOST_FINDINGS = 100
_INDENT = "\N{EM SPACE}"


def number(value: float | None, form: str = ".2f") -> str:
    return "" if value is None else minus(f"{value:z{form}}")


def _p(value: float | None) -> str:
    return "" if value is None else p_text(value)


def participants(table: Table) -> PrintedTable:
    groups = [name for name in table if name.startswith("group_")]
    titles = [capitalised(group_name(name[6:])) for name in groups] if groups[1:] else ["All"]
    writers: dict[str, tuple[str, Callable[[Any], str]]] = {
        "n_missing": ("Missing", lambda n: f"{n:,}" if n else ""),
        "p_value": ("p", _p),
        "smd": ("SMD", number),
        "smd_before": ("SMD before matching", number),
    }
    shown = {name: how for name, how in writers.items() if any(table.get(name, []))}
    rows = [
        [
            _INDENT + row["level"] if row["level"] else row["characteristic"],
            *(row[name] or "" for name in groups),
            *(write(row[name]) for name, (_, write) in shown.items()),
        ]
        for row in rows_of(table)
    ]
    tests = ", ".join(dict.fromkeys(filter(None, table["test"])))
    note = "Values are mean (SD), or count (%)." + f" Tests: {tests}." * bool(tests)
    return PrintedTable(
        "Characteristics of the participants.",
        ["Characteristic", *titles, *(title for title, _ in shown.values())],
        rows,
        [3, *[1.5] * len(groups), *[1] * len(shown)],
        note + " SMD: standardised mean difference." * ("smd" in shown),
    )


def models(summary: Summary) -> PrintedTable:
    is_score = summary["metric"] == "r2"

    def cells(figures: Figures) -> list[str]:
        other = number(figures["mae"], ",.4g") if is_score else up_to_one(figures["auc"] or 0)
        return [with_interval(figures, summary).replace("95% CI ", ""), other]

    rows = [[model_name(summary), *cells(summary["held_out"] or {}), ""]] + [
        [BASELINE_TITLES.get(name, name), *cells(other), _p(other["gain"]["p_value"])]
        for name, other in summary["baselines"].items()
    ]
    return PrintedTable(
        f"Held-out performance of each model, on the same folds of {validation_name(summary)}.",
        ["Model", f"{METRICS[summary['metric']]} (95% CI)", "MAE" if is_score else "AUC", "p"],
        rows,
        [4, 3, 1, 1],
        "p compares a model with the first, which was chosen in advance. CI: confidence interval; "
        "ELM: extreme learning machine; SVM: support vector machine; "
        + ("MAE: mean absolute error." if is_score else "AUC: area under the ROC curve."),
    )


def _place(region: dict[str, Any]) -> str:
    centre = [region[axis] for axis in "xyz"]
    return "" if None in centre else ",\N{NO-BREAK SPACE}".join(number(v, ".0f") for v in centre)


def findings(scene: Scene, view: View) -> PrintedTable:
    rows, features = view.rows[:_MOST_FINDINGS].tolist(), scene.features
    n_classes = len(scene.summary["classes"])
    columns: list[tuple[str, float, list[str]]] = []
    for end in range(1 + scene.is_edge[rows].any()):
        regions = [scene.regions[n] if n >= 0 else None for n in scene.ends[rows, end]]
        names = [full_name(region["region"]) if region else "" for region in regions]
        if end == 0:
            names = [
                name if scene.is_edge[row] else scene.label(row, full=True)
                for name, row in zip(names, rows, strict=True)
            ]
        columns.append(
            ("Connected with" if end else "Region" if any(regions) else "Feature", 5, names)
        )
        if any(places := [_place(region) if region else "" for region in regions]):
            columns.append(("MNI x, y, z", 2.7, places))
    if n_classes > 2:
        highest = [(features["direction"][row] or "").removeprefix("higher in ") for row in rows]
        columns.append(("Highest in", 2, highest))
    n_words = len(columns)
    for name, title, width, write in (
        ("effect_size", "d" if n_classes else "r", 1.4, number),
        ("statistic", "F" if n_classes > 2 else "t", 1.5, number),
        ("p_fwer", "p (FWE)", 1.9, _p),
        ("weight", "Weight", 1.6, str),
    ):
        if name in features:
            columns.append((title, width, [write(features[name][row]) for row in rows]))
    note = f"{'d' if n_classes else 'r'}: {scene.effect_name}"
    if len(scene.directions) == 2:
        note += (
            f"; a positive value means: {scene.directions[0][0].lower()}{scene.directions[0][1:]}"
        )
    note += (
        ". FWE: family-wise error. Weight: how many of the "
        f"{scene.summary['n_rounds']:,} screening rounds kept the feature."
    )
    if view.name == "key" and any(features["p_fwer"][row] > 0.05 for row in rows):
        note += " A feature with p above 0.05 was confirmed as one of a pair."
    if len(rows) < view.rows.size:
        note += f" These are the first {len(rows)}; features.csv has all."
    header, widths, cells = zip(*columns, strict=True)
    caption = f"The {view.words}, in the order of their rank."
    return PrintedTable(caption, header, list(zip(*cells, strict=True)), widths, note, n_words)


def settings(summary: Summary) -> PrintedTable:
    record = summary["provenance"]
    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    rows = [*settings_in_words(summary).items(), ("SHA-256 of the data", record["data_sha256"])]
    rows.append(("Software", f"ELMscreen {summary['version']}, {versions}; {record['machine']}"))
    return PrintedTable(
        "All settings of the analysis.", ["Setting", "Value"], rows, [2, 3], n_words=2
    )
