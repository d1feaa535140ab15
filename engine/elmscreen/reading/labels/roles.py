"""Which columns give the label, site, person and covariates, and what their cells mean."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fastnumbers import try_float

from elmscreen.data.cohort import TRAITS
from elmscreen.problems import Problem, counted, listing
from elmscreen.reading import limits
from elmscreen.reading.features import morphometry
from elmscreen.reading.features.file_names import FOLDER
from elmscreen.reading.labels.groups import find_label, group_names, parse_group
from elmscreen.reading.labels.phenotypes import Phenotypes
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.rules import named_columns
from elmscreen.reading.vocabulary import (
    could_be_labels,
    find_name,
    names_group,
    plain_positive,
    plays,
    same_word,
)

OFF = "none"
UNKNOWN_SITE = "unknown"
_MOST_CODES = 10
_MOST_COLUMNS, _MOST_CELLS = 300, 500_000


def one_spelling(cells: Sequence[str]) -> list[str]:
    """``Control`` and ``control`` are one value, spelled as most cells spell it."""
    spelling: dict[str, str] = {}
    for cell, _ in sorted(Counter(cells).items(), key=lambda item: (-item[1], item[0])):
        spelling.setdefault(same_word(cell), cell)
    return [spelling[same_word(cell)] for cell in cells]


@dataclass
class Roles:
    """The columns of the label table and those that came with the data, one cell a scan."""

    table: Phenotypes | None
    extras: dict[str, list[str]]
    log: ProblemLog
    used: dict[str, str] = field(default_factory=dict)
    features: Sequence[str] = ()
    """Columns that are features, unless an option names them."""

    @property
    def offered(self) -> list[str]:
        return list(dict.fromkeys([*self.names, *self.features]))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*(self.table.names if self.table else []), *self.extras]))

    def _cells(self, name: str, *, strict: bool = True) -> list[str]:
        if self.table and name in self.table.sheet.header:
            return one_spelling(self.table.column(name, self.log if strict else None))
        return one_spelling(self.extras[name])

    def _find(self, option: str, wanted: str) -> str | None:
        names = self.names + (self.table.sheet.header if self.table else [])
        name = find_name(wanted, names)
        if name is None and morphometry.is_head_size(wanted):
            alike = (n for n in names if morphometry.head_size(n) == morphometry.head_size(wanted))
            name = next(alike, None)
        if name is None:
            cause = f"There is no column {wanted}; there are {listing(self.offered, 20) or 'none'}."
            file = self.table.sheet.name if self.table else None
            self.log.ask(option, cause, "Choose one of those.", self.offered, file)
        return name

    def _use(self, option: str, name: str | None) -> list[str] | None:
        if name is None:
            return None
        self.used[option] = name
        return self._cells(name)

    def labels(self, *, required: bool) -> list[str] | None:
        """``required``: the user gave a label table, so not finding its labels is an error."""
        if wanted := self.log.options.label_column:
            off = wanted.casefold() == OFF
            return None if off else self._use("label_column", self._find("label_column", wanted))
        in_table = self.table.names if self.table else []
        plain = [
            name
            for name in self.names
            if plays(name, "label") and could_be_labels(self._cells(name, strict=False))
        ]
        candidates = [name for name in plain if name in in_table] or plain
        folders = set(self.extras.get(FOLDER, ()))
        if not candidates and not self.table and any(map(names_group, folders)):
            self.log.note("The folders' names are taken as the labels.")
            candidates = [FOLDER]
        if not candidates and required and len(in_table) == 1:
            taken = [*self.log.options.covariates, self.log.options.site_column or ""]
            candidates = [] if find_name(in_table[0], taken) else in_table
        if len(candidates) == 1:
            return self._use("label_column", candidates[0])
        file, fix = self.table.sheet.name if self.table else None, "Name the label column."
        if candidates:
            cause = f"Several columns could hold the labels: {listing(candidates)}."
            self.log.ask("label_column", cause, fix, self.offered, file)
        elif required:
            cause = f"No column is plainly the diagnosis: there are {listing(in_table, 20)}."
            fix = f"Name the label column, or {OFF} for subjects that are only to be predicted."
            self.log.ask("label_column", cause, fix, [*self.offered, OFF], file)
        return None

    def grouped(self, labels: list[str]) -> list[str | None]:
        """Labels after choosing and merging groups; None for a subject outside them."""
        options, classes = self.log.options, sorted(set(labels) - {""})
        if not options.groups:
            return list(labels)
        groups = [parse_group(text, classes) for text in options.groups]
        members = Counter(label for group in groups for label in group.members)
        causes = [f"{part} is not among the labels." for group in groups for part in group.unknown]
        causes += [f"{label} is in two groups." for label, n in members.items() if n > 1]
        for cause in causes:
            self.log.ask("groups", cause, f"The labels are {listing(classes)}.", classes)
        group_of = {"": ""} | group_names(options.groups, classes)
        return [group_of.get(label) for label in labels]

    def positive(self, labels: Sequence[str]) -> str | None:
        classes = sorted(set(labels) - {""})
        if not (wanted := self.log.options.positive):
            return plain_positive(classes, self.used.get("label_column", ""))
        renamed = group_names(self.log.options.groups, [wanted]).get(wanted, wanted)
        if (label := find_label(wanted, classes) or find_label(renamed, classes)) is None:
            cause = f"The positive class {wanted} is not among the labels ({listing(classes)})."
            self.log.ask("positive", cause, "Choose one of those.", classes)
        return label

    def sites(self) -> list[str] | None:
        wanted = self.log.options.site_column
        if wanted:
            name = None if wanted.casefold() == OFF else self._find("site_column", wanted)
        else:
            taken = (self.used.get("label_column"), *self.log.options.covariates)
            named = [name for name in self.names if plays(name, "site") and name not in taken]
            named.sort(key=lambda name: "scanner" in name.casefold())
            name = next((n for n in named if len(set(self._cells(n, strict=False))) > 1), None)
        cells = self._use("site_column", name)
        return None if cells is None else [cell or UNKNOWN_SITE for cell in cells]

    def people(self) -> list[str] | None:
        if wanted := self.log.options.person_column:
            off = wanted.casefold() == OFF
            return None if off else self._use("person_column", self._find("person_column", wanted))
        for name in self.names:
            if plays(name, "person") and name != self.used.get("label_column"):
                cells = list(filter(None, self._cells(name, strict=False)))
                # Two values are a yes or no, as in a column "patient".
                if 2 < len(set(cells)) < len(cells):
                    return self._use("person_column", name)
        return None

    def sessions(self) -> list[str] | None:
        name = next((name for name in self.names if plays(name, "session")), None)
        return None if name is None else self._cells(name, strict=False)

    def covariates(self) -> dict[str, list[Any]]:
        covariates = {}
        for wanted in self.log.options.covariates:
            if (name := self._find("covariates", wanted)) is None:
                continue
            covariates[name] = values = _typed(self._cells(name))
            texts = sorted({value for value in values if isinstance(value, str)})
            numbers = {value for value in values if isinstance(value, float)}
            if name == self.used.get("label_column"):
                cause, fix = f"{name} is both the label and a covariate.", "Drop the covariate."
            elif texts and len(numbers) > len(texts):
                cause = f"The covariate {name} holds numbers, but also {listing(texts)}."
                fix = "Correct those cells, or name them as codes for missing values."
            elif len(texts) > limits.MOST_COVARIATE_LEVELS:
                cause = f"The covariate {name} has {counted(len(texts), 'different text')}."
                fix = f"The limit is {limits.MOST_COVARIATE_LEVELS}."
            else:
                if texts:
                    covariates[name] = [cell or None for cell in self._cells(name)]
                continue
            self.log.add(Problem(cause, fix, option="covariates"))
        return covariates

    def phenotypes(self, n_scans: int) -> dict[str, list[Any]]:
        """The columns that have a role or are named in a rule, and the others up to a limit."""
        header = self.table.sheet.header if self.table else []
        wanted = named_columns(self.log.options.where, self.log.options.match)
        named = [name for text in wanted if (name := find_name(text, self.names + header))]
        roles = [*self.used.values(), *self.trait_columns().values()]
        room = min(_MOST_COLUMNS, _MOST_CELLS // max(n_scans, 1))
        names = [name for n, name in enumerate(self.names) if n < room or name in roles]
        return {
            name: _typed(self._cells(name, strict=name in named))
            for name in dict.fromkeys(filter(None, names + named))
        }

    def trait_columns(self) -> dict[str, str]:
        """The columns of the usual confounds, but for the one that is the label."""
        columns = {}
        for trait in TRAITS:
            fits = morphometry.is_head_size if trait == "head_size" else partial(_plays, trait)
            names = list(filter(fits, self.names))
            if names and self.used.get("label_column") not in names:
                columns[trait] = names[0]
        return columns

    def demographics(self) -> dict[str, list[Any]]:
        traits: dict[str, list[Any]] = {}
        for trait, name in self.trait_columns().items():
            cells = self._cells(name, strict=False)
            numbers = [value if isinstance(value, float) else None for value in _typed(cells)]
            traits[trait] = [cell or None for cell in cells] if trait == "sex" else numbers
        return traits

    def is_continuous(self, labels: Sequence[str]) -> bool:
        options, values = self.log.options, set(_typed(labels)) - {None}
        texts = sorted(value for value in values if isinstance(value, str))
        many = len(values) - len(texts) > _MOST_CODES and not options.groups
        if options.target == "groups" or not (many or options.target):
            return False
        name = self.used["label_column"]
        if texts:
            cause = f"{name} is taken as a score, but also holds {listing(texts)}."
            fix = "Correct those cells, name them as codes for missing values, or set the target."
            self.log.ask("missing_values", cause, fix)
            return False
        self.log.note(f"{name} is a score: runs predict its value, not a group.")
        return True


def _plays(role: str, name: str) -> bool:
    return plays(name, role)


def _typed(cells: Sequence[str]) -> list[float | str | None]:
    return [try_float(cell) if cell else None for cell in cells]
