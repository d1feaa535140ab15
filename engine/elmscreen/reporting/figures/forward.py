"""Figures 2 to 7 of the paper on forward selection. Each is None without its table."""

from dataclasses import replace

from elmscreen.data.tables import Table
from elmscreen.evaluation.summary import Figures
from elmscreen.problems import counted
from elmscreen.reporting.figures.accuracy import (
    MODELS,
    count_axis,
    metric_axis,
    model_line,
    null_of,
    roc_of,
)
from elmscreen.reporting.figures.charts import Axis, Chart, Rule, Series
from elmscreen.running.result import Result

_OPTIMISTIC = "The features were chosen on the people who test them, so the values are optimistic."
_ACCURACY = "Accuracy (optimistic)"


def _lines(table: Table, x: str, column: str, name: str = "{}") -> list[Series]:
    """One for each model that has the ``column``, in which {} stands for the model."""
    return [
        model_line(model, name.format(title), table[x], table[column.format(model)])
        for model, title in MODELS.items()
        if column.format(model) in table
    ]


def _dotted(lines: list[Series]) -> list[Series]:
    return [replace(line, style="dotted") for line in lines]


def _subset_chart(result: Result, name: str, chosen: int, order: str) -> Chart:
    table = result.tables[name]
    series = _lines(table, "n_features", "{}_test", "{}, test")
    series += _dotted(_lines(table, "n_features", "{}_training", "{}, training"))
    caption = (
        f"Training and test performance as features are added {order}. The dashed line marks the "
        f"{counted(chosen, 'feature')} chosen. {_OPTIMISTIC}"
    )
    x = count_axis("Features", table["n_features"])
    y = metric_axis(result.summary, table["elm_test"], _ACCURACY)
    return Chart(caption, x, y, series, [Rule("Chosen", "x", chosen)])


def prefix_chart(result: Result) -> Chart | None:
    if "prefixes" not in result.tables:
        return None
    chosen = result.summary["paper_protocol"]["n_candidates"]
    return _subset_chart(result, "prefixes", chosen, "in the order of their F-scores")


def path_chart(result: Result) -> Chart | None:
    if "path" not in result.tables:
        return None
    chosen = result.summary["paper_protocol"]["n_selected"]
    return _subset_chart(result, "path", chosen, "by forward selection")


def timing_chart(result: Result) -> Chart | None:
    if not (table := result.tables.get("timings")):
        return None
    caption = (
        "Processor time of one training of the extreme learning machine (ELM), and of the grid "
        "search of each support vector machine (SVM)."
    )
    y = Axis("Seconds", "log", ticks=[10.0**power for power in range(-6, 6)])
    x = count_axis("Features", table["n_features"])
    return Chart(caption, x, y, _lines(table, "n_features", "{}_seconds"))


def paper_roc_chart(result: Result) -> Chart | None:
    if "optimistic_elm" not in (roc := result.tables.get("roc", {})):
        return None
    paper = result.summary["paper_protocol"]
    figures: dict[str, Figures | None] = {"elm": paper}
    figures |= {"svm_linear": paper.get("svm_linear"), "svm_rbf": paper.get("svm_rbf")}
    curves = {m: (f"{MODELS[m]}, optimistic", its) for m, its in figures.items() if its}
    caption = f"Receiver operating characteristics under the paper's protocol. {_OPTIMISTIC}"
    return roc_of(roc, caption, curves, "optimistic_")


def paper_null_chart(result: Result) -> Chart | None:
    if (bins := result.tables.get("paper_permutations")) is None:
        return None
    paper = result.summary["paper_protocol"]
    caption = (
        f"Performance of the chosen features on {counted(paper['n_permutations'], 'permutation')} "
        "of the labels. The choice was not repeated, so the real labels stand out even on noise."
    )
    real = result.tables["path"]["elm_test"][paper["n_selected"] - 1]
    axis = metric_axis(result.summary, title=_ACCURACY)
    return null_of(caption, axis, bins["at_least"], bins["count"], real)


def sample_size_chart(result: Result) -> Chart | None:
    if (table := result.tables.get("sample_sizes")) is None:
        return None
    series = [model_line("elm", "ELM, held out", table["n_people"], table["held_out"])]
    series += _dotted(_lines(table, "n_people", "{}_test", "{}, optimistic"))
    caption = (
        "Performance against the number of people. The solid line repeats the whole procedure and "
        "tests on others. The dotted lines use features that were chosen on everyone."
    )
    y = metric_axis(result.summary, [*table["held_out"], *table["elm_test"]], "Accuracy")
    return Chart(caption, count_axis("People", table["n_people"]), y, series)
