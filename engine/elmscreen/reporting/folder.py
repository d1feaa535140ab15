"""Writing a result into a folder. Only an earlier result is ever overwritten."""

from pathlib import Path

from elmscreen.problems import InputError, Problem, listing
from elmscreen.reporting.exports import FILE_NAMES, all_files
from elmscreen.reporting.report import standalone_report
from elmscreen.running.checkpoint import UNITS_FOLDER, drop_units
from elmscreen.running.result import Result


def prepare_folder(folder: Path) -> list[Path]:
    """Make it, and return the files in it that a result would replace."""
    existing = [path for name in FILE_NAMES if (path := folder / name).exists()]
    # A run that was killed while it saved has left its units, and perhaps no summary.
    if existing and not any((folder / name).exists() for name in ("summary.json", UNITS_FOLDER)):
        cause = f"It holds {listing(path.name for path in existing)}, which a run would replace."
        raise InputError(Problem(cause, "Choose another folder.", str(folder)))
    folder.mkdir(parents=True, exist_ok=True)
    return existing


def write_folder(result: Result, folder: Path, title: str, *, subjects: bool) -> None:
    files = all_files(result)
    files["report.html"] = standalone_report(title, result, subjects=subjects)
    for path in prepare_folder(folder):
        if path.name not in files:  # Such as an earlier result's table of sites.
            path.unlink()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    drop_units(folder)
