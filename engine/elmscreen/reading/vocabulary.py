"""The names that people give to columns and groups."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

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
    "level": r"units?|hemi(sphere)?|side|node|network|measure|region|type",
    "age": r"age(atscan|years|inyears|yrs)?",
    "sex": r"sex|gender",
    "motion": r"(func)?(mean)?(fd|framewisedisplacement)(mean|jenkinson|power)?|(head|mean)?motion",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}

_CONTROLS = re.compile(
    r"(healthy|normal)?controls?|ctrl?|ctl|con|hcs?|cn|nc|tdc?|healthy|normal|unaffected"
    r"|typicallydeveloping|cognitivelynormal"
)
_PATIENTS = re.compile(r"patients?|pat|cases?|diseased?|affected")
_DIAGNOSES = re.compile(
    r"group|ad|mci|asd|autism|adhd|mdd|depress\w+|scz|sz|schz|schizo\w*|bd|bipolar|pd|ocd|ptsd|ms"
    r"|tle|epilepsy|stroke"
)
_YES, _NO = re.compile(r"pos(itive)?|yes|true"), re.compile(r"neg(ative)?|no|false")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_FILLERS = frozenset(["is", "was", "a", "group", "subject", "participant", "status", "flag", "yn"])

VISIT_WORDS = dict.fromkeys(["pre", "before", "baseline", "bl", "test"], 0) | dict.fromkeys(
    ["post", "after", "followup", "fu", "retest"], 1
)
"""Names of sessions whose order is plain: 0 comes before 1."""


def folded(name: str) -> str:
    """Without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def same_word(text: str) -> str:
    """A key that ignores case, full-width letters and a closing period."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


@lru_cache(maxsize=20_000)  # Each subject's file has the same header.
def plays(name: str, *roles: str) -> bool:
    """Whether a column is plainly named for one of these roles."""
    key = folded(name)
    return any(_PATTERNS[role].fullmatch(key) for role in roles)


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name that the user means: as typed, else in another case, else with other spacing."""
    names = list(names)
    for key in (str, str.casefold, folded):
        fitting = {name for name in names if key(name) == key(wanted)}
        if len(fitting) == 1:
            return fitting.pop()
    return None


def names_controls(word: str) -> bool:
    return bool(_CONTROLS.fullmatch(folded(word)))


def names_group(text: str) -> bool:
    """Whether a folder or a column is named for a group of subjects, as ``HC`` and ``AD_data``."""
    words = [text, *_WORD.findall(text)]
    return any(
        pattern.fullmatch(folded(word))
        for word in words
        for pattern in (_CONTROLS, _PATIENTS, _DIAGNOSES)
    )


def _yes_is_patient(column: str) -> bool | None:
    """False for a column such as ``isControl``, and None for one such as ``control_vs_AD``."""
    words = [word for word in map(str.casefold, _WORD.findall(column)) if word not in _FILLERS]
    if words and names_controls("".join(words).removeprefix("is")):
        return False
    if not any(map(names_controls, words)) or words[0] in ("not", "non", "case"):
        return True
    return None


def plain_positive(classes: Iterable[str], column: str = "") -> str | None:
    """The patients' label, where two labels leave no doubt. 1 and 2 do: either can be it."""
    labels = set(classes)
    if len(labels) != 2:
        return None

    def only(test: Callable[[str], object]) -> str | None:
        fitting = [label for label in labels if test(folded(label))]
        return fitting[0] if len(fitting) == 1 else None

    if patients := only(_PATIENTS.fullmatch) or only(lambda word: not names_controls(word)):
        return patients
    yes = only(_YES.fullmatch) or only(lambda word: not _NO.fullmatch(word))
    if labels in ({"0", "1"}, {"-1", "1"}):
        yes = "1"
    if yes is None or (is_patient := _yes_is_patient(column)) is None:
        return None
    return yes if is_patient else (labels - {yes}).pop()


def could_be_labels(cells: Sequence[str]) -> bool:
    return len(set(cells) - {""}) <= max(3, len(cells) // 3)
