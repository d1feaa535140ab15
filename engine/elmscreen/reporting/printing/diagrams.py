"""Boxes and arrows: who was left out, and the steps of the analysis."""

from collections.abc import Sequence
from typing import Any

from elmscreen.data.atlases.names import capitalised
from elmscreen.data.tables import rows_of
from elmscreen.problems import counted
from elmscreen.reporting.figures.scene import Scene, View
from elmscreen.reporting.printing.sheet import INK, NORMAL, SOFT, Frame
from elmscreen.reporting.wording import group_name, metric_name, model_name, validation_name
from elmscreen.running.data_text import reason_of
from elmscreen.running.spec import method_title

_PAD = 4.0
_MOST_STEPS = 10


def _box(frame: Frame, title: str, detail: str = "", fill: str = "#f0f0f0") -> None:
    inside = Frame(frame.sheet, frame.left + _PAD, frame.top + _PAD, frame.width - 2 * _PAD)
    inside.write(title, NORMAL, "center")
    if detail:
        inside.write(detail, ha="center", color=SOFT)
    height = inside.top + _PAD - frame.top
    frame.sheet.boxes(frame.left, frame.take(height), frame.width, height, fill, outline=INK)


def _arrow(frame: Frame, start: tuple[float, float], x: float, y: float) -> None:
    """Down, or to the right."""
    frame.sheet.lines([[start, (x, y)]], INK, 0.5)
    base = [(x - 2, y - 4), (x + 2, y - 4)] if y > start[1] else [(x - 4, y - 2), (x - 4, y + 2)]
    frame.sheet.polygons([[(x, y), *base]], INK)


def _chain(frame: Frame, steps: Sequence[tuple[str, str]]) -> None:
    for step in steps:
        _arrow(frame, (frame.middle, frame.take(11)), frame.middle, frame.top)
        _box(frame, *step)


def _by_group(step: dict[str, Any], prefix: str) -> str:
    counts = {name.removeprefix(prefix): n for name, n in step.items() if name.startswith(prefix)}
    words = [f"{group_name(label)}: {n:,}" for label, n in counts.items()]
    n_unlabelled = step[f"n_{prefix[:-1]}"] - sum(counts.values())
    return ", ".join(words + [f"no group: {n_unlabelled:,}"] * bool(counts and n_unlabelled))


def draw_flow(frame: Frame, scene: Scene, view: View) -> str:
    first, *steps = rows_of(scene.result.tables["flow"])
    steps = [step for step in steps if step["n_removed"]]
    main, beside = frame.columns([1, 1.1], gap=0)
    main.width -= 14
    _box(main, f"{capitalised(first['step'])}: n = {first['n_left']:,}", _by_group(first, "left_"))
    for step in steps[:_MOST_STEPS]:
        beside.top = top = main.top + 3
        title = f"Left out: n = {step['n_removed']:,} ({reason_of(step['step'], step['kind'])})"
        _box(beside, title, _by_group(step, "removed_"), "white")
        middle = (top + beside.top) / 2
        _arrow(frame, (main.middle, middle), beside.left, middle)
        _arrow(frame, (main.middle, main.top), main.middle, beside.top + 3)
        main.top = beside.top + 3
        title = "Analysed" if step is steps[-1] else "Remaining"
        _box(main, f"{title}: n = {step['n_left']:,}", _by_group(step, "left_"))
    if not 0 < len(steps) <= _MOST_STEPS:
        last = [first, *steps][-1]
        _chain(main, [(f"Analysed: n = {last['n_left']:,}", _by_group(last, "left_"))])
    frame.go_below([main], 3)
    return "Flow of participants, from those with data to those analysed."


def draw_procedure(frame: Frame, scene: Scene, view: View) -> str:
    """Each paper's Figure 1, with the validation around it."""
    summary, settings = scene.summary, scene.summary["settings"]
    size = counted(summary["n_subjects"], "subject"), counted(summary["n_features"], scene.noun)
    _box(frame, " \N{MULTIPLICATION SIGN} ".join(size))
    corrected = ["site"] * (len(summary["sites"]) > 1 and settings["site_correction"] != "none")
    removed = ", ".join(corrected + summary["covariates"])
    preparation = "Prepare the features", f"Effects removed: {removed}" if removed else ""
    rounds = counted(summary["n_rounds"], "round")
    how = {
        "kfs": f"{rounds}: train ELMs, keep the best, prune its inputs and hidden nodes",
        "sfs": f"{rounds}: rank by F-score, then add features while an ELM improves",
    }
    screening = f"Screen by {method_title(summary['method'])}", how.get(summary["method"], rounds)
    held_out, everyone = halves = frame.columns([1, 1])
    folds = capitalised(validation_name(summary)), "The next three steps see only training people"
    model = "Fit the model", model_name(summary) + ", on all features" * bool(summary["blend"])
    test = "Predict the held-out people", f"Gives {metric_name(summary)}"
    _chain(held_out, [folds, preparation, screening, model, test])
    steps = [("All people", ""), preparation, screening]
    steps += [("Rank by weight", f"{summary['n_screened']:,} kept")]
    if counts := summary["findings"]:
        tests = f"Test against {counts['n_permutations']:,} permutations"
        steps.append((tests, counted(summary["n_selected"], "key feature")))
    _chain(everyone, steps)
    frame.go_below(halves, 3)
    return (
        "Steps of the analysis. At the left, performance is measured on people whom no fitted step "
        "has seen. At the right, features are ranked and tested in everyone. ELM: extreme learning "
        "machine."
    )
