"""What a result means, in plain words.

It answers in this order: is there signal; is it more than the confounds give; which findings are
confirmed; how far would another seed and another sample agree.
"""

from collections.abc import Iterator
from typing import cast

from elmscreen.evaluation.intervals import WIDENING
from elmscreen.evaluation.summary import (
    Confound,
    Described,
    Figures,
    FindingCounts,
    Gain,
    Stability,
    Summary,
    Verdict,
)
from elmscreen.problems import counted, listing
from elmscreen.rounding import figure, p_text, up_to_one

BASELINE_TITLES = {
    "elm_screened": "ELM on the screened features",
    "svm_linear": "Linear SVM on the screened features",
    "svm_rbf": "RBF SVM on the screened features",
    "elm_all_features": "ELM on all features",
    "logistic_all_features": "Logistic regression on all features",
    "ridge_all_features": "Ridge regression on all features",
    "svm_all_features": "Linear SVM on all features",
    "cpm": "Connectome-based predictive modelling",
    "site_only": "Site alone, no brain features",
    "covariates_only": "Confounds alone, no brain features",
    "with_covariates": "Screened features and confounds together",
}
HELD_OUT = "subjects that no fitted step saw"
_WITH_CONFOUNDS = ("site_only", "covariates_only", "with_covariates")
_LEVEL = 0.05
_ONE_SIDED = _LEVEL / 2
_CONFOUNDS_NAMED = 3


def _difference(value: float, metric: str) -> str:
    return f"{abs(value):.2f} in R²" if metric == "r2" else f"{abs(value) * 100:.0f} points"


def _sign(gain: Gain) -> int:
    """0 unless the interval over people and the test over folds agree on a difference."""
    low, high = gain["interval"]
    return int((low > 0) - (high < 0)) if gain["p_value"] <= _LEVEL else 0


def _beyond_site(figures: Figures) -> Figures:
    """A score's figures owe something to the sites' means, which are no signal."""
    return {**figures, **figures.get("beyond_site", {})}


def predicts(figures: Figures, chance: float) -> bool:
    return _beyond_site(figures)["interval"][0] > chance


def _task(cohort: Described) -> str:
    return "predict the target" if cohort["metric"] == "r2" else "tell the groups apart"


def headline(held_out: Figures, cohort: Described, who: str, n_permutations: int = 0) -> Verdict:
    """The verdict on the held-out figure alone. ``who`` says whom it was measured on."""
    chance, metric = cohort["chance"], cohort["metric"]
    # 0 at chance and 1 when perfect, so that the words suit any number of classes.
    skill = (_beyond_site(held_out)[metric] - chance) / (1 - chance)
    above_chance = predicts(held_out, chance)
    if (n_permutations + 1) * _ONE_SIDED >= 1:
        above_chance = held_out["p_value"] <= _ONE_SIDED and skill > 0
    words = f"No clear evidence that these features {_task(cohort)}."
    if above_chance:
        skill = skill**0.5 if metric == "r2" else skill
        how = "well" if skill >= 0.6 else "moderately well" if skill >= 0.4 else "weakly"
        words = f"These features {_task(cohort)} {how}."
    name = "R²" if metric == "r2" else "balanced accuracy"
    guess = "guessing the mean" if metric == "r2" else "guessing"
    low, high = (figure(end, metric) for end in held_out["interval"])
    detail = (
        f"On {who}, {name} was {figure(held_out[metric], metric)} (95% interval {low} to {high}); "
        f"{guess} gives {figure(chance, metric)}."
    )
    if beyond := held_out.get("beyond_site"):
        share, low, high = map(up_to_one, (beyond["r2"], *beyond["interval"]))
        detail += f" Beyond the sites' own means, the features explain {share} ({low} to {high})."
    return {
        "above_chance": above_chance,
        "beyond_confounds": None,
        "headline": words,
        "details": [detail],
    }


def verdict(summary: Summary, held_out: Figures, counts: FindingCounts) -> Verdict:
    n_permutations = summary["n_permutations"]
    result = headline(held_out, summary, HELD_OUT, n_permutations)
    details = result["details"]
    if n_permutations:
        p = held_out["p_value"]
        short = ", and signal needs 0.025" if p <= _LEVEL and not result["above_chance"] else ""
        details.append(
            f"Repeating every step behind that figure on {counted(n_permutations, 'permutation')} "
            f"of the labels gives p = {p_text(p)}{short}."
        )
    predictive = _predictive_confounds(summary)
    details += [_about_confound(confound, summary) for confound in predictive[:_CONFOUNDS_NAMED]]
    left_in = [confound["name"] for confound in predictive if not confound["removed"]]
    added = _added_to_confounds(summary) if left_in else None
    if summary["confounds"] or len(summary["sites"]) > 1:
        result["beyond_confounds"] = result["above_chance"] and (not left_in or added is not None)
    if added is not None:
        details.append(
            f"The features add {_difference(added, summary['metric'])} to the confounds."
        )
    elif left_in and result["above_chance"]:
        result["headline"] = (
            f"These features {_task(summary)}, but add nothing clear to the confounds: "
            f"{listing(left_in, _CONFOUNDS_NAMED)}."
        )
    details += _findings(summary, counts)
    details += _agreement(summary["stability"])
    details += _comparisons(summary)
    return result


