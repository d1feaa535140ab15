"""Settings that know the range of their values."""

from dataclasses import dataclass, field, fields

from elmscreen.problems import InputError, Problem


def bounded[T](default: T, low: float, high: float) -> T:
    """A field of a `Limited`. None is always allowed."""
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True, kw_only=True)
class Limited:
    def __post_init__(self) -> None:
        ranges = {item.name: item.metadata["range"] for item in fields(self) if item.metadata}
        problems = [
            Problem(f"{name} is {value}.", f"Give a value from {low:,} to {high:,}.", option=name)
            for name, (low, high) in ranges.items()
            if (value := getattr(self, name)) is not None and not low <= value <= high
        ]
        if problems:
            raise InputError(*problems)
