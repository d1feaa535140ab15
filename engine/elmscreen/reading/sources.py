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
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import IO

from elmscreen.problems import InputError, Problem
from elmscreen.reading import limits
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import FILE_OPTIONS

_LITTER = r"\.[^/.][^/]*|__MACOSX|~\$[^/]*|Thumbs\.db|desktop\.ini"
_JUNK_NAMES = (
    r"(readme|licen[cs]e|changes|changelog|citation).*",
    r".*\.(md|rst|json|ya?ml|toml|log|pdf|docx?|html?|png|jpe?g|svg|gif|tiff?|py|m|r|sh|ipynb|bak"
    r"|bib|tex|js|css|rms|x5|hdf5|h5|matc|trk|bval|bvec|mg[hz]|gii|annot|label|ctab|lta|xfm|m3z|dcm"
    r"|hdr|img|(tck|mif|fib|nii)\.gz|tck|mif)",
    r".*(?<!\.pconn)(?<!\.ptseries)\.nii",
)
_JUNK_FOLDERS = ("scripts", "touch")
_IS_LITTER = re.compile(rf"(^|/)({_LITTER})(/|$)", re.IGNORECASE)
_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz)$", re.IGNORECASE)
_SUFFIX = re.compile(r"1d|[a-z][a-z0-9]{0,4}|edgelist|sas7bdat", re.IGNORECASE)
_CHUNK = 2**22
_FETCH = "If the folder is a DataLad or git-annex copy, fetch its contents (datalad get)."


class Junk:
    """Which paths are no data. The patterns are those that Python and JavaScript read alike."""

    def __init__(
        self, names: Iterable[str], folders: Iterable[str], wanted_names: Iterable[str]
    ) -> None:
        wanted = "|".join(wanted_names) or "/"
        self._names = rf"(?!(?:{wanted})$)(?:{'|'.join([*_JUNK_NAMES, *names])})$"
        self._folders = rf"/(?:{'|'.join([*_JUNK_FOLDERS, *folders])})/"
        self._is_junk_name = re.compile(self._names, re.IGNORECASE).match
        self._is_junk_folder = lru_cache(100)(re.compile(self._folders, re.IGNORECASE).search)

    @property
    def pattern(self) -> str:
        """All in one, with the litter of operating systems, for the browser."""
        return rf"{_IS_LITTER.pattern}|{self._folders}|(^|/)(?=[^/]*$){self._names}"

    def __contains__(self, path: str) -> bool:
        folder, slash, name = path.rpartition("/")
        return bool(self._is_junk_name(name) or self._is_junk_folder(folder + slash))


@dataclass(eq=False, slots=True)
class Source:
    name: str
    """The path as the user knows it, with forward slashes."""
    size: int
    open: Callable[[], IO[bytes]]
    upload: int = 0
    """Files that were sent together share a number, and later ones have a higher one."""
    folders: list[str] = field(init=False)
    base: str = field(init=False)
    stem: str = field(init=False)
    suffix: str = field(init=False)

    def __post_init__(self) -> None:
        *self.folders, self.base = self.name.split("/")
        stem, dot, ending = self.base.rpartition(".")
        if stem.lower().endswith((".pconn", ".ptseries")):
            stem = stem.rpartition(".")[0]
        self.stem = stem if dot and _SUFFIX.fullmatch(ending) else self.base
        self.suffix = self.base[len(self.stem) :].lower()

    @classmethod
    def of_path(cls, path: str | Path, name: str) -> Source:
        try:
            size = os.stat(path).st_size  # noqa: PTH116  A Path for each file would double the time.
        except OSError:  # A broken link. The error comes when it is read, with the others.
            size = 0
        return cls(name, size, partial(_open, path))

    def read(self) -> bytes:
        limits.check(self.size, limits.MOST_FILE_BYTES, "the size of one file", self.name)
        with self.open() as file:
            return file.read()


def _open(path: str | Path) -> IO[bytes]:
    if not Path(path).is_file():
        raise InputError(Problem("This is a link to a file that is not here.", _FETCH))
    return Path(path).open("rb")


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
        subfolders[:] = sorted(name for name in subfolders if not _IS_LITTER.search(name))
        prefix = (top.name.lstrip(".") / Path(folder).relative_to(top)).as_posix()
        for name in names:
            yield Source.of_path(f"{folder}{os.sep}{name}", f"{prefix}/{name}")


def clean_name(name: str) -> str:
    parts = re.sub(r"[\x00-\x1f\ud800-\udfff]", "?", name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"


class Unpacker:
    """Replaces archives by their members, within the limits. Members live as long as ``stack``."""

    def __init__(self, junk: Junk, log: ProblemLog, stack: ExitStack) -> None:
        self._junk, self._log, self._stack = junk, log, stack
        self._files: list[Source] = []
        self._n_bytes = self._n_files = self._n_junk = 0
        named = filter(None, (getattr(log.options, option) for option in FILE_OPTIONS))
        self._named = {name.rpartition("/")[2] for name in named}

    def unpack(self, sources: Iterable[Source]) -> list[Source]:
        self._files = []
        for source in sources:
            self._add(source, depth=0)
        return self._files

    def _wanted(self, name: str) -> bool:
        """A file that an option names is wanted, whatever its type."""
        base = name.rpartition("/")[2]
        if _IS_LITTER.search(name):
            return False
        if name in self._junk and self._named.isdisjoint((base, f"{base}.gz")):
            self._n_junk += 1
            limits.check(self._n_junk, 10 * limits.MOST_FILES, "the number of other files")
            self._log.pass_over([name])
            return False
        return True

    def _add(self, source: Source, depth: int) -> None:
        if not self._wanted(source.name):
            return
        self._n_files += 1
        self._n_bytes += source.size
        limits.check(self._n_files, limits.MOST_FILES, "the number of files")
        limits.check(self._n_bytes, limits.MOST_UNPACKED_BYTES, "the unpacked size", source.name)
        if source.suffix not in (".zip", ".gz", ".tar", ".tgz", ".bz2", ".xz"):
            members = None
        elif _TAR.search(source.base):
            members = self._tar
        else:
            members = {".zip": self._zip, ".gz": self._gzip}.get(source.suffix)
        if members is None:
            self._files.append(source)
            return
        limits.check(depth + 1, limits.MOST_ARCHIVE_DEPTH, "the nesting of archives", source.name)
        with self._log.reading(source.name):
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
                    self._log.skippable(Problem("This is a link, not a file.", _FETCH, name))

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
