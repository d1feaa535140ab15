"""What a result means, in plain words."""

from collections.abc import Iterator
from typing import cast

from elmscreen.evaluation.significance import FEWEST_PERMUTATIONS, LEVEL
from elmscreen.evaluation.summary import (
    Confound,
    Described,
    Figures,
    Gain,
    Summary,
    Verdict,
)
from elmscreen.problems import counted
from elmscreen.rounding import figure, p_text, up_to_one

BASELINE_TITLES = {
    "svm_linear": "Linear SVM on the key features",
    "svm_rbf": "RBF SVM on the key features",
    "elm_all_features": "ELM on all features",
    "logistic_all_features": "Logistic regression on all features",
    "ridge_all_features": "Ridge regression on all features",
    "site_only": "Site alone, no brain features",
    "covariates_only": "Covariates alone, no brain features",
    "with_covariates": "Key features and covariates together",
}
_CONFOUNDS_NAMED = 3


def _difference(value: float, metric: str) -> str:
    return f"{abs(value):.2f} in R²" if metric == "r2" else f"{abs(value) * 100:.0f} points"


def _sign(gain: Gain) -> int:
    """0 unless the interval over people and the test over folds agree on a difference."""
    low, high = gain["interval"]
    return int((low > 0) - (high < 0)) if gain["p_value"] <= LEVEL else 0


def _tested(summary: Summary) -> bool:
    return bool(summary.get("n_permutations", 0) >= FEWEST_PERMUTATIONS)


def headline(held_out: Figures, cohort: Described, who: str, n_permutations: int = 0) -> Verdict:
    """The verdict on the held-out figure alone. ``who`` says whom it was measured on."""
    chance, metric = cohort["chance"], cohort["metric"]
    low, high = held_out["interval"]
    judged: Figures = {**held_out, **held_out.get("beyond_site", {})}
    above_chance = judged["interval"][0] > chance
    if n_permutations >= FEWEST_PERMUTATIONS:
        above_chance = held_out["p_value"] <= LEVEL and judged[metric] > chance
    task = "predict the target" if metric == "r2" else "tell the groups apart"
    if not above_chance:
        words = f"No clear evidence that these features {task}."
    else:
        # 0 at chance and 1 when perfect, so that the words suit any number of classes.
        skill = (judged[metric] - chance) / (1 - chance)
        skill = skill**0.5 if metric == "r2" else skill
        how = "well" if skill >= 0.6 else "moderately well" if skill >= 0.4 else "weakly"
        words = f"These features {task} {how}."
    name, guess = (
        ("R²", "guessing the mean") if metric == "r2" else ("balanced accuracy", "guessing")
    )
    detail = (
        f"On {who}, {name} was {figure(held_out[metric], metric)} (95% interval "
        f"{figure(low, metric)} to {figure(high, metric)}); {guess} gives {figure(chance, metric)}."
    )
    if "beyond_site" in held_out:
        share, least, most = (
            figure(value, metric) for value in (judged["r2"], *judged["interval"])
        )
        detail += f" Beyond the sites' own means, the features explain {share} ({least} to {most})."
    return {"above_chance": above_chance, "headline": words, "details": [detail]}


def verdict(summary: Summary, held_out: Figures) -> Verdict:
    result = headline(
        held_out, summary, "subjects that the screening never saw", summary["n_permutations"]
    )
    if n_permutations := summary["n_permutations"]:
        result["details"].append(
            f"Repeating the whole procedure on {counted(n_permutations, 'permutation')} of the "
            f"labels gives p = {p_text(held_out['p_value'])}."
        )
    result["details"] += [*_screening(summary), *_confounding(summary)]
    result["details"].append(_findings(summary, result["above_chance"]))
    return result


def _screening(summary: Summary) -> Iterator[str]:
    metric, gain = summary["metric"], summary["baselines"]["elm_all_features"]["gain"]
    if not _sign(gain):
        yield "Screening made no clear difference against an ELM on all features."
    else:
        effect, how = ("helped", "better") if gain["mean"] > 0 else ("hurt", "worse")
        size = _difference(gain["mean"], metric)
        yield f"Screening {effect}: {size} {how} than an ELM on all features."
    for name in ("logistic_all_features", "ridge_all_features", "svm_linear", "svm_rbf"):
        if (other := summary["baselines"].get(name)) and _sign(other["gain"]) < 0:
            yield f"{BASELINE_TITLES[name]} did better ({figure(other[metric], metric)})."


def _confounding(summary: Summary) -> Iterator[str]:
    metric, settings = summary["metric"], summary["settings"]
    what = "the target" if metric == "r2" else "the groups"
    suspects = sorted(summary["confounds"], key=lambda suspect: -suspect[metric])[:_CONFOUNDS_NAMED]
    if site := summary["baselines"].get("site_only"):
        suspects.insert(
            0,
            cast(
                Confound, {**site, "name": "Site", "removed": settings["site_correction"] != "none"}
            ),
        )
    for suspect in suspects:
        if suspect["interval"][0] > summary["chance"]:
            shown = figure(suspect[metric], metric)
            shown = (
                f"R² {shown}"
                if metric == "r2"
                else f"{shown}, AUC {up_to_one(suspect['auc'] or 0)}"
            )
            yield f"{suspect['name']} alone predicts {what} ({shown}); " + (
                "its effect was removed from the features."
                if suspect["removed"]
                else "its effect was not removed, so the features may merely reflect it."
            )
    added = summary["added_to_covariates"]
    if added and summary["baselines"]["covariates_only"]["interval"][0] > summary["chance"]:
        if _sign(added) > 0:
            yield f"The key features add {_difference(added['mean'], metric)} to the covariates."
        else:
            yield "The key features add nothing clear to what the covariates predict."


def _findings(summary: Summary, above_chance: bool) -> str:
    if not _tested(summary):
        if above_chance:
            return "The weights are a ranking, not findings, until permutations have tested them."
        return "Noise also produces high weights, so do not report the ranking as findings."
    if n := summary["n_significant"]:
        return f"Significant after family-wise correction: {counted(n, 'feature')}."
    return "No single feature is significant after family-wise correction."
