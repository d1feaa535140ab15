"""Input files, wherever they lie: on disk, in folders or in archives.

No archive is ever unpacked under its members' names, so no member's path can lead anywhere.
"""

import gzip
import io
import os
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading import limits
from elmscreen.reading.log import ProblemLog

# Both patterns are also run in the browser, which does not upload such files.
LITTER = r"(^|/)(\.[^/.][^/]*|__MACOSX|~\$[^/]*|Thumbs\.db|desktop\.ini)(/|$)"
NOT_DATA = (
    r"(^|/)(readme|licen[cs]e|changes|changelog)[^/]*$|/surf/[lr]h\.|/(scripts|touch)/"
    r"|\.(md|rst|json|ya?ml|toml|log|pdf|docx?|html?|png|jpe?g|svg|gif|tiff?|py|m|r|sh|ipynb|bak"
    r"|mg[hz]|gii|annot|label|ctab|lta|xfm|m3z|dcm|tck|mif|nii\.gz)$"
    r"|(?<!\.pconn)(?<!\.ptseries)\.nii$"
)
_NOT_DATA = re.compile(NOT_DATA, re.IGNORECASE)
_LITTER = re.compile(LITTER, re.IGNORECASE)
_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz)$", re.IGNORECASE)
_SUFFIX = re.compile(r"(\.(pconn|ptseries))?\.(1d|[a-z][a-z0-9]{0,4})$", re.IGNORECASE)
_CHUNK = 2**22
_FETCH = "If the folder is a DataLad or git-annex copy, fetch its contents (datalad get)."


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    """The path as the user knows it, with forward slashes."""
    size: int
    open: Callable[[], IO[bytes]]
    upload: int = 0
    """Files that were sent together share a number, and later ones have a higher one."""

    @classmethod
    def of_path(cls, path: Path, name: str) -> "Source":
        # A broken link has no size; the error comes when it is read, with the others.
        return cls(name, path.stat().st_size if path.exists() else 0, lambda: _open(path))

    def read(self) -> bytes:
        limits.check(self.size, limits.MOST_FILE_BYTES, "the size of one file", self.name)
        with self.open() as file:
            return file.read()

    @cached_property
    def base(self) -> str:
        return self.name.rpartition("/")[2]

    @cached_property
    def folders(self) -> list[str]:
        return self.name.split("/")[:-1]

    @cached_property
    def stem(self) -> str:
        return _SUFFIX.sub("", self.base)

    @cached_property
    def suffix(self) -> str:
        return self.base[len(self.stem) :].lower()


def _open(path: Path) -> IO[bytes]:
    if not path.is_file():
        raise InputError(Problem("This is a link to a file that is not here.", _FETCH))
    return path.open("rb")


def refuse_pointer(data: bytes) -> None:
    if len(data) < 1000 and re.search(rb"annex/objects/|git-lfs\.github\.com/spec", data):
        raise InputError(Problem("This is a pointer to the data, not the data.", _FETCH))


def sources_at(path: Path) -> Iterator[Source]:
    """A file, or all the files under a folder, named from the folder's own name down."""
    if not path.exists():
        raise InputError(Problem("There is no such file or folder.", "Check the path.", str(path)))
    top = path.resolve() if path.name in ("", "..") else path
    if not top.is_dir():
        yield Source.of_path(top, top.name)
        return
    seen = set()
    for folder, subfolders, names in os.walk(top, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not _LITTER.search(name))
        prefix = (top.name.lstrip(".") / Path(folder).relative_to(top)).as_posix()
        for name in names:
            yield Source.of_path(Path(folder, name), f"{prefix}/{name}")


