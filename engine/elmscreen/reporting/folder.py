"""Writing a result into a folder. Only an earlier result is ever overwritten."""

from pathlib import Path

from elmscreen.problems import InputError, Problem, listing
from elmscreen.reporting.archives import is_untouched
from elmscreen.reporting.exports import all_files, every_file_name
from elmscreen.reporting.publication import MANUSCRIPT, PRINTED_FILES, Publication
from elmscreen.reporting.report import standalone_report
from elmscreen.running.checkpoint import UNITS_FOLDER, drop_units
from elmscreen.running.result import Result


def prepare_folder(folder: Path, *, manuscript: bool = False) -> list[Path]:
    """Make it, and return the files in it that a result would replace."""
    draft = folder / MANUSCRIPT
    is_edited = draft.exists() and not is_untouched(draft)
    if is_edited and manuscript:
        fix = "Rename it, or choose another folder."
        raise InputError(Problem("It has been edited, and would be replaced.", fix, str(draft)))
    # An earlier result's figures must not stay beside a new result, but edited work must.
    names = (
        every_file_name() | PRINTED_FILES
        if manuscript or (draft.exists() and not is_edited)
        else every_file_name()
    )
    existing = [path for name in sorted(names) if (path := folder / name).exists()]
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
        if path.name not in files:  # Such as an earlier result's table of sites, or its figures.
            path.unlink()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    drop_units(folder)


def write_publication(publication: Publication, folder: Path, title: str) -> None:
    for path in prepare_folder(folder, manuscript=True):
        if path.relative_to(folder).as_posix() in PRINTED_FILES:
            path.unlink()
    (folder / "figures").mkdir(exist_ok=True)
    for name, content in publication.files(title):
        (folder / name).write_bytes(content)
