"""From bytes to text."""

import chardet

from elmscreen.problems import InputError, Problem
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.sources import refuse_pointer

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# Each further candidate makes some short Western tables come out wrong.
_WINDOWS = ("windows-1252", "windows-1251", "gb18030")


def decode(name: str, data: bytes, log: ProblemLog) -> str:
    refuse_pointer(data)
    given = log.options.encoding
    candidates = [*_UNICODE, given] if given else [*_UNICODE, *_WINDOWS]
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=candidates)[
        "encoding"
    ]
    if encoding is None or "\0" in (text := data.decode(encoding)):
        fix = "Save it as CSV or TSV in UTF-8, as Excel, .npy or .mat, or go on without it."
        raise InputError(Problem("This is not text in a known encoding, nor a known format.", fix))
    if not encoding.lower().startswith(_UNICODE):
        fix = "If its words look garbled, name the encoding."
        log.add(Problem(f"Read as {encoding}.", fix, name, "note", "encoding"))
    return text
