"""Feature screening with extreme learning machines, for neuroimaging cohorts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from elmscreen.analysis import compare, run
    from elmscreen.data.flow import flow_table
    from elmscreen.data.participants import participants_table
    from elmscreen.data.synthetic import example_cohort
    from elmscreen.evaluation.predictive_values import predictive_values
    from elmscreen.learners.elm.classifier import ELMClassifier
    from elmscreen.methods.kfs.estimator import KFSELM
    from elmscreen.methods.sfs.estimator import FScoreSFS
    from elmscreen.prediction.model import load_model
    from elmscreen.problems import InputError
    from elmscreen.reading.read import join_cohorts, read_cohort
    from elmscreen.reporting.prediction import predict

__all__ = [
    "KFSELM",
    "ELMClassifier",
    "FScoreSFS",
    "InputError",
    "compare",
    "example_cohort",
    "flow_table",
    "join_cohorts",
    "load_model",
    "participants_table",
    "predict",
    "predictive_values",
    "read_cohort",
    "run",
]
__version__ = "0.4.0"

# Each name loads on first use: scikit-learn and numba take a second to import.
_HOMES = {
    "ELMClassifier": "elmscreen.learners.elm.classifier",
    "FScoreSFS": "elmscreen.methods.sfs.estimator",
    "InputError": "elmscreen.problems",
    "KFSELM": "elmscreen.methods.kfs.estimator",
    "compare": "elmscreen.analysis",
    "example_cohort": "elmscreen.data.synthetic",
    "flow_table": "elmscreen.data.flow",
    "participants_table": "elmscreen.data.participants",
    "join_cohorts": "elmscreen.reading.read",
    "load_model": "elmscreen.prediction.model",
    "predict": "elmscreen.reporting.prediction",
    "predictive_values": "elmscreen.evaluation.predictive_values",
    "read_cohort": "elmscreen.reading.read",
    "run": "elmscreen.analysis",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'elmscreen' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
