"""What to make of the differences in a participants' table, and what to do about them."""

from elmscreen.data.balance import IMBALANCE
from elmscreen.data.cohort import Cohort
from elmscreen.data.tables import Table, rows_of
from elmscreen.problems import Problem, listing

_ALPHA = 0.05


def imbalance_advice(cohort: Cohort, participants: Table) -> list[Problem]:
    """A warning for what chance hardly explains, and notes for the rest. ``items`` are columns."""
    clear, doubtful, corrected = (dict[str, str]() for _ in range(3))
    for row in rows_of(participants):
        name, p = row["characteristic"], row["p_value"]
        if row["imbalanced"] and not row["level"]:
            kind = clear if p is not None and p <= _ALPHA else doubtful
            if name in (*cohort.covariates, cohort.columns.get("site_column", "site")):
                kind = corrected
            kind[name] = f"{name} ({abs(row['smd']):.2f})"
    option, remedy = "match", "Match on such a column, or make it a covariate."
    if cohort.continuous or (clear.keys() | doubtful.keys()) <= {*cohort.matched_on}:
        option, remedy = "covariates", "Make such a column a covariate."
    reached = f"The standardised difference is {IMBALANCE} or more in"
    advice = []
    if clear:
        cause = (
            f"{reached} {listing(clear.values())}, and chance hardly explains it. A model can"
            " learn that in place of the label."
        )
        advice.append(Problem(cause, remedy, None, "warning", option, items=tuple(clear)))
    if doubtful:
        cause = (
            f"{reached} {listing(doubtful.values())}. In a cohort of this size chance alone can do"
            " that, but it may still colour a result."
        )
        advice.append(Problem(cause, remedy, None, "note", option, items=tuple(doubtful)))
    if corrected:
        cause = f"Uneven, but runs correct for it by default: {listing(corrected.values())}."
        advice.append(Problem(cause, severity="note"))
    return advice
