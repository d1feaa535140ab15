"""The methods text for a manuscript, from what a run recorded that it did."""

from typing import Any

from elmscreen.compute.units import Results
from elmscreen.evaluation.summary import FindingCounts, Methods, Summary
from elmscreen.learners.elm.settings import ElmSettings
from elmscreen.methods.units import MethodUnits
from elmscreen.problems import counted
from elmscreen.prose import Prose
from elmscreen.rounding import percent
from elmscreen.running import references
from elmscreen.running.data_text import describe_exclusions, describe_features
from elmscreen.running.fitting import FinalModel
from elmscreen.running.matching_text import describe_matching
from elmscreen.running.paragraphs import Paragraphs

_SCALINGS = {
    "standard": "standardised by the training people's mean and standard deviation",
    "range": "scaled to [0, 1] by the training people's range",
    "none": "left unscaled",
}
_MEMBERS = {
    "linear": "linear on all features",
    "geometric": "linear on the matrices' logarithms",
    "non_linear": "non-linear on all features",
    "focused_linear": "linear on focused features",
    "focused_non_linear": "non-linear on focused features",
}


def methods_text(
    summary: Summary,
    counts: FindingCounts,
    units: MethodUnits[Any, Any],
    results: Results,
    model: FinalModel,
) -> Methods:
    prose = Paragraphs()
    prose.begin("Participants")
    describe_data(prose, summary)
    describe_exclusions(prose, units.study.cohort, summary["n_unlabelled"])
    describe_matching(prose, units.study.cohort)
    prose.begin("Features")
    describe_features(prose, units.study.cohort)
    prose.begin("Preparation")
    describe_corrections(prose, summary, model.curved)
    prose.begin("Screening")
    units.describe(results, prose)
    prose.begin("Tests of the features")
    _describe_tests(prose, summary, counts)
    prose.begin("Models")
    _describe_models(prose, summary, units.settings.elm, model)
    prose.begin("Validation")
    describe_validation(prose, summary)
    _describe_further_checks(prose, summary)
    return {"text": prose.text, "references": prose.references}


def describe_data(prose: Prose, summary: Summary) -> None:
    groups = ", ".join(f"{n:,} labelled {label}" for label, n in summary["classes"].items())
    who = counted(summary["n_subjects"], "subject")
    if summary["n_people"] < summary["n_subjects"]:
        who = f"{counted(summary['n_subjects'], 'scan')} of {summary['n_people']:,} people"
    where = f" from {len(summary['sites'])} sites" if len(summary["sites"]) > 1 else ""
    who = "simulated data: " * summary["synthetic"] + who
    prose.say(
        f"We analysed {who}{where} ({groups or 'target: ' + str(summary['target'])}), with "
        f"{counted(summary['n_features'], 'feature')} each, in ELMscreen {summary['version']} "
        f"(seed {summary['seed']})."
    )


def describe_corrections(prose: Prose, summary: Summary, curved: list[str]) -> None:
    settings = summary["settings"]
    if n_missing := summary["n_missing"]:
        known = "site and covariates" if summary["covariates"] else "site"
        given = f", given {known}" if summary["covariates"] or len(summary["sites"]) > 1 else ""
        prose.say(f"Missing values ({n_missing:,}) were imputed by their expected value{given}.")
    if summary["covariates"]:
        group = settings["reference_group"]
        among = f", as estimated in group {group}" if group else ""
        curves = f", and curved ones of {', '.join(curved)}," if curved else ""
        names = ", ".join(summary["covariates"])
        prose.say(f"Linear effects of {names}{curves} were regressed out{among}.")
    if len(summary["sites"]) > 1:
        prose.say(_site_sentence(prose, summary))
    prose.say(f"Features were {_SCALINGS[settings['scaling']]}.")


def _site_sentence(prose: Prose, summary: Summary) -> str:
    correction = summary["settings"]["site_correction"]
    if correction == "none":
        return "Sites were not corrected for."
    how = "had their means removed"
    if correction == "combat":
        how = f"were harmonised by ComBat ({prose.cite(references.COMBAT)}) without the labels"
    if summary["settings"]["split"] == "sites":
        return f"The training sites {how}; the site that was left out was not corrected."
    return f"Sites {how}, as estimated on the training people."


