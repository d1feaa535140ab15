"""What can be said before the screening ends: the blend's figure, and the tested findings."""

from typing import Any

import numpy as np

from elmscreen.compute.units import Results
from elmscreen.evaluation import held_out, verdict
from elmscreen.inference.results import Findings
from elmscreen.methods.units import MethodUnits
from elmscreen.problems import counted, listing
from elmscreen.running.fitting import BlendScores, blend_keys

_NAMED = 3


def first_answer(units: MethodUnits[Any, Any], results: Results) -> list[str]:
    """None until its units are done. It gives no verdict: that must wait for the confounds."""
    study, keys, sentences = units.study, blend_keys(units), []
    if not all(key in results for key in (*keys, "findings")):
        return []
    if keys:
        scores = study.gather([BlendScores.from_arrays(results[key]).scores for key in keys])
        cohort = held_out.summary_of(study.cohort, study.classes)
        figures = held_out.figures_of(study, scores)
        sentences += verdict.headline(figures, cohort, verdict.HELD_OUT)["details"]
    findings = Findings.from_arrays(results["findings"])
    strongest = np.argsort(-np.abs(findings.features.statistic), kind="stable")
    names = [study.cohort.features[n] for n in strongest[findings.confirmed()[strongest]]]
    if not names:
        return [*sentences, "No feature is significant after family-wise correction."]
    confirmed = f"A family-wise test confirms {counted(len(names), 'feature')}"
    return [*sentences, f"{confirmed}: {listing(names, _NAMED)}."]
