"""Collects the problems of one reading, so that the user gets them all at once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.limits import LimitError
from elmscreen.reading.options import CohortOptions

_MOST_SHOWN = 100
_SEVERITIES = ("error", "warning", "note")


class Findings:
    def __init__(self, options: CohortOptions) -> None:
        self.options = options
        self._found: list[Problem] = []

    def add(self, *problems: Problem) -> None:
        self._found += problems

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
        return any(problem.severity == "error" for problem in self._found)

    def problems(self) -> list[Problem]:
        """Errors first. Files that share a problem are listed together."""
        files: dict[Problem, dict[str, None]] = {}
        for problem in sorted(self._found, key=lambda found: _SEVERITIES.index(found.severity)):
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
