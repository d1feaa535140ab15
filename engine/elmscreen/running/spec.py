"""What a user asks for in a run: checking it against a cohort, and turning it into a plan."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from pydantic import TypeAdapter, ValidationError

from elmscreen.compute.devices import resolve_device
from elmscreen.data.limits import Limited
from elmscreen.evaluation.design import Design
from elmscreen.methods.costs import Costs
from elmscreen.methods.kfs.device import local_gpu
from elmscreen.methods.registry import METHODS
from elmscreen.methods.settings import MethodSettings
from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading.vocabulary import find_name
from elmscreen.running.result import PREDICTION

if TYPE_CHECKING:
    from elmscreen.data.cohort import Cohort
    from elmscreen.running.plan import ScreeningPlan


MOST_SEED = 2**31 - 1
MOST_CLASSES = 50
FEWEST_PEOPLE = 4
FEWEST_SCORED_PEOPLE = 10
MOST_ROUNDS_IN_ALL = 1_000_000
MOST_ACTIVATIONS = 200_000_000


def method_title(method: str) -> str:
    return "Prediction" if method == PREDICTION else METHODS[method].title


@dataclass(frozen=True)
class RunSpec:
    """With the cohort, all that a result depends on. ``settings`` is complete."""

    method: str
    preset: str
    seed: int
    settings: dict[str, Any]

    @property
    def method_settings(self) -> MethodSettings:
        return _laid_over(METHODS[self.method].presets[self.preset], self.settings)

    @property
    def design(self) -> Design:
        return _laid_over(METHODS[self.method].design, self.settings)

    def plan(self, cohort: Cohort) -> ScreeningPlan:
        """Loads numba, which the site can do without."""
        from elmscreen.evaluation.study import Study
        from elmscreen.running.plan import ScreeningPlan

        if problems := cohort.obstacles():
            raise InputError(*problems)
        method, settings = METHODS[self.method], self.method_settings
        study = Study(cohort, self.design, self.seed)
        costs = method.costs(
            len(study.subjects), len(cohort.features), cohort.tangent_regions, settings, self.design
        )
        units = method.units(study, settings, self.preset, costs)
        return ScreeningPlan(cohort, self.method, units)

    def costs(self, description: Mapping[str, Any]) -> Costs[Any]:
        return METHODS[self.method].costs(
            description["n_subjects"],
            description["n_features"],
            description["tangent_regions"],
            self.method_settings,
            self.design,
        )

    def can_reuse(self, key: str, earlier: RunSpec) -> bool:
        """Whether a unit of an earlier run of the same cohort would come out the same here."""
        if replace(earlier, settings=self.settings) != self:
            return False
        if key.startswith("permuted/") and int(key.rpartition("/")[2]) > self.design.n_permuted:
            return False
        unaffected = ["n_permutations", *["n_feature_permutations"] * (key != "findings")]
        return all(
            name in unaffected or METHODS[self.method].outlasts(key, name, value)
            for name, value in self.settings.items()
            if earlier.settings[name] != value
        )


def _check_choice(name: str, value: str, choices: Mapping[str, object]) -> None:
    if value not in choices:
        cause = f"There is no {name} {value!r}."
        raise InputError(Problem(cause, f"Choose from: {listing(choices)}.", option=name))


def specify_run(
    description: Mapping[str, Any],
    method: str = "kfs",
    preset: str = "default",
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
    has_gpu: Callable[[], bool] = local_gpu,
) -> RunSpec:
    """Complete and check a request. ``description`` comes from `Cohort.describe`."""
    _check_choice("method", method, METHODS)
    _check_choice("preset", preset, METHODS[method].presets)
    if not 0 <= seed <= MOST_SEED:
        fix = f"Give a whole number from 0 to {MOST_SEED:,}."
        raise InputError(Problem(f"The seed is {seed}.", fix, option="seed"))
    settings, design = METHODS[method].presets[preset], METHODS[method].design
    overrides = overrides or {}
    known = asdict(settings) | asdict(design)
    if unknown := [name for name in overrides if name not in known]:
        fix = f"The settings are: {', '.join(known)}."
        raise InputError(Problem(f"There is no setting {listing(unknown)}.", fix))
    settings, design = _laid_over(settings, overrides), _laid_over(design, overrides)
    if problems := class_problems(description, design.n_folds if design.split == "folds" else 2):
        raise InputError(*problems)
    design = _fitted_to(description, design)
    spec = RunSpec(method, preset, seed, asdict(settings) | asdict(design))
    if problems := _size(costs := spec.costs(description)):
        raise InputError(*problems)
    spec.settings["device"] = resolve_device(design.device, has_gpu, suits_gpu=costs.suits_gpu)
    return spec


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _laid_over[T: Limited](base: T, overrides: Mapping[str, Any]) -> T:
    values = asdict(base)
    for item in fields(base):
        value = overrides.get(item.name, values[item.name])
        if item.name == "reference_group" and isinstance(value, int | float):
            value = str(value)
        # The command line and JSON spell "none" alike for nothing and for a choice of that name.
        elif value is None and "'none'" in str(item.type):
            value = "none"
        values[item.name] = value
    try:
        checked: T = _adapter(cast(type, type(base))).validate_python(values)
        return checked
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


def _fitted_to(description: Mapping[str, Any], design: Design) -> Design:
    """With the reference group as the labels spell it, and a fold a site."""
    n_sites, classes = description["n_labelled_sites"], description["classes"]
    group = design.reference_group
    problems = []
    for name, value in (("split", "sites"), ("site_correction", "combat")):
        if getattr(design, name) == value and n_sites < 2:
            cause = f"{name} is {value}, but the cohort has no two sites."
            problems.append(Problem(cause, "Name its site column.", option=name))
    if design.split == "sites" and n_sites > 1:
        if confined := [label for label, n in description["class_sites"].items() if n < 2]:
            cause = (
                f"Only one site has group {listing(confined)}: without it, none could be learnt."
            )
            problems.append(Problem(cause, "Split into folds instead.", option="split"))
        design = replace(design, n_folds=n_sites, n_repeats=1)
    if group is not None and not description["covariates"]:
        cause = "reference_group is set, but the cohort has no covariates to estimate."
        problems.append(Problem(cause, "Choose the covariates.", option="reference_group"))
    elif group is not None and (group := find_name(group, classes)) is None:
        cause = f"The reference group {design.reference_group} is not among the groups."
        fix = f"Choose from: {listing(classes)}." if classes else "A score has no groups."
        problems.append(Problem(cause, fix, option="reference_group"))
    if problems:
        raise InputError(*problems)
    return replace(design, reference_group=group)


def class_problems(description: Mapping[str, Any], n_folds: int = 2) -> list[Problem]:
    """What about the labels, sites and covariates stands in the way of a run."""
    # A cohort that was read before 0.3.0 has none listed; `RunSpec.plan` finds them.
    obstacles = description.get("obstacles", [])
    return _too_few(description, n_folds) + list(map(Problem.from_json, obstacles))


def _too_few(description: Mapping[str, Any], n_folds: int) -> list[Problem]:
    if description["continuous"]:
        needed = max(n_folds, FEWEST_SCORED_PEOPLE)
        if description["n_labelled_people"] >= needed and description["n_values"] > 1:
            return []
        cause = f"Predicting a score needs at least {needed} people with one, and differing scores."
        return [Problem(cause, "Choose another label, or set the target.", option="label_column")]
    people: dict[str, int] = description["class_people"]
    if not 2 <= len(people) <= MOST_CLASSES:
        held = f"{counted(len(people), 'group')} ({listing(people)})" if people else "no labels"
        fix = f"A run needs 2 to {MOST_CLASSES} groups. Name the label table and its column."
        choices = tuple(description["table_columns"])
        return [Problem(f"The cohort has {held}.", fix, option="label_column", choices=choices)]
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


def _size(costs: Costs[Any]) -> list[Problem]:
    problems, settings = [], costs.settings
    rounds = costs.n_screenings * settings.most_rounds + costs.design.n_permuted
    if rounds > MOST_ROUNDS_IN_ALL:
        cause = f"The run would take {rounds:,} rounds; the limit is {MOST_ROUNDS_IN_ALL:,}."
        fix = "Lower n_rounds, n_folds, n_repeats or n_permutations."
        problems.append(Problem(cause, fix, option="n_rounds"))
    if (cells := costs.n_subjects * settings.elm.n_hidden) > MOST_ACTIVATIONS:
        cause = f"Subjects x hidden nodes is {cells:,}; the limit is {MOST_ACTIVATIONS:,}."
        problems.append(Problem(cause, "Lower n_hidden.", option="n_hidden"))
    return problems


def check_memory(needed: int, available: float, who: str) -> None:
    if needed > available:
        need, has = needed / 2**30, available / 2**30
        cause = f"The run needs about {need:.1f} GB of memory, and {who} has {has:.1f} GB."
        raise InputError(Problem(cause, "Use fewer hidden nodes or features, or a larger machine."))
