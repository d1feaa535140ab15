"""From a run's finished units to its result."""

from dataclasses import asdict
from typing import Any, cast

import numpy as np

from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import Results
from elmscreen.data.cohort import Cohort
from elmscreen.data.tables import as_table
from elmscreen.evaluation import features, held_out, significance, stability
from elmscreen.evaluation.summary import Summary
from elmscreen.evaluation.verdict import verdict
from elmscreen.methods.units import MethodUnits
from elmscreen.running import provenance
from elmscreen.running.fitting import FinalModel, FoldScores
from elmscreen.running.methods_text import methods_text
from elmscreen.running.permutations import Null
from elmscreen.running.result import Result


def reduce_units(
    cohort: Cohort,
    method: str,
    units: MethodUnits[Any, Any],
    results: Results,
    null: Null | None,
    complete: bool,
) -> Result:
    study, numbers = units.study, units.samples.fold_numbers
    selection, of_method = units.selection(results, 0), units.reduce(results)
    folds = [FoldScores.from_arrays(results[f"fold/{s}"]) for s in numbers]
    model = FinalModel.from_arrays(results["model"])
    scores = study.gather([fold.headline for fold in folds])
    others = of_method.rivals | study.gather_each([fold.others for fold in folds])
    by_fold = np.array([units.selection(results, s).selected for s in numbers])
    figures = held_out.figures_of(study, scores)

    summary = held_out.summary_of(study.cohort, study.classes)
    summary |= {
        "method": method,
        "preset": units.preset,
        "seed": study.seed,
        "complete": complete,
        "n_unlabelled": study.n_unlabelled,
        "held_out": figures,
        "n_selected": int(selection.selected.sum()),
        "n_rounds": len(selection.masks),
        "n_permutations": len(null.figures) if null else 0,
        "stability": {"folds": stability.nogueira(by_fold), "rounds": None},
        "settings": asdict(units.settings) | asdict(study.design),
        "provenance": provenance.describe(cohort),
    }
    summary.update(cast(Summary, held_out.compared(study, scores, others)))
    summary.update(cast(Summary, of_method.summary))
    tables = {
        "features": as_table(
            features.feature_table(study, selection, by_fold.mean(axis=0), model.effects)
        ),
        **held_out.score_tables(study, scores, of_method.rivals),
    }
    if study.cohort.feature_regions is not None:
        tables["regions"] = as_table(features.region_table(study.cohort, selection))
    if len(selection.masks) >= stability.FEWEST_ROUNDS:
        rng = stream(study.seed, Purpose.STABILITY)
        tables["convergence"] = stability.convergence(selection.masks, summary["n_selected"], rng)
        summary["stability"]["rounds"] = stability.reliability(tables["convergence"])
    if null:
        p_values = significance.feature_p_values(selection.evidence, null.digests)
        figures["p_value"] = significance.p_value(null.figures, figures[summary["metric"]])
        summary["n_significant"] = sum(p <= significance.LEVEL for p in p_values["p_fwer"])
        tables["features"] |= p_values
        tables["permutations"] = {summary["metric"]: null.figures.tolist()}
        if "regions" in tables:
            tables["regions"] |= significance.region_p_values(
                selection.evidence, null.digests, study.cohort
            )
    tables |= {name: tables.get(name, {}) | table for name, table in of_method.tables.items()}
    summary["verdict"] = verdict(summary, figures)
    summary["methods"] = methods_text(summary, units, results, model)
    return Result(summary, tables, selection.masks, model.npz.tobytes())