def clean_name(name: str) -> str:
    parts = re.sub(r"[\x00-\x1f\ud800-\udfff]", "?", name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"


class Unpacker:
    """Replaces archives by their members, within the limits. Members live as long as ``stack``."""

    def __init__(self, log: ProblemLog, stack: ExitStack) -> None:
        self._findings, self._stack = log, stack
        self._files: list[Source] = []
        self._ignored: list[str] = []
        self._n_bytes = self._n_files = 0

    def unpack(self, sources: Iterable[Source]) -> list[Source]:
        for source in sources:
            self._add(source, depth=0)
        if ignored := self._ignored:
            cause = f"Ignored as not data: {counted(len(ignored), 'file')} ({listing(ignored, 3)})."
            self._findings.note(cause, ignored[:1000])
        return self._files

    def _wanted(self, name: str) -> bool:
        if _LITTER.search(name):
            return False
        if _NOT_DATA.search(name):
            self._ignored.append(name)
            limits.check(len(self._ignored), 10 * limits.MOST_FILES, "the number of other files")
            return False
        return True

    def _add(self, source: Source, depth: int) -> None:
        if not self._wanted(source.name):
            return
        self._n_files += 1
        self._n_bytes += source.size
        limits.check(self._n_files, limits.MOST_FILES, "the number of files")
        limits.check(self._n_bytes, limits.MOST_UNPACKED_BYTES, "the unpacked size", source.name)
        readers = {".zip": self._zip, ".gz": self._gzip}
        members = self._tar if _TAR.search(source.name) else readers.get(source.suffix)
        if members is None:
            self._files.append(source)
            return
        limits.check(depth + 1, limits.MOST_ARCHIVE_DEPTH, "the nesting of archives", source.name)
        with self._findings.reading(source.name):
            for member in members(source):
                self._add(replace(member, upload=source.upload), depth + 1)

    def _zip(self, source: Source) -> Iterator[Source]:
        file = source.open()
        if isinstance(file, zipfile.ZipExtFile):  # Seeking in it would unpack it again and again.
            with file:
                file = self._spool(file, source.name).open()
        archive = self._stack.enter_context(zipfile.ZipFile(self._stack.enter_context(file)))
        for info in archive.infolist():
            if info.flag_bits & 1:
                raise InputError(Problem("The archive has a password.", "Pack it without one."))
            if not info.is_dir():
                # zipfile stops at the declared size, so checking that is enough.
                name = f"{source.name}/{clean_name(info.filename)}"
                yield Source(name, info.file_size, partial(archive.open, info))

    def _tar(self, source: Source) -> Iterator[Source]:
        with source.open() as file, tarfile.open(fileobj=file, mode="r|*") as archive:
            for info in archive:
                name = f"{source.name}/{clean_name(info.name)}"
                unpacked = info.offset_data + info.size
                limits.check(unpacked, limits.MOST_UNPACKED_BYTES, "the unpacked size", source.name)
                if info.isdir() or not self._wanted(name):
                    continue
                limits.check(info.size, limits.MOST_FILE_BYTES, "the size of one file", name)
                if info.isfile() and (member := archive.extractfile(info)):
                    yield self._spool(member, name)
                else:
                    self._findings.skippable(Problem("This is a link, not a file.", _FETCH, name))

    def _gzip(self, source: Source) -> Iterator[Source]:
        with source.open() as file, gzip.open(file) as member:
            yield self._spool(member, source.name[: -len(".gz")])

    @cached_property
    def _scratch(self) -> IO[bytes]:
        return self._stack.enter_context(tempfile.TemporaryFile())

    def _spool(self, member: IO[bytes] | io.BufferedIOBase, name: str) -> Source:
        """Copy a member that can be read only once to the end of one scratch file."""
        scratch = self._scratch
        start, size = scratch.seek(0, os.SEEK_END), 0
        while chunk := member.read(_CHUNK):
            size += scratch.write(chunk)
            limits.check(size, limits.MOST_FILE_BYTES, "the unpacked size of one file", name)

        def open_copy() -> IO[bytes]:
            scratch.seek(start)
            return io.BytesIO(scratch.read(size))

        return Source(name, size, open_copy)
