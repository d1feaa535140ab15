"""How much input is accepted. docs/inputs.md states these numbers."""

from collections.abc import Iterable

from elmscreen.problems import InputError, Problem, listing

GB = 2**30
MOST_UPLOAD_BYTES = 4 * GB
MOST_UNPACKED_BYTES = 8 * GB
MOST_FILE_BYTES = 2 * GB
MOST_FILES = 100_000
MOST_ARCHIVE_DEPTH = 3
MOST_FEATURES = 1_000_000
MOST_VALUES = 250_000_000
MOST_COVARIATE_LEVELS = 100
MOST_NAME_CHARACTERS = 300


class LimitError(InputError):
    """Reading stops at once, and going on without the file is not offered."""


def check(amount: int, limit: int, what: str, file: str | None = None) -> None:
    if amount > limit:
        shown = f"{limit / GB:g} GB" if limit % GB == 0 else f"{limit:,}"
        cause = f"Too large: {what} is over the limit of {shown}."
        raise LimitError(Problem(cause, "Leave out what the analysis does not need.", file))


def check_shape(n_subjects: int, n_features: int, file: str | None = None) -> None:
    check(n_features, MOST_FEATURES, f"the number of features ({n_features:,})", file)
    what = f"subjects x features ({n_subjects:,} x {n_features:,})"
    check(n_subjects * n_features, MOST_VALUES, what, file)


def check_regions(n_regions: int, file: str | None = None) -> None:
    check_shape(1, n_regions * (n_regions - 1) // 2, file)


def check_names(names: Iterable[str], what: str) -> None:
    """Arrays of text give every entry the room of the longest."""
    if len(longest := max(names, key=len, default="")) > MOST_NAME_CHARACTERS:
        cause = (
            f"Too long: {what} has {len(longest):,} characters, over the limit of"
            f" {MOST_NAME_CHARACTERS} ({listing([longest])})."
        )
        raise LimitError(Problem(cause, "Shorten it, or look for a missing separator."))