def _describe_models(prose: Prose, summary: Summary, elm: ElmSettings, model: FinalModel) -> None:
    name, reference = "an extreme learning machine", references.ELM
    if elm.direct_links:
        name, reference = "a random vector functional-link network", references.RVFL
    ridge = f"a ridge of {elm.ridge:g}" if elm.ridge else "no ridge"
    if model.ridge_chosen_by:
        ridge = f"a ridge chosen by {model.ridge_chosen_by}"
    screened = (
        f"{name} ({prose.cite(reference)}) on the screened features, with {elm.n_hidden:,} hidden "
        f"nodes and {ridge}"
    )
    if model.shares is None:
        prose.say(f"The final model was {screened}.")
    else:
        members = ", ".join(f"{_MEMBERS[m]} {percent(share)}" for m, share in model.shares.items())
        prose.say(
            "The final model was a blend of kernel extreme learning machines "
            f"({prose.cite(references.KERNEL_ELM)}), weighted by validation within the training "
            f"people; fitted on everyone, its shares were: {members}. Beside it stood {screened}."
        )
    if summary["classes"] and (model.shares is not None or elm.balanced):
        prose.say("Groups were weighted equally in training the final model.")
    cpm = ""
    if "cpm" in summary["baselines"]:
        cpm = f", and connectome-based predictive modelling ({prose.cite(references.CPM)})"
    prose.say(
        "The baselines on all features were ridge regression and a linear support vector machine, "
        f"each tuned within the training people{cpm}."
    )


def describe_validation(prose: Prose, summary: Summary) -> None:
    settings = summary["settings"]
    split = f"stratified {settings['n_folds']}-fold"
    if settings["split"] == "sites":
        split = "leave-one-site-out"
    repeats = f", repeated {settings['n_repeats']} times" if settings["n_repeats"] > 1 else ""
    metric = "R²" if summary["metric"] == "r2" else "balanced accuracy"
    prose.say(
        f"We report {metric} with a 95% interval, from {split} cross-validation{repeats}, in which "
        "preprocessing, screening and model fitting were all redone on the training people alone."
    )
    if n := summary["n_permutations"]:
        within = ", within sites" if len(summary["sites"]) > 1 else ""
        prose.say(
            f"Every step behind that figure was repeated on {counted(n, 'permutation')} of the "
            f"labels{within}."
        )
    prose.say(
        f"Models were compared by the corrected resampled t-test ({prose.cite(references.PAIRED)})."
    )
    if summary["stability"]["folds"]:
        cited = prose.cite(references.STABILITY)
        prose.say(f"The folds' selections were compared by a stability index ({cited}).")


def _describe_further_checks(prose: Prose, summary: Summary) -> None:
    if names := [confound["name"] for confound in summary["confounds"]]:
        prose.say(
            f"Each possible confound ({', '.join(names)}) was also tried as the only predictor."
        )
    if summary["stability"]["halves"]:
        prose.say(
            "Two separate halves of the people were screened alone, and their ranks compared."
        )
    if summary.get("calibration"):
        prose.say("Calibration was assessed on the held-out predictions, in equally full bins.")
    if summary.get("learning_curve"):
        prose.say("A learning curve came from fitting the model on parts of the training people.")


def _describe_tests(prose: Prose, summary: Summary, counts: FindingCounts) -> None:
    *terms, last = ["the label", *["site"] * (len(summary["sites"]) > 1), *summary["covariates"]]
    model = f"{', '.join(terms)} and {last}" if terms else last
    statistic = "F" if len(summary["classes"]) > 2 else "t"
    prose.say(
        f"Each feature was tested by its {statistic} in a linear model of {model}, in "
        f"{counted(counts['n_subjects'], 'subject')}, against {counts['n_permutations']:,} "
        f"permutations and as many sign flips of the residuals ({prose.cite(references.GLM)}), "
        f"with family-wise ({prose.cite(references.FWER)}) and false discovery rate "
        f"({prose.cite(references.FDR)}) correction."
    )
    prose.say(
        "Pairs that matter only jointly were tested within the same family-wise error of 5%. A key "
        "feature is one that the screening kept and one of these tests confirmed."
    )
    if counts["n_components"] is not None:
        prose.say(
            f"Connected components of edges beyond {statistic} = "
            f"{counts['component_threshold']:.3g} were tested by the network-based statistic "
            f"({prose.cite(references.NBS)})."
        )
    kinds = {"networks or lobes": counts["n_networks"], "regions": counts["n_regions"]}
    if tested := [kind for kind, n in kinds.items() if n is not None]:
        prose.say(f"The mean features of {' and of '.join(tested)} were tested likewise.")
