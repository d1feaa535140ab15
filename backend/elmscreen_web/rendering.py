"""The Jinja environment, and where the static files are."""

from datetime import UTC, datetime
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from elmscreen.problems import counted
from elmscreen.result import rows_of

STATIC = Path(str(files("elmscreen_frontend") / "static"))
_NO_VALUE = "\N{EN DASH}"


def plotly_js() -> Path:
    """Found without importing plotly, which is slow."""
    spec = find_spec("plotly")
    return Path(str(spec and spec.origin)).parent / "package_data" / "plotly.min.js"


def _percent(value: float | None, digits: int = 1) -> str:
    return _NO_VALUE if value is None else f"{value:.{digits}%}"


def _points(value: float, digits: int = 1) -> str:
    return f"{100 * value:+z.{digits}f}".replace("-", "\N{MINUS SIGN}")


_environment = Environment(
    loader=PackageLoader("elmscreen_frontend"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_environment.filters |= {
    "percent": _percent,
    "points": _points,
    "number": lambda value: f"{value:,.0f}",
    "counted": counted,
    "rows": rows_of,
    "iso_time": lambda seconds: datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds"),
}


def render(template: str, **context: Any) -> str:
    return _environment.get_template(template).render(context)
