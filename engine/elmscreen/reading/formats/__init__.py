"""One module for each tool or file type. A module here that defines ``FORMAT`` is in use."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from elmscreen.reading.formats.interface import Format


@cache
def all_formats() -> list[Format]:
    """In the order in which they are asked."""
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    formats = [module.FORMAT for module in modules if hasattr(module, "FORMAT")]
    return sorted(formats, key=lambda format: format.order)
