"""Collects the problems of one reading, so that the user gets them all at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from difflib import get_close_matches

from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading.limits import LimitError
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.vocabulary import find_name

_MOST_SHOWN = 100
_NAMED = {
    "drop_columns": "column",
    "id_column": "column",
    "measures": "FreeSurfer measure",
    "session_order": "session",
    "sheet": "worksheet",
    "variable": "variable",
    "variant": "output",
}
"""What the options name that may be found in any one of several files."""
_SEVERITIES = ("error", "warning", "note")


class ProblemLog:
    def __init__(self, options: CohortOptions) -> None:
        self.options = options
        self._problems: list[Problem] = []
        self._offered: dict[str, dict[str, None]] = defaultdict(dict)
        self._heeded: set[str] = set()
        self.passed_over: list[str] = []

    def going_on_with(self, options: CohortOptions) -> ProblemLog:
        """A copy, for one of several cohorts from the same files."""
        log = deepcopy(self)
        log.options = options
        return log

    def pass_over(self, files: Iterable[str]) -> None:
        """All the files that are not needed share one note."""
        self.passed_over += files

    def offer(self, option: str, names: Iterable[str]) -> None:
        """Record what the files hold that an option could name."""
        if getattr(self.options, option):
            self._offered[option] |= dict.fromkeys(filter(None, names))

    def heed(self, option: str) -> None:
        """Record that an option has had its effect, however its value was spelled."""
        self._heeded.add(option)

    def ask_about_unknown_names(self) -> None:
        """An option that names nothing would otherwise be ignored in silence."""
        for option, noun in _NAMED.items():
            value, names = getattr(self.options, option) or [], list(self._offered[option])
            wanted = [value] if isinstance(value, str) else value
            unknown = [name for name in wanted if find_name(name, names) is None]
            if unknown and option not in self._heeded:
                near = get_close_matches(unknown[0], names[:10_000]) or names
                fix = f"The nearest are {listing(near)}." if near else f"Leave {option} unset."
                self.ask(option, f"There is no {noun} {listing(unknown)}.", fix, near[:100])

    def add(self, *problems: Problem) -> None:
        self._problems += problems

    def ask(
        self,
        option: str,
        cause: str,
        fix: str,
        choices: Iterable[str] = (),
        file: str | None = None,
    ) -> None:
        self.add(Problem(cause, fix, file, option=option, choices=tuple(choices)))

    def warn(
        self, cause: str, fix: str = "", items: Iterable[str] = (), option: str | None = None
    ) -> None:
        self.add(Problem(cause, fix, severity="warning", option=option, items=tuple(items)))

    def note(self, cause: str, items: Iterable[str] = ()) -> None:
        self.add(Problem(cause, severity="note", items=tuple(items)))

    def skippable(self, problem: Problem, option: str = "skip_unreadable") -> None:
        """Blocks until the user agrees to go on without, and is a warning from then on."""
        if getattr(self.options, option):
            self.add(replace(problem, severity="warning", fix="Left out, as you asked."))
        else:
            self.add(replace(problem, option=option))

    @contextmanager
    def reading(self, file: str, *, needed: bool = False) -> Iterator[None]:
        """Whatever goes wrong with one file is recorded, and the other files are still read.

        The user may go on without the file unless it is ``needed``.
        """
        record = self.add if needed else self.skippable
        try:
            yield
        except LimitError:
            raise
        except InputError as error:
            for problem in error.problems:
                named = replace(problem, file=problem.file or file)
                (self.add if problem.option else record)(named)
        except Exception as error:  # Parsers raise all kinds of error on damaged files.
            cause = f"The file cannot be read ({listing([str(error) or type(error).__name__])})."
            record(Problem(cause, "Save or export it again.", file))

    @property
    def blocked(self) -> bool:
        return any(problem.severity == "error" for problem in self._problems)

    def problems(self) -> list[Problem]:
        """Errors first. Files that share a problem are listed together."""
        files: dict[Problem, dict[str, None]] = {}
        problems = sorted(self._problems, key=lambda problem: _SEVERITIES.index(problem.severity))
        if passed := self.passed_over:
            cause = (
                f"Passed over as not needed: {counted(len(passed), 'file')}, such as {passed[0]}."
            )
            problems.append(Problem(cause, severity="note", items=tuple(passed[:1000])))
        for problem in problems:
            names = files.setdefault(replace(problem, file=None), {})
            if problem.file:
                names[problem.file] = None
        merged = [
            replace(
                problem,
                file=listing(names, 3) or None,
                items=problem.items or (tuple(names) if len(names) > 1 else ()),
            )
            for problem, names in files.items()
        ]
        if len(merged) > _MOST_SHOWN:
            rest = tuple(map(str, merged[_MOST_SHOWN:]))
            merged[_MOST_SHOWN:] = [Problem(f"{len(rest):,} more.", severity="warning", items=rest)]
        return merged
