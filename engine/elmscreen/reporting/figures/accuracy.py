"""Charts of how well a run's model does, and how steadily. Each is None without its table."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from fastnumbers import try_float

from elmscreen.data.tables import Table, rows_of, table_of
from elmscreen.evaluation.summary import Figures, Summary
from elmscreen.problems import counted
from elmscreen.reporting.figures.charts import Axis, Chart, Rule, Series
from elmscreen.reporting.figures.style import BLUE, CATEGORIES, GREEN, ORANGE, plain
from elmscreen.reporting.wording import (
    METRICS,
    group_name,
    metric_name,
    model_name,
    p_equals,
    target_name,
    validation_name,
    with_interval,
)
from elmscreen.rounding import up_to_one
from elmscreen.running.result import Result

MODELS = {"elm": "ELM", "svm_linear": "Linear SVM", "svm_rbf": "RBF SVM"}
_LOOKS = {
    "elm": Series("", [], [], BLUE, symbol="circle"),
    "svm_linear": Series("", [], [], ORANGE, symbol="square"),
    "svm_rbf": Series("", [], [], GREEN, symbol="triangle-up"),
}
_SHARE = (-0.02, 1.02)
_MOST_POINTS = 5000


def count_axis(title: str, counts: Sequence[float]) -> Axis:
    if max(counts) > 10 * min(counts) and max(counts) > 60:
        steps = (1, 2, 5) if max(counts) < 300 * min(counts) else (1,)
        return Axis(title, "log", ticks=[step * 10**power for power in range(7) for step in steps])
    return Axis(title, "count")


def metric_axis(summary: Summary, values: Sequence[float | None] = (), title: str = "") -> Axis:
    """An R² can be thousands below 0, which would flatten all else."""
    if summary["metric"] != "r2":
        return Axis(title or METRICS[summary["metric"]], "share")
    is_wild = min((value for value in values if value is not None), default=0) < -1
    return Axis("R²", limits=(-1, 1) if is_wild else None)


def model_line(model: str, name: str, x: Sequence[float], y: Sequence[float | None]) -> Series:
    return replace(_LOOKS[model], name=name, x=x, y=y)


def roc_of(roc: Table, caption: str, curves: dict[str, tuple[str, Figures]], prefix: str) -> Chart:
    series = [
        model_line(
            model,
            f"{name}: AUC {up_to_one(figures['auc'] or 0)}",
            [0, *roc["false_positive_rate"]],
            [0, *roc[prefix + model]],
        )
        for model, (name, figures) in curves.items()
    ]
    x = Axis("False positive rate (1 \N{MINUS SIGN} specificity)", "share", _SHARE)
    y = Axis("True positive rate (sensitivity)", "share", _SHARE)
    return Chart(caption, x, y, series, [Rule("Chance", "both")])


def roc_chart(result: Result) -> Chart | None:
    summary, roc = result.summary, result.tables.get("roc")
    if roc is None or not (held_out := summary["held_out"]):
        return None
    curves: dict[str, tuple[str, Figures]] = {"elm": (f"{model_name(summary)}, held out", held_out)}
    for model, figures in summary.get("baselines", {}).items():
        if model in MODELS and model in roc:
            curves[model] = (f"{MODELS[model]}, held out", figures)
    what = "each group against the rest"
    if summary["positive"]:
        what = f"detecting {group_name(summary['positive'])}"
    caption = (
        f"Receiver operating characteristic for {what}, averaged over the held-out folds of "
        f"{validation_name(summary)}. The area under the curve (AUC) was "
        f"{up_to_one(held_out['auc'] or 0)}, and balanced accuracy "
        f"{with_interval(held_out, summary)}."
    )
    return roc_of(roc, caption, curves, "")


def threshold_chart(result: Result) -> Chart | None:
    """The first paper's Table 3."""
    summary, rows = result.summary, rows_of(result.tables.get("thresholds", {}))
    if not rows:
        return None
    levels = table_of(row for row in rows if not row["chosen_in_advance"])
    chosen = table_of(row for row in rows if row["chosen_in_advance"])
    sizes = levels["n_features"]
    notes = [
        f"on {counted(n, 'feature')} of weight {weight} or more"
        for n, weight in zip(sizes, levels["min_weight"], strict=True)
    ]
    interval = levels["held_out_low"], levels["held_out_high"]
    series = [
        Series("Held out, with 95% CI", sizes, levels["held_out"], interval=interval, notes=notes),
        Series(
            "Paper's protocol (optimistic)",
            *(sizes, levels["optimistic_test"], ORANGE, "dotted", "square"),
            notes=notes,
        ),
        Series(
            "Chosen in advance",
            *(chosen["n_features"], chosen["held_out"], BLUE, "points", "diamond-open"),
        ),
    ]
    caption = (
        f"{METRICS[summary['metric']]} of an extreme learning machine on the features at or above "
        "each weight. Held-out values repeat the screening within each fold. The paper's protocol "
        "tests on the people who chose the features, and is optimistic. The diamond marks the "
        f"{counted(chosen['n_features'][0], 'screened feature')}."
    )
    x, y = count_axis("Features kept", sizes), metric_axis(summary, levels["held_out"])
    return Chart(caption, x, y, series, [Rule("Chance", "y", summary["chance"])])


