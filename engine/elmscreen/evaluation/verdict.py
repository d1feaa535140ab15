"""What a result means, in plain words."""

from typing import Any

BASELINE_TITLES = {
    "elm_all_features": "ELM on all features",
    "logistic_all_features": "Logistic regression on all features",
    "site_only": "Site alone, no brain features",
    "covariates_only": "Covariates alone, no brain features",
}


def verdict(summary: dict[str, Any]) -> dict[str, Any]:
    held_out, chance = summary["held_out"], summary["chance"]
    low, high = held_out["interval"]
    above_chance = low > chance
    if not above_chance:
        headline = "No clear evidence that these features tell the groups apart."
    else:
        # 0 at chance and 1 when perfect, so that the words suit any number of classes.
        skill = (held_out["balanced_accuracy"] - chance) / (1 - chance)
        how = "well" if skill >= 0.6 else "moderately well" if skill >= 0.4 else "weakly"
        headline = f"These features tell the groups apart {how}."
    details = [
        f"On subjects that the screening never saw, balanced accuracy was "
        f"{held_out['balanced_accuracy']:.0%} (95% interval {low:.0%} to {high:.0%}); "
        f"guessing gives {chance:.0%}.",
        _screening_effect(summary["baselines"]["elm_all_features"]["gain"]),
    ]
    for name, baseline in summary["baselines"].items():
        figure = f"{baseline['balanced_accuracy']:.0%}"
        if name.endswith("_only") and baseline["interval"][0] > chance:
            what = "Site alone predicts" if name == "site_only" else "The covariates alone predict"
            details.append(f"{what} the groups ({figure}); that effect was removed beforehand.")
        elif name == "logistic_all_features" and baseline["gain"]["interval"][1] < 0:
            details.append(f"{BASELINE_TITLES[name]} did better ({figure}).")
    details.append(
        "The weights are a ranking, not a test of significance."
        if above_chance
        else "Noise also produces high weights, so do not report the ranking as findings."
    )
    return {"above_chance": above_chance, "headline": headline, "details": details}


def _screening_effect(gain: dict[str, Any]) -> str:
    low, high = gain["interval"]
    if low <= 0 <= high:
        return "Screening made no clear difference against an ELM on all features."
    points = f"{abs(gain['mean']) * 100:.0f} points"
    if low > 0:
        return f"Screening helped: {points} better than an ELM on all features."
    return f"Screening hurt: {points} worse than an ELM on all features."
