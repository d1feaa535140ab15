"""What is wrong with a user's input, said so that they can mend it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Problem:
    """One finding. An ``error`` blocks; a ``warning`` or a ``note`` does not."""

    cause: str
    fix: str = ""
    file: str | None = None
    severity: Literal["error", "warning", "note"] = "error"
    option: str | None = None
    """The cohort option or run setting that answers it, if there is one."""
    choices: tuple[str, ...] = ()
    items: tuple[str, ...] = ()
    """Every subject, file or column concerned, where the cause names only the first few."""

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        tuples: dict[str, Any] = {name: tuple(values[name]) for name in ("choices", "items")}
        return cls(**values | tuples)

    def __str__(self) -> str:
        return f"{self.file + ': ' if self.file else ''}{self.cause} {self.fix}".strip()


class InputError(ValueError):
    """Files, options or settings that cannot be used. Holds every problem found."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(str(p) for p in self.problems if p.severity == "error")

    @property
    def answerable(self) -> bool:
        """Whether options alone can lift every error."""
        return all(p.option for p in self.problems if p.severity == "error")


def listing(items: Iterable[object], most: int = 8) -> str:
    """A list for a message, cut short with a count of the rest."""
    texts = [text if len(text := str(item)) <= 80 else text[:77] + "..." for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