def null_of(caption: str, axis: Axis, x: list[float], counts: list[int], real: float) -> Chart:
    bars = Series("Permuted labels", x, counts, style="bars")
    low, high = min(*x, real), max(*x, real)
    room = max(bars.bar_width, 0.05 * (high - low))
    axis = replace(axis, limits=(low - room, high + room))
    return Chart(
        caption, axis, Axis("Permutations", "count"), [bars], [Rule("Real labels", "x", real)]
    )


def null_chart(result: Result) -> Chart | None:
    summary, held_out = result.summary, result.summary["held_out"]
    if "permutations" not in result.tables or not held_out:
        return None
    null = result.tables["permutations"][summary["metric"]]
    ends = (min(null) - 1e-3, max(null) + 1e-3)
    counts, edges = np.histogram(null, min(30, math.ceil(2 * len(null) ** 0.5)), ends)
    caption = (
        f"Held-out {metric_name(summary)} when the whole procedure was repeated on "
        f"{counted(len(null), 'permutation')} of the labels, and with the real labels "
        f"({p_equals(held_out['p_value'])})."
    )
    middles = ((edges[1:] + edges[:-1]) / 2).tolist()
    real = held_out[summary["metric"]]
    return null_of(caption, metric_axis(summary), middles, counts.tolist(), real)


def convergence_chart(result: Result) -> Chart | None:
    if (curve := result.tables.get("convergence")) is None:
        return None
    rounds = curve["n_rounds"]
    series = [
        model_line("elm", "Correlation of the weights", rounds, curve["correlation"]),
        model_line("svm_linear", "Share of screened features in common", rounds, curve["overlap"]),
    ]
    caption = "Agreement between two separate sets of screening rounds on the same people."
    x = count_axis("Rounds in each set", rounds)
    return Chart(caption, x, Axis("Agreement", limits=(0, 1.03)), series)


def _same_axes(values: Sequence[float], x: str, y: str) -> tuple[Axis, Axis]:
    room = 0.04 * (max(values) - min(values)) or 1
    limits = min(values) - room, max(values) + room
    return Axis(x, limits=limits), Axis(y, limits=limits)


