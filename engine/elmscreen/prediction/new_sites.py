"""Which of a cohort's sites are adapted to, by whom, and what to say of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self, get_args

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen.data.subjects import codes
from elmscreen.evaluation.summary import Adapted
from elmscreen.prediction import adaptation
from elmscreen.prediction.adaptation import Target
from elmscreen.prediction.model import Model
from elmscreen.prediction.record import margins
from elmscreen.preprocessing.nuisance import UNSEEN
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.features.ids import id_key
from elmscreen.reading.vocabulary import names_controls

How = Literal["none", "unlabelled", "controls"]

_FEWEST = {"none": np.inf, "unlabelled": 10, "controls": 5}
"""People of a site, or its named controls."""

_warning = partial(Problem, severity="warning")


def _refuse(cause: str, fix: str, option: str = "adapt") -> InputError:
    return InputError(Problem(cause, fix, option=option))


def _named(cohort: Cohort, controls: Sequence[str]) -> Array:
    """The rows of these subjects or people. An id may be spelled as the label table has it."""
    named, unknown = np.zeros(len(cohort.subjects), bool), []
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for ids in (cohort.subjects, cohort.people or []):
        for row, name in enumerate(ids):
            exact.setdefault(name, []).append(row)
            loose.setdefault(id_key(name), []).append(row)
    for name in controls:
        if rows := exact.get(name) or loose.get(id_key(name)):
            named[rows] = True
        else:
            unknown.append(name)
    if unknown:
        cause = f"Of the named controls, the cohort lacks {listing(unknown)}."
        raise _refuse(cause, f"Its ids are like {listing(cohort.subjects, 3)}.", "controls")
    return named


def _control_class(model: Model, cohort: Cohort, named: Array, targets: Array) -> int:
    if not model.classes:
        raise _refuse("A model of a score has no controls.", "Adapt without labels.")
    if model.record is None or model.profile is None or not model.profile.is_known:
        cause = "The model holds no means of its groups: it is from before 0.3.0, or one was tiny."
        raise _refuse(cause, "Adapt without labels, or make the model anew.")
    fitting = [n for n, name in enumerate(model.classes) if names_controls(name)]
    if len(model.classes) == 2 and model.positive is not None:
        fitting = [1 - model.classes.index(model.positive)]
    labelled = named & ~np.isnan(targets)
    if len(fitting := fitting or np.unique(targets[labelled]).astype(int).tolist()) != 1:
        cause = f"It is open which of {listing(model.classes)} are the controls."
        raise _refuse(cause, "Label the named controls, all alike.", "controls")
    if others := [cohort.subjects[n] for n in np.flatnonzero(labelled & (targets != fitting[0]))]:
        cause = f"These are named as controls, but labelled otherwise: {listing(others)}."
        raise _refuse(cause, "Name only controls.", "controls")
    return fitting[0]


@dataclass(frozen=True)
class NewSites:
    model: Model
    how: How
    person: Array
    controls: Array
    """Which rows are the named controls'."""
    control_class: int
    adapted: dict[str, Array]
    """The rows of each site that is unknown to the model, and has the people to adapt by."""
    too_small: list[str]

    @classmethod
    def of(
        cls, model: Model, cohort: Cohort, how: str | None, controls: Sequence[str], targets: Array
    ) -> Self:
        """``targets`` only check that the named controls are controls."""
        how = how or ("controls" if controls else "none")
        if not (known := [option for option in get_args(How) if option == how]):
            ways = listing(get_args(How))
            raise _refuse(f"There is no way to adapt {how!r}.", f"Choose from: {ways}.")
        if (how == "controls") != bool(controls):
            cause = "Adapting from controls, and only that, takes named controls."
            raise _refuse(cause, "Name some, or adapt otherwise.", "controls")
        named, person = _named(cohort, controls), codes(cohort.people or cohort.subjects)
        label = _control_class(model, cohort, named, targets) if controls else -1
        sites = np.array(cohort.sites or [""] * person.size)
        adapted, too_small = {}, []
        for site in np.unique(sites[model.site_numbers(cohort) == UNSEEN]).tolist():
            rows = np.flatnonzero(sites == site)
            donors = rows[named[rows]] if controls else rows
            if np.unique(person[donors]).size >= _FEWEST[how]:
                adapted[site] = rows
            elif how != "none":
                too_small.append(site)
        return cls(model, known[0], person, named, label, adapted, too_small)

    @property
    def used_up(self) -> Array:
        """Every scan of the named controls. They cannot be validated."""
        return np.isin(self.person, self.person[self.controls])

    @property
    def summary(self) -> Adapted:
        n_controls = np.unique(self.person[self.controls]).size
        return {"how": self.how, "sites": list(self.adapted), "n_controls": n_controls}

    def _targets(self, way_to_controls: float = 0) -> list[Target]:
        model, targets = self.model, []
        for view, preprocessor in enumerate(model.predictor.preprocessors):
            mean, spread = preprocessor.offset, None
            if (profile := model.profile) is not None:
                spread = profile.pooled[view]
                if self.how == "controls":
                    mean = mean + way_to_controls * (profile.means[view, self.control_class] - mean)
                    spread = profile.spreads[view, self.control_class]
            targets.append(
                Target(mean, spread if model.record and model.record.harmonised else None)
            )
        return targets

    def _way_to_controls(self, centred: list[Array]) -> float:
        """How far from the training mean towards its controls' mean new controls belong.

        Not all the way: the model has learnt its own controls' noise, and so scores them too well.
        New ones belong where their scores lie as those of held-out controls did.
        """
        model, label = self.model, self.control_class
        ends = zip(self._targets(0), self._targets(1), strict=True)
        views = [np.array([start.mean, end.mean], np.float32) for start, end in ends]
        start, end = margins(model.scores_of(views), label)
        separation = model.record.separations[label] if model.record else 0
        wanted = separation * margins(model.scores_of(centred), label).std(ddof=1)
        return float(np.clip(wanted / (end - start), 0, 1)) if end > start else 0.0

    def _corrected(
        self, forms: list[Array], views: list[Array], rows: Array, targets: list[Target]
    ) -> list[Array]:
        correct: Callable[[Array, Array, Target, Array], Array]
        correct, by = adaptation.from_others, self.person[rows]
        if self.how == "controls":
            correct, by = adaptation.from_controls, self.controls[rows]
        each = zip(forms, views, targets, strict=True)
        return [
            correct(view[rows], np.isnan(form[rows]), target, by) for form, view, target in each
        ]

    def adapt(self, forms: list[Array], views: list[Array]) -> None:
        """Correct the ``views`` in place."""
        for rows in self.adapted.values():
            adapted = self._corrected(forms, views, rows, self._targets())
            if self.how == "controls":
                way = self._way_to_controls([view[self.controls[rows]] for view in adapted])
                adapted = self._corrected(forms, views, rows, self._targets(way))
            for view, corrected in zip(views, adapted, strict=True):
                view[rows] = corrected

    def cautions(self, cohort: Cohort) -> Iterator[Problem]:
        unseen = self.model.site_numbers(cohort) == UNSEEN
        if self.how == "none" and self.model.sites and unseen.any():
            cause = "The cohort names no site."
            if cohort.sites:
                names = sorted({cohort.sites[row] for row in np.flatnonzero(unseen)})
                cause = f"Sites that the model has not seen: {listing(names)}."
            yield _warning(cause, "No site effect is removed there, unless you adapt the model.")
        if self.how != "none" and not unseen.any():
            yield _warning("The model knows every site here.", "So nothing was adapted.")
        if self.too_small:
            who = "named controls" if self.how == "controls" else "people"
            cause = f"Not adapted to: {listing(site or 'the cohort' for site in self.too_small)}."
            yield _warning(cause, f"A site needs at least {_FEWEST[self.how]} {who}.")
