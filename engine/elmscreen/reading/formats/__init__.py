"""One module for each tool or file type. A module here that defines ``FORMAT`` is in use."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from elmscreen.reading.formats.interface import Format
from elmscreen.reading.sources import Junk


@cache
def all_formats() -> list[Format]:
    """In the order in which they are asked."""
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    formats = [module.FORMAT for module in modules if hasattr(module, "FORMAT")]
    return sorted(formats, key=lambda format: format.order)


@cache
def junk() -> Junk:
    """What the known tools write that is never data."""
    formats = all_formats()
    return Junk(
        (name for format in formats for name in format.junk_names),
        (folder for format in formats for folder in format.junk_folders),
        (name for format in formats for name in format.wanted_names),
    )