def _predictive_confounds(summary: Summary) -> list[Confound]:
    """The site, if it predicts, then the others that do, the strongest first."""
    chance, metric = summary["chance"], summary["metric"]
    confounds = [confound for confound in summary["confounds"] if predicts(confound, chance)]
    confounds.sort(key=lambda confound: -confound[metric])
    if (site := summary["baselines"].get("site_only")) and site["interval"][0] > chance:
        removed = summary["settings"]["site_correction"] != "none"
        figures = {name: value for name, value in site.items() if name != "beyond_site"}
        confounds.insert(0, cast(Confound, {**figures, "name": "Site", "removed": removed}))
    return confounds


def _about_confound(confound: Confound, summary: Summary) -> str:
    if summary["metric"] == "r2":
        within = " within sites" * ("beyond_site" in confound)
        what = f"the target{within} (R² {up_to_one(_beyond_site(confound)['r2'])})"
    else:
        accuracy = figure(confound["balanced_accuracy"], "balanced_accuracy")
        what = f"the groups ({accuracy}, AUC {up_to_one(confound['auc'] or 0)})"
    if confound["removed"]:
        return (
            f"{confound['name']} alone predicts {what}; its effect was removed from the features."
        )
    return (
        f"{confound['name']} alone predicts {what}; its effect was not removed, so features and "
        "findings may merely reflect it."
    )


def _added_to_confounds(summary: Summary) -> float | None:
    """The clear lead over the confounds alone: of the headline, or of features and confounds.

    Its interval over people is widened as the headline's is.
    """
    gains = summary["baselines"]["covariates_only"]["gain"], summary["added_to_covariates"]
    leads = ((gain["mean"], gain["mean"] - gain["interval"][0]) for gain in gains if gain)
    return max((lead for lead, half in leads if lead > WIDENING * half), default=None)


def _findings(summary: Summary, counts: FindingCounts) -> Iterator[str]:
    n_key, n_fwer, n_fdr = summary["n_selected"], counts["n_fwer"], counts["n_fdr"]
    if n_key:
        yield (
            f"{counted(n_key, 'key feature')}: kept by the screening, and confirmed by a "
            "family-wise test."
        )
    else:
        yield "There is no key feature: the ranking is unconfirmed, and not to be reported."
    significant = [
        counted(n, noun)
        for n, noun in (
            (n_fwer, "feature"),
            (counts["n_pairs"], "pair"),
            (counts["n_components"], "connected component"),
            (counts["n_networks"], "network block"),
            (counts["n_regions"], "region"),
        )
        if n
    ]
    if significant:
        yield f"Significant after family-wise correction: {', '.join(significant)}."
    if n_fdr > n_fwer:
        yield f"At a false discovery rate of 5%: {counted(n_fdr, 'feature')}."
    if n_left_out := summary["n_subjects"] - counts["n_subjects"]:
        yield f"The tests left out {counted(n_left_out, 'subject')} who lack a covariate."


def _agreement(stability: Stability) -> Iterator[str]:
    if (rounds := stability["rounds"]) is not None:
        yield f"Another seed would give weights that correlate {up_to_one(rounds)} with these."
    if halves := stability["halves"]:
        yield (
            f"Two separate halves of the people, each screened alone, share {halves['n_shared']} "
            f"of their top {halves['n_top']}; noise gives {halves['n_by_chance']:.2g}."
        )


def _comparisons(summary: Summary) -> Iterator[str]:
    metric, baselines = summary["metric"], summary["baselines"]
    if (short := baselines.get("elm_screened")) and _sign(short["gain"]) > 0:
        cost = _difference(short["gain"]["mean"], metric)
        yield f"Using only the screened features costs {cost}."
    for name, other in baselines.items():
        if name not in _WITH_CONFOUNDS and _sign(other["gain"]) < 0:
            yield f"{BASELINE_TITLES.get(name, name)} did better ({figure(other[metric], metric)})."
