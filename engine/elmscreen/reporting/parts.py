"""The named parts of a result. Each has a template in ``result/parts``, and its own address."""

from elmscreen.evaluation.summary import Summary
from elmscreen.running.result import PREDICTION

OVERVIEW = "overview"
FURTHER = "further"
"""What a member can do next. It is no part of the result, so a report goes without it."""
PARTS = {
    OVERVIEW: "Overview",
    "findings": "Findings",
    "accuracy": "Accuracy",
    "reliability": "Reliability",
    "participants": "Participants",
    "paper": "The paper's tables",
    "manuscript": "Manuscript and files",
    FURTHER: "Go further",
}
OF_EVERY_FEATURE = (OVERVIEW, "findings", "manuscript")
"""The parts that take longer to make, the more features there are."""


def parts_of(summary: Summary) -> dict[str, str]:
    """With their titles. A prediction fits on one page."""
    return {OVERVIEW: PARTS[OVERVIEW]} if summary["method"] == PREDICTION else PARTS
