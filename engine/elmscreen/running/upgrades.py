"""Stored settings and results of earlier versions, in today's shape. All else knows only that.

Each step adds what is lacking, so it can be applied twice. A release that adds a setting, or
changes a result's shape, extends these and calls them from a migration.
"""

from dataclasses import asdict
from typing import Any

from elmscreen.data.tables import Table
from elmscreen.evaluation.summary import Methods, Summary
from elmscreen.methods.kfs.sentences import KFS_ELM
from elmscreen.methods.registry import METHODS
from elmscreen.methods.sfs.sentences import FORWARD_SELECTION
from elmscreen.problems import counted
from elmscreen.prose import Prose
from elmscreen.running import methods_text
from elmscreen.running.references import TANGENT
from elmscreen.running.result import PREDICTION


def upgraded_settings(method: str, preset: str, settings: dict[str, Any]) -> dict[str, Any]:
    """For resuming or copying a run: a setting that it did not know takes its default."""
    if method == PREDICTION:
        return settings
    defaults = asdict(METHODS[method].presets[preset]) | asdict(METHODS[method].design)
    return {name: settings.get(name, default) for name, default in defaults.items()}


def upgraded_summary(summary: Summary) -> Summary:
    """Its figures stay as they were. What it did not do is null."""
    summary["verdict"].setdefault("beyond_confounds", None)
    if summary["method"] != PREDICTION and "methods" not in summary:
        summary["settings"] |= {"model": "screened"}
        summary["stability"]["halves"] = None
        summary |= {"n_screened": summary["n_selected"], "findings": None, "blend": None}
        summary["methods"] = _methods_before_0_3(summary)
    return summary


def upgraded_features(table: Table) -> Table:
    """Before 0.3.0, ``selected`` meant no more than ``screened``."""
    return table | {"screened": table.get("screened", table["selected"])}


def _methods_before_0_3(summary: Summary) -> Methods:
    """Those runs recorded less of what they did, so this says less."""
    prose, method = Prose(), summary["method"]
    methods_text.describe_data(prose, summary)
    connectivity = summary["provenance"]["cohort_options"].get("connectivity", "pearson")
    if connectivity == "tangent":
        prose.say(f"Connectivity was mapped to the tangent space ({prose.cite(TANGENT)}).")
    elif summary["kind"] == "timeseries":
        name = "partial" if connectivity == "partial" else "Pearson"
        prose.say(f"Connectivity was the {name} correlation between the regions' time series.")
    methods_text.describe_corrections(prose, summary, [])
    prose.say(
        f"Features were screened by {METHODS[method].title} "
        f"({prose.cite(KFS_ELM if method == 'kfs' else FORWARD_SELECTION)}) in "
        f"{counted(summary['n_rounds'], 'round')}, which kept {summary['n_selected']:,}. The final "
        "model was a network with random hidden nodes on those."
    )
    methods_text.describe_validation(prose, summary)
    if not summary["n_permutations"]:
        prose.say("The ranking of the features was not tested for significance.")
    return {"text": prose.text, "references": prose.references}
