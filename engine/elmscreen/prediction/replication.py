"""Whether a model's key features differ in a new cohort as they did in training."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from elmscreen.arrays import Array
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.data.subjects import Subjects
from elmscreen.data.tables import Table
from elmscreen.evaluation.metrics import Z_95
from elmscreen.evaluation.summary import Replication
from elmscreen.inference.effects import adjusted_effects
from elmscreen.inference.findings import compute_findings
from elmscreen.inference.holm import holm
from elmscreen.inference.results import ALPHA, Findings
from elmscreen.prediction.record import KeyFeatures, contrasted
from elmscreen.preprocessing.preprocessor import Preprocessor
from elmscreen.problems import counted
from elmscreen.rounding import minus, p_text

REPLICATES = "replicates"


def _tested(X: Array, subjects: Subjects, covariates: Array, pairs: bool = False) -> Findings:
    """By the tests that found them."""
    rng = stream(0, Purpose.FINDINGS)
    return compute_findings(X, subjects, rng=rng, covariates=covariates, search_pairs=pairs)


def _tests(key: KeyFeatures, X: Array, subjects: Subjects, covariates: Array) -> Array:
    """(4, features): t, p_fwer, p_fdr, and the p_fwer of each one's best pair.

    Several contrasts share the error equally.
    """
    tests, contrasts = np.ones((4, key.places.size)), np.unique(key.contrasts, axis=0)
    tests[0] = 0
    for contrast in contrasts:
        columns = np.flatnonzero((key.contrasts == contrast).all(axis=1))
        rows, members = contrasted(subjects, contrast)
        if members.value is None and np.unique(members.y).size < 2:
            continue
        in_pairs = columns.size > 1 and not key.alone[columns].all()
        findings = _tested(X[np.ix_(rows, columns)], members, covariates[rows], in_pairs)
        single, pairs = findings.features, findings.pairs
        tests[:3, columns] = single.statistic, single.p_fwer, single.p_fdr
        np.minimum.at(tests[3], columns[pairs.features], pairs.p_fwer[:, None])
    tests[1:] = np.minimum(tests[1:] * len(contrasts), 1)
    return tests


def _outcome(agrees: bool, differs: bool, size: str, alone: bool, paired: bool) -> str:
    """``size`` is empty unless the effect is significantly smaller or larger than in training."""
    if not alone:
        return f"{REPLICATES} in a pair" if paired else "inconclusive"
    if not differs:
        return "smaller, if there at all" if size == "smaller" else "inconclusive"
    if not agrees:
        return "reversed"
    return f"{REPLICATES}, but {size}" if size else REPLICATES


def _shown(values: Array, subjects: Subjects) -> list[float | None]:
    """Cohen's d or, for a score, the partial correlation."""
    values = values if subjects.value is None else np.tanh(values)
    return [None if np.isnan(value) else round(value, 4) for value in values.tolist()]


def _together(
    key: KeyFeatures, X: Array, subjects: Subjects, covariates: Array, summary: Replication
) -> None:
    """One test of all that go one way alone, which a cohort too small for any one may pass."""
    used = key.alone & np.isfinite(key.effects)
    if used.sum() < 2 or len(np.unique(key.contrasts[used], axis=0)) > 1:
        return
    rows, members = contrasted(subjects, key.contrasts[used][0])
    if not rows.size:
        return
    X, covariates = X[np.ix_(rows, used)], covariates[rows]
    mean = Preprocessor.fit(X, scaling="standard").transform(X) @ np.sign(key.effects[used, None])
    [effect], [error] = adjusted_effects(mean, members, covariates)
    value, low, high = _shown(effect + Z_95 * error * np.array([0, -1, 1]), subjects)
    if value is None or low is None or high is None:
        return
    p = float(_tested(mean, members, covariates).features.p_fwer[0])
    summary["together"], summary["p_together"] = {"value": value, "interval": [low, high]}, p
    verdict = "replicate" if value > 0 else "go the other way"
    size = minus(f"{'d' if subjects.value is None else 'r'} = {value:z.2f}")
    summary["words"].append(
        f"Taken together they {verdict if p <= ALPHA else 'show no clear effect'} ({size}, "
        f"p = {p_text(p)})."
    )


def replicate(
    key: KeyFeatures,
    features: Sequence[str],
    classes: Sequence[str],
    X: Array,
    subjects: Subjects,
    covariates: Array,
) -> tuple[Replication, Table]:
    """``X`` holds the key ones of the model's ``features``. Sites and covariates are fitted anew.

    The sign, and the size, each have a family-wise error of 5% over the key features.
    """
    summary: Replication = {
        "n_key": key.places.size,
        "n_same_sign": 0,
        "n_replicated": 0,
        "together": None,
        "p_together": None,
        "words": ["The model's run had no key feature to replicate."],
    }
    if not key.places.size:
        return summary, {}
    new = KeyFeatures.of(key.places, key.alone, key.contrasts, X, subjects, covariates)
    t, p_fwer, p_fdr, p_pair = _tests(key, X, subjects, covariates)
    lead = np.sign(key.effects) * (new.effects - key.effects) / np.hypot(new.errors, key.errors)
    p_size = holm(np.nan_to_num(2 * ndtr(-np.abs(lead)), nan=1))
    sizes = np.where(p_size > ALPHA, "", np.where(lead < 0, "smaller", "larger")).tolist()
    agrees = t * key.effects > 0
    outcomes = list(
        map(_outcome, agrees, p_fwer <= ALPHA, sizes, key.alone, p_pair <= ALPHA, strict=True)
    )

    table: Table = {"feature": [features[place] for place in key.places]}
    if len(classes) > 2:
        table["contrast"] = [f"{classes[a]} against {classes[b]}" for a, b in key.contrasts]
    effects = {
        "training_effect": key.effects,
        "effect": new.effects,
        "low": new.effects - Z_95 * new.errors,
        "high": new.effects + Z_95 * new.errors,
    }
    table |= {name: _shown(values, subjects) for name, values in effects.items()}
    table |= {"p_fwer": p_fwer.tolist(), "p_fdr": p_fdr.tolist(), "p_size": p_size.tolist()}
    summary["n_same_sign"] = int(agrees.sum())
    summary["n_replicated"] = sum(outcome.startswith(REPLICATES) for outcome in outcomes)
    summary["words"] = [
        f"Of {counted(key.places.size, 'key feature')}, {summary['n_same_sign']:,} had the same "
        f"sign here, and {summary['n_replicated']:,} replicated after family-wise correction."
    ]
    _together(key, X, subjects, covariates, summary)
    return summary, table | {"outcome": outcomes}
