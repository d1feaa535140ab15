"""Held-out figures against the number of training people, and whether more of them would help."""

from collections.abc import Sequence
from typing import Any

from elmscreen.arrays import Array
from elmscreen.data.tables import Table, table_of
from elmscreen.evaluation.metrics import Z_95, placements, skill, standard_error
from elmscreen.evaluation.scored import Scored
from elmscreen.evaluation.summary import LearningCurve
from elmscreen.rounding import minus, up_to_one

_NEGLIGIBLE = 0.02
"""Of AUC or R^2, for twice the people."""


def learning_table(sizes: Sequence[int], fits: Sequence[Scored]) -> Table:
    """``fits`` are the same subjects, scored by models of ``sizes`` people."""
    rows = []
    for size, scored in zip(sizes, fits, strict=True):
        figures: dict[str, Any] = dict(scored.figures())
        metric, other = ("balanced_accuracy", "auc") if scored.classes else ("r2", "mae")
        low, high = figures["interval"]
        rows.append(
            {"n_people": size, metric: figures[metric], "low": low, "high": high}
            | {other: figures[other]}
        )
    return table_of(rows)


def _merits(scored: Scored) -> Array:
    """Each subject's part in the AUC, which shows a gain sooner than accuracy does; or in R^2."""
    if scored.classes:
        return placements(scored.scores, scored.subjects, scored.fold_of)
    return scored.subjects.correctness(scored.scores)


def trend(sizes: Sequence[int], half: Scored, whole: Scored) -> LearningCurve:
    """What the last doubling of the training people gave, paired over the same tested subjects."""
    subjects, ours = whole.subjects, _merits(whole)
    difference, chance = ours - _merits(half), 0.5 if whole.classes else 0
    # A person moves the AUC by their own placement, and as much again by the others' (DeLong).
    sides = 2 if whole.classes else 1
    gain, reach = skill(difference, subjects), Z_95 * sides * standard_error(difference, subjects)
    has_signal = skill(ours, subjects) - whole.z * sides * standard_error(ours, subjects) > chance
    low, high = (minus(f"{end:+z.2f}") for end in (gain - reach, gain + reach))
    evidence = (
        f"Going from {sizes[-2]:,} to {sizes[-1]:,} training people changed "
        f"{'the AUC' if whole.classes else 'R²'} by {minus(f'{gain:+z.2f}')} (95% interval {low} "
        f"to {high}), to {up_to_one(skill(ours, subjects))}."
    )
    curve: LearningCurve = {
        "trend": "open",
        "gain": {"value": gain, "interval": [gain - reach, gain + reach]},
        "words": "This cohort cannot tell whether more subjects would help.",
    }
    if has_signal and gain + reach < _NEGLIGIBLE:
        curve |= {"trend": "flat", "words": "More subjects like these would help little."}
    elif has_signal and gain - reach > 0:
        curve |= {"trend": "rising", "words": "More subjects would probably help."}
    return curve | {"words": f"{curve['words']} {evidence}"}
