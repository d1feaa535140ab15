"""A run's settings, in a researcher's words."""

from elmscreen.evaluation.summary import Summary
from elmscreen.running.words import title, value_words

_OF_THE_DATA = (
    *("atlas", "connectivity", "fisher_z", "measures", "label_column", "groups", "positive"),
    *("covariates", "where", "match", "repeats", "variant", "variable", "triangle"),
)
"""The cohort options that shape an analysis, and name neither a subject nor a file of labels."""


def settings_in_words(summary: Summary) -> dict[str, str]:
    """A prediction has none."""
    if "settings" not in summary:
        return {}
    options = summary["provenance"]["cohort_options"]
    values = {"method": summary["method"], "preset": summary["preset"], "seed": summary["seed"]}
    values |= {name: options[name] for name in _OF_THE_DATA if name in options}
    return {title(n): value_words(n, value) for n, value in (values | summary["settings"]).items()}
