"""What a user asks for in a run: checking it against a cohort, and turning it into a plan."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from elmscreen.devices import resolve_device
from elmscreen.kfs.settings import PRESETS, KfsRunSettings
from elmscreen.problems import InputError, Problem, counted, listing

if TYPE_CHECKING:
    from elmscreen.cohort import Cohort
    from elmscreen.plan import Plan

METHODS = ("kfs",)
MOST_SEED = 2**31 - 1
MOST_CLASSES = 50
FEWEST_PEOPLE = 4
MOST_ROUNDS_IN_ALL = 100_000
MOST_ACTIVATIONS = 200_000_000

_SETTINGS = TypeAdapter(KfsRunSettings)


@dataclass(frozen=True)
class RunSpec:
    """With the cohort, all that a result depends on. ``settings`` is complete."""

    method: str
    preset: str
    seed: int
    settings: dict[str, Any]

    def plan(self, cohort: "Cohort") -> "Plan":
        from elmscreen.kfs.plan import KfsPlan  # Loads numba, which the site does not need.

        return KfsPlan(cohort, KfsRunSettings(**self.settings), self.seed, self.preset)


def specify_run(
    description: Mapping[str, Any],
    method: str = "kfs",
    preset: str = "default",
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
) -> RunSpec:
    """Complete and check a request. ``description`` comes from `Cohort.describe`."""
    for name, value, choices in (("method", method, METHODS), ("preset", preset, tuple(PRESETS))):
        if value not in choices:
            cause = f"This version has no {name} {value!r}."
            raise InputError(Problem(cause, f"Choose from: {listing(choices)}.", option=name))
    if not 0 <= seed <= MOST_SEED:
        fix = f"Give a whole number from 0 to {MOST_SEED:,}."
        raise InputError(Problem(f"The seed is {seed}.", fix, option="seed"))
    settings = _settings(preset, overrides or {})
    if problems := class_problems(description, settings.n_folds) + _size(description, settings):
        raise InputError(*problems)
    device = resolve_device(settings.device)
    return RunSpec(method, preset, seed, asdict(settings) | {"device": device})


def _settings(preset: str, overrides: Mapping[str, Any]) -> KfsRunSettings:
    values = asdict(KfsRunSettings(**asdict(PRESETS[preset])))
    if unknown := [name for name in overrides if name not in values]:
        fix = f"The settings are: {', '.join(values)}."
        raise InputError(Problem(f"There is no setting {listing(unknown)}.", fix))
    try:
        return _SETTINGS.validate_python(values | dict(overrides))
    except ValidationError as invalid:
        problems = []
        for error in invalid.errors():
            if isinstance(raised := error.get("ctx", {}).get("error"), InputError):
                problems += raised.problems
            else:
                name = str(error["loc"][0])
                cause = f"{name} is {listing([repr(error['input'])])}."
                problems.append(Problem(cause, f"{error['msg']}.", option=name))
        raise InputError(*problems) from None


def class_problems(description: Mapping[str, Any], n_folds: int = 2) -> list[Problem]:
    """What about the labels stands in the way of a run."""
    people: dict[str, int] = description["class_people"]
    if not 2 <= len(people) <= MOST_CLASSES:
        found = f"{counted(len(people), 'group')} ({listing(people)})" if people else "no labels"
        fix = f"A run needs 2 to {MOST_CLASSES} groups. Name the label table and its column."
        choices = tuple(description["table_columns"])
        return [Problem(f"The cohort has {found}.", fix, option="label_column", choices=choices)]
    problems = []
    needed = max(n_folds, FEWEST_PEOPLE)
    if small := [f"{label} ({n})" for label, n in people.items() if n < needed]:
        cause = (
            f"Each group needs at least {needed} people, and these have fewer: {listing(small)}."
        )
        fewer_folds = min(people.values()) >= FEWEST_PEOPLE
        fix = "Lower n_folds, or choose" if fewer_folds else "Choose"
        problems.append(Problem(cause, f"{fix} the groups to compare.", option="groups"))
    if len(people) == 2 and description["positive"] is None:
        cause = f"The labels {' and '.join(people)} do not say which group is the patients."
        fix = "Name the positive class."
        problems.append(Problem(cause, fix, option="positive", choices=tuple(people)))
    return problems


def _size(description: Mapping[str, Any], settings: KfsRunSettings) -> list[Problem]:
    problems = []
    n_screenings = settings.n_folds * settings.n_repeats + 1
    if (rounds := n_screenings * (settings.n_rounds or settings.max_rounds)) > MOST_ROUNDS_IN_ALL:
        cause = f"The run would take {rounds:,} rounds; the limit is {MOST_ROUNDS_IN_ALL:,}."
        problems.append(Problem(cause, "Lower n_rounds, n_folds or n_repeats.", option="n_rounds"))
    if (cells := description["n_subjects"] * settings.n_hidden) > MOST_ACTIVATIONS:
        cause = f"Subjects x hidden nodes is {cells:,}; the limit is {MOST_ACTIVATIONS:,}."
        problems.append(Problem(cause, "Lower n_hidden.", option="n_hidden"))
    return problems
