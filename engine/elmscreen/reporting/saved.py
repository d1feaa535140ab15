"""Reading a result back from the folder that it was saved in, as far as a comparison needs it."""

import csv
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from elmscreen.data.tables import Table
from elmscreen.problems import InputError, Problem
from elmscreen.running.result import PREDICTION, Result
from elmscreen.running.upgrades import upgraded_summary

_NEEDED = ("features", "predictions")
_OPTIONAL = ("regions", "components", "networks", "pairs")
_KINDS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("rank", "component", "fold"), int),
    **dict.fromkeys(("statistic", "p_fwer"), float),
    "selected": lambda cell: cell == "true",
}
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@\t\r])")


def _text(cell: str) -> str:
    return _FORMULA_GUARD.sub("", cell)


def _table(path: Path) -> Table:
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    return {
        name: [_KINDS.get(name, _text)(row[column]) if row[column] else None for row in rows]
        for column, name in enumerate(header)
    }


def saved_result(folder: Path) -> Result:
    """Columns that no comparison reads stay text."""
    try:
        summary = upgraded_summary(json.loads((folder / "summary.json").read_bytes()))
        present = [name for name in _OPTIONAL if (folder / f"{name}.csv").exists()]
        names = [] if summary["method"] == PREDICTION else [*_NEEDED, *present]
        return Result(summary, {name: _table(folder / f"{name}.csv") for name in names})
    except OSError, ValueError, LookupError, TypeError, AttributeError, csv.Error:
        fix = "Give a folder that elmscreen run --out wrote, with its files unchanged."
        raise InputError(Problem("This holds no run's result.", fix, str(folder))) from None
