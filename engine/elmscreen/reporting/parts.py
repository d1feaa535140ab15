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
    "variations": "Variations",
    "reliability": "Reliability",
    "participants": "Participants",
    "paper": "The paper's tables",
    "manuscript": "Manuscript and files",
    FURTHER: "Go further",
}
OF_EVERY_FEATURE = (OVERVIEW, "findings", "variations", "manuscript")
"""The parts that take longer to make, the more features there are."""


def parts_of(summary: Summary) -> dict[str, str]:
    """With their titles. A prediction fits on one page."""
    if summary["method"] == PREDICTION:
        return {OVERVIEW: PARTS[OVERVIEW]}
    varies = "vary" in summary["provenance"]
    return {part: title for part, title in PARTS.items() if varies or part != "variations"}
