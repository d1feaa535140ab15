"""From a run's finished units to its result."""

from dataclasses import asdict
from typing import Any, cast

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import Results
from elmscreen.data.cohort import Cohort
from elmscreen.data.flow import flow_table
from elmscreen.data.participants import participants_table
from elmscreen.data.tables import as_table
from elmscreen.evaluation import features, held_out, stability
from elmscreen.evaluation.findings import finding_counts, finding_tables
from elmscreen.evaluation.scored import Scored
from elmscreen.evaluation.significance import p_value
from elmscreen.evaluation.summary import Stability, Summary
from elmscreen.evaluation.verdict import verdict
from elmscreen.inference.results import Findings
from elmscreen.methods.units import MethodUnits
from elmscreen.running import provenance
from elmscreen.running.fitting import FinalModel, FoldScores
from elmscreen.running.for_whom import beside_headline, saved_model
from elmscreen.running.halves import HalfRanks, half_keys
from elmscreen.running.methods_text import methods_text
from elmscreen.running.result import Result


def reduce_units(
    cohort: Cohort,
    method: str,
    units: MethodUnits[Any, Any],
    results: Results,
    null: Array,
    complete: bool,
) -> Result:
    """``null`` holds the held-out figures on permuted labels."""
    study, numbers = units.study, units.samples.fold_numbers
    selection, of_method = units.selection(results, 0), units.reduce(results)
    folds = [FoldScores.from_arrays(results[f"fold/{s}"]) for s in numbers]
    model = FinalModel.from_arrays(results["model"])
    findings = Findings.from_arrays(results["findings"])
    scores = study.gather([fold.headline for fold in folds])
    calibrated = [fold.probabilities for fold in folds if fold.probabilities is not None]
    probabilities = study.gather(calibrated) if calibrated else None
    others = study.gather_each([fold.others for fold in folds])
    by_fold = np.array([units.selection(results, s).selected for s in numbers])
    frequency = by_fold.mean(axis=0)

    tables = {
        "features": as_table(
            features.feature_table(study, selection, findings, frequency, model.effects)
        ),
        "flow": flow_table(cohort),
        "participants": participants_table(cohort),
        **finding_tables(study, findings),
        **held_out.score_tables(study, scores, probabilities, of_method.rivals),
    }
    if study.cohort.feature_regions is not None:
        tables["regions"] = as_table(features.region_table(study.cohort, selection, findings))
    n_screened, n_key = int(selection.selected.sum()), sum(tables["features"]["selected"])
    agreement: Stability = {"folds": stability.nogueira(by_fold), "rounds": None, "halves": None}
    if len(selection.masks) >= stability.FEWEST_ROUNDS:
        rng = stream(study.seed, Purpose.STABILITY)
        tables["convergence"] = stability.convergence(selection.masks, n_screened, rng)
        agreement["rounds"] = stability.reliability(tables["convergence"])
    if ranks := [HalfRanks.from_arrays(results[key]).ranks for key in half_keys(study)]:
        agreement["halves"] = stability.halves_agreement(ranks, n_key)

    figures, counts = held_out.figures_of(study, scores), finding_counts(study, findings, tables)
    summary = held_out.summary_of(study.cohort, study.classes)
    if null.size:
        figures["p_value"] = p_value(null, figures[summary["metric"]])
        tables["permutations"] = {summary["metric"]: null.tolist()}
    summary |= {
        "method": method,
        "preset": units.preset,
        "seed": study.seed,
        "complete": complete,
        "n_unlabelled": study.n_unlabelled,
        "held_out": figures,
        "blend": model.shares,
        "n_screened": n_screened,
        "n_selected": n_key,
        "n_significant": counts["n_fwer"],
        "findings": counts,
        "n_rounds": len(selection.masks),
        "n_permutations": null.size,
        "stability": agreement,
        "settings": asdict(units.settings) | asdict(study.design),
        "provenance": provenance.describe(cohort),
    }
    summary.update(cast(Summary, held_out.compared(study, scores, others | of_method.rivals)))
    summary.update(cast(Summary, of_method.summary))
    scored = Scored.of(study, scores, probabilities)
    further, further_tables = beside_headline(units, results, folds, scored)
    summary.update(further)
    tables |= further_tables
    summary["verdict"] = verdict(summary, figures, counts)
    summary["methods"] = methods_text(summary, counts, units, results, model)
    tables |= {name: tables.get(name, {}) | table for name, table in of_method.tables.items()}
    npz = saved_model(units, results, model.npz, summary, tables["features"], scored)
    return Result(summary, tables, selection.masks, npz)
