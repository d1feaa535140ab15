"""The names that people give to columns and groups."""

import re
import unicodedata
from collections.abc import Iterable

_PEOPLE = "participant|subject|subj|sub|patient|person|individual|case"
_ROLES = {
    "id": rf"(({_PEOPLE}|sample|scan|scandir|file|image|study|mri?|fs|record|src(subject)?)"
    r"(id|ids|name|code|number|no|nr|key)|(participant|subject|subj|sub|sample|person)s?"
    r"|ids?|[prse]id|ptid|name|file|scan)",
    "person": rf"({_PEOPLE})(id|code|number|no|nr|key)?|[pr]id|ptid",
    "label": r"labels?|dx|dx(group|bl)|diag|diagnos[ie]s|diagnose|(research|diagnostic)?group"
    r"|class|target|y|condition|status|outcome|disease",
    "site": r"(site|scanner|cent(er|re))(id|name|code|number|no|serialnumber)?|institution",
    "session": r"(session|ses|visit|timepoint|wave)(id|code|number|no)?|viscode",
    "index": r"(unnamed\d*|index|row|rowid)?",
    "summary": r"(grand)?totals?|sum|means?|averages?|avg|median|sd|std|stdev|min|max|count",
    "age": r"age(atscan|years|inyears|yrs)?",
    "sex": r"sex|gender",
    "motion": r"(func)?(mean)?(fd|framewisedisplacement)(mean|jenkinson|power)?|(head|mean)?motion",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}

_CONTROLS = re.compile(
    r"(healthy|normal)?controls?|ctrl?|ctl|con|hc|cn|nc|tdc?|healthy|normal|unaffected|neg(ative)?"
    r"|no|false|typicallydeveloping|cognitivelynormal"
)
_PATIENTS = re.compile(r"patients?|pat|cases?|diseased?|affected|pos(itive)?|yes|true")


def folded(name: str) -> str:
    """Without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def same_word(text: str) -> str:
    """A key that ignores case, full-width letters and a closing period."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def plays(name: str, *roles: str) -> bool:
    """Whether a column is plainly named for one of these roles."""
    key = folded(name)
    return any(_PATTERNS[role].fullmatch(key) for role in roles)


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name that the user means: as typed, else in another case, else with other spacing."""
    names = list(names)
    for key in (str, str.casefold, folded):
        found = {name for name in names if key(name) == key(wanted)}
        if len(found) == 1:
            return found.pop()
    return None


def plain_positive(classes: Iterable[str]) -> str | None:
    """The patients' label, where two labels leave no doubt. 1 and 2 do: either can be it."""
    labels = set(classes)
    if len(labels) != 2:
        return None
    if labels in ({"0", "1"}, {"-1", "1"}):
        return "1"
    patients = {label for label in labels if _PATIENTS.fullmatch(folded(label))}
    others = {label for label in labels if not _CONTROLS.fullmatch(folded(label))}
    return next((found.pop() for found in (patients, others) if len(found) == 1), None)
