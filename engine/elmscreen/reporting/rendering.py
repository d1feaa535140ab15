"""The Jinja environment, and where the static files are."""

from datetime import UTC, datetime
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from elmscreen.data.atlases.names import network_name
from elmscreen.data.tables import rows_of
from elmscreen.evaluation.verdict import BASELINE_TITLES, predicts
from elmscreen.methods.registry import METHODS
from elmscreen.problems import counted
from elmscreen.reporting.figures.accuracy import MODELS
from elmscreen.reporting.setting_fields import rules_on, setting_fields
from elmscreen.reporting.variations import in_sentences
from elmscreen.reporting.wording import METRICS, group_name
from elmscreen.rounding import figure, minus, p_text, percent, up_to_one
from elmscreen.running import words
from elmscreen.running.spec import method_title

STATIC = Path(str(files("elmscreen_frontend") / "static"))
IMPORT_MAP = '{"imports": {"elmscreen/": "/static/"}}'
"""Scripts that the report shares with the site import each other by these names."""
_NO_VALUE = "\N{EN DASH}"


def package_file(package: str, name: str) -> Path:
    """Found without importing the package, which can be slow."""
    spec = find_spec(package)
    return Path(str(spec and spec.origin)).parent / name


def plotly_js() -> Path:
    return package_file("plotly", "package_data/plotly.min.js")


def _percent(value: float | None, digits: int = 1) -> str:
    return _NO_VALUE if value is None else percent(value, digits)


def _figure(value: float | None, metric: str, digits: int = 1) -> str:
    return _NO_VALUE if value is None else figure(value, metric, digits)


def _points(value: float, metric: str, digits: int = 1) -> str:
    """A difference: in points of accuracy, or in R^2."""
    text = f"{value:+z.{digits + 1}f}" if metric == "r2" else f"{100 * value:+z.{digits}f}"
    return minus(text)


def _decimal(value: float | None, form: str | None = None) -> str:
    if value is None:
        return _NO_VALUE
    return up_to_one(value) if form is None else minus(f"{value:z{form}}")


_environment = Environment(
    loader=PackageLoader("elmscreen_frontend"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_environment.globals |= {"BASELINES": BASELINE_TITLES, "METRICS": METRICS, "MODELS": MODELS}
_environment.globals |= {"METHODS": METHODS, "IMPORT_MAP": IMPORT_MAP}
_environment.globals |= {"setting_fields": setting_fields, "variation_sentences": in_sentences}
_environment.tests["prefixed"] = str.startswith
_environment.tests["predicting"] = predicts
_environment.filters |= {
    "percent": _percent,
    "points": _points,
    "figure": _figure,
    "decimal": _decimal,
    "p_value": p_text,
    "method_title": method_title,
    "setting_title": words.title,
    "setting_about": words.about,
    "rules_on": rules_on,
    "titled": words.titled,
    "setting_value": words.value_words,
    "number": lambda value: f"{value:,.0f}",
    "counted": counted,
    "group_name": group_name,
    "network_name": network_name,
    "rows": rows_of,
    "iso_time": lambda seconds: datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds"),
}


def render(template: str, **context: Any) -> str:
    return _environment.get_template(template).render(context)
