"""How much input is accepted. docs/inputs.md states these numbers."""

from elmscreen.problems import InputError, Problem

GB = 2**30
MOST_UPLOAD_BYTES = 4 * GB
MOST_UNPACKED_BYTES = 8 * GB
MOST_FILE_BYTES = 2 * GB
MOST_FILES = 100_000
MOST_ARCHIVE_DEPTH = 3
MOST_FEATURES = 1_000_000
MOST_VALUES = 250_000_000
MOST_COVARIATE_LEVELS = 100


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
