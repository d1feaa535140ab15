"""The methods paragraph's sentences on matching."""

from elmscreen.data.cohort import Cohort
from elmscreen.prose import Prose


def describe_matching(prose: Prose, cohort: Cohort) -> None:
    """Says nothing of a cohort that was not matched."""
    if cohort.matched_sets is None:
        return
    calipers = {name: f"to within {width:g}" for name, width in cohort.calipers.items()}
    columns = ", ".join(f"{name} ({calipers.get(name, 'exactly')})" for name in cohort.matched_on)
    within = " within sites" * (len(set(cohort.sites or [])) > 1)
    optimal = ", by optimal assignment" * bool(calipers)
    prose.say(
        f"Groups were matched one to one{within} on {columns}{optimal}, without the imaging "
        "features. Sets were dropped where that brought the standardised differences under 0.1, "
        f"and {len(set(cohort.matched_sets)):,} were analysed."
    )
    adjusted = ", adjusted for the matched numbers" * bool(calipers)
    prose.say(
        "A matched set stayed in one fold, labels were permuted within sets, and features were "
        f"tested on the differences within sets{adjusted}."
    )