def prediction_chart(result: Result) -> Chart | None:
    """A score's predictions against its true values. It has a point for each subject."""
    summary, held_out = result.summary, result.summary["held_out"]
    if summary["metric"] != "r2" or not held_out:
        return None
    known = [
        row
        for row in rows_of(result.tables["predictions"], min(_MOST_POINTS, summary["n_subjects"]))
        if try_float(row["label"], on_fail=None) is not None and not row.get("in_training")
    ]
    x, y = [float(row["label"]) for row in known], [row["prediction"] for row in known]
    target = target_name(summary)
    caption = (
        f"Held-out predictions of {target} against its true values, for "
        f"{counted(len(x), 'subject')}. R² was {with_interval(held_out, summary)}."
    )
    points = Series(f"Held out: R² {up_to_one(held_out['r2'])}", x, y, style="cloud")
    axes = _same_axes([*x, *y] or [0], f"Observed {target}", f"Predicted {target}")
    return Chart(caption, *axes, [points], [Rule("Perfect prediction", "both")])


def _points(n: int, name: str, table: Table, x: str, y: str) -> Series:
    """With whiskers, in the look of the ``n``-th series."""
    symbol, colour = list(_LOOKS.values())[n % len(_LOOKS)].symbol, CATEGORIES[n % len(CATEGORIES)]
    return Series(name, table[x], table[y], colour, "points", symbol, (table["low"], table["high"]))


def calibration_chart(result: Result) -> Chart | None:
    summary, bins = result.summary, rows_of(result.tables.get("calibration", {}))
    if not bins:
        return None
    series = []
    for n, group in enumerate(dict.fromkeys(row["group"] for row in bins)):
        table = table_of(row for row in bins if row["group"] == group)
        name = "Mean, with 95% CI" if group is None else f"Share of {group_name(group)}, 95% CI"
        series.append(_points(n, name, table, "predicted", "observed"))
    axes = Axis("Predicted probability", "share", _SHARE), Axis("Observed share", "share", _SHARE)
    if summary["metric"] == "r2":
        values = [row[key] for row in bins for key in ("predicted", "low", "high")]
        titles = (f"{word} {target_name(summary)}" for word in ("Predicted", "Observed"))
        axes = _same_axes([value for value in values if value is not None], *titles)
    caption = (
        "Calibration of the held-out predictions. People are binned by their prediction; each "
        "point is what was observed in a bin, with its 95% confidence interval (CI)."
    )
    return Chart(caption, *axes, series, [Rule("Perfect calibration", "both")])


def learning_chart(result: Result) -> Chart | None:
    summary, curve = result.summary, result.tables.get("learning_curve")
    if not curve:
        return None
    people, values = curve["n_people"], curve[summary["metric"]]
    series = Series("Held out, with 95% CI", people, values, interval=(curve["low"], curve["high"]))
    caption = (
        f"Held-out {metric_name(summary)} when the model was trained on parts of each fold's "
        "training people, with its 95% confidence interval (CI)."
    )
    x, chance = count_axis("People in training", people), Rule("Chance", "y", summary["chance"])
    return Chart(caption, x, metric_axis(summary, values), [series], [chance])


def replication_chart(result: Result) -> Chart | None:
    rows = [
        row for row in rows_of(result.tables.get("replication", {})) if row["effect"] is not None
    ]
    if not rows:
        return None
    series = []
    for n, outcome in enumerate(sorted({row["outcome"] for row in rows}, reverse=True)):
        table = table_of(row for row in rows if row["outcome"] == outcome)
        name = f"{outcome.capitalize()} ({len(table['effect'])})"
        points = _points(n, name, table, "training_effect", "effect")
        series.append(replace(points, notes=list(map(plain, table["feature"]))))
    ends = [row[key] for row in rows for key in ("training_effect", "low", "high")]
    effect = "Cohen's d" if result.summary["classes"] else "Pearson's r"
    axes = _same_axes([0, *ends], f"{effect} in training", f"{effect} in this cohort")
    caption = (
        f"The effect of each of the model's {counted(len(rows), 'key feature')} in this cohort, "
        "with its 95% confidence interval, against its effect in the cohort that chose it."
    )
    return Chart(caption, *axes, series, [Rule("Equal effects, and none", "both"), Rule("", "y")])
