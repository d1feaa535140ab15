"""Office files are zip archives. Ours carry one fixed date, so that their bytes do not vary."""

import io
import re
import zipfile
from pathlib import Path

_DATE = (2000, 1, 1, 0, 0, 0)
_PROPERTIES = "docProps/core.xml"
_TIME = re.compile(rb"\d{4}-\d\d-\d\dT[\d:]+Z")


def undated(content: bytes) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(packed, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            data = _TIME.sub(b"2000-01-01T00:00:00Z", data) if name == _PROPERTIES else data
            target.writestr(zipfile.ZipInfo(name, _DATE), data, zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


def is_untouched(path: Path) -> bool:
    """Whether it is as we wrote it. Word and LibreOffice date whatever they save."""
    try:
        with zipfile.ZipFile(path) as archive:
            return all(member.date_time == _DATE for member in archive.infolist())
    except zipfile.BadZipFile, OSError:
        return False
