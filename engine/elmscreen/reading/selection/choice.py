"""Rules, then matching: the same steps for a cohort that is read and for the browser's counts."""

from collections.abc import Sequence
from dataclasses import replace

from elmscreen.data.cohort import Cohort
from elmscreen.reading.selection.inclusion import included
from elmscreen.reading.selection.matching import matched, whole_sets


def chosen(cohort: Cohort, where: Sequence[str], match: Sequence[str]) -> Cohort:
    """``cohort`` needs no features, if it has its quality columns."""
    cohort = included(cohort, where)
    if not match:
        return whole_sets(cohort)
    return matched(replace(cohort, matched_sets=None), match)
