"""A methods paragraph for a manuscript, from what a run really did."""

import re
from collections.abc import Iterator
from typing import Any

from elmscreen.problems import counted

_REFERENCES = {
    "kfs": "Lu et al. (2022). A novel key features screening method based on extreme learning "
    "machine for Alzheimer's disease study. Frontiers in Aging Neuroscience 14:888575.",
    "sfs": "Peng et al. (2013). Extreme learning machine-based classification of ADHD using brain "
    "structural MRI data. PLoS ONE 8(11):e79476.",
    "elm": "Huang et al. (2006). Extreme learning machine: theory and applications. "
    "Neurocomputing 70:489-501.",
    "rvfl": "Pao et al. (1994). Learning and generalization characteristics of the random vector "
    "functional-link net. Neurocomputing 6:163-180.",
    "focus": "Radhakrishnan et al. (2024). Mechanism for feature learning in neural networks and "
    "backpropagation-free machine learning models. Science 383:1461-1467.",
    "tangent": "Varoquaux et al. (2010). Detection of brain functional-connectivity difference in "
    "post-stroke patients using group-level covariance modeling. MICCAI 2010:200-208.",
    "combat": "Johnson et al. (2007). Adjusting batch effects in microarray expression data using "
    "empirical Bayes methods. Biostatistics 8:118-127.",
    "paired": "Nadeau and Bengio (2003). Inference for the generalization error. "
    "Machine Learning 52:239-281.",
    "fwer": "Westfall and Young (1993). Resampling-Based Multiple Testing. Wiley.",
    "fdr": "Benjamini and Hochberg (1995). Controlling the false discovery rate. "
    "Journal of the Royal Statistical Society B 57:289-300.",
    "stability": "Nogueira et al. (2018). On the stability of feature selection algorithms. "
    "Journal of Machine Learning Research 18(174):1-54.",
}
_SCALINGS = {"standard": "standardised", "range": "scaled to [0, 1]", "none": "left unscaled"}


class _Text:
    def __init__(self, summary: dict[str, Any]) -> None:
        self._summary, self._settings = summary, summary["settings"]
        self.cited: dict[str, None] = {}

    def _cite(self, key: str) -> str:
        self.cited[key] = None
        return re.sub(r" \((\d+)\).*", r", \1", _REFERENCES[key], count=1)

    def data(self) -> Iterator[str]:
        summary, settings = self._summary, self._settings
        groups = ", ".join(f"{n:,} labelled {label}" for label, n in summary["classes"].items())
        who = counted(summary["n_subjects"], "subject")
        if summary["n_people"] < summary["n_subjects"]:
            who = f"{counted(summary['n_subjects'], 'scan')} of {summary['n_people']:,} people"
        where = f" from {len(summary['sites'])} sites" if len(summary["sites"]) > 1 else ""
        who = "simulated data: " * summary["synthetic"] + who
        yield (
            f"We analysed {who}{where} ({groups or 'target: ' + str(summary['target'])}), with "
            f"{counted(summary['n_features'], 'feature')} each, in ELMscreen {summary['version']} "
            f"(seed {summary['seed']})."
        )
        connectivity = summary["provenance"]["cohort_options"].get("connectivity", "pearson")
        if connectivity == "tangent":
            yield f"Connectivity was mapped to the tangent space ({self._cite('tangent')})."
        elif summary["kind"] == "timeseries":
            name = "partial" if connectivity == "partial" else "Pearson"
            yield f"Connectivity was the {name} correlation between the regions' time series."
        if summary["n_missing"]:
            yield f"Missing values ({summary['n_missing']:,}) were imputed by their expected value."
        if summary["covariates"]:
            group = settings["reference_group"]
            among = f", with slopes estimated in group {group}" if group else ""
            yield f"Linear effects of {', '.join(summary['covariates'])} were regressed out{among}."
        if where and settings["site_correction"] == "combat":
            yield f"Sites were harmonised by ComBat ({self._cite('combat')}), without the labels."
        elif where:
            yield f"Site means were {'not ' * (settings['site_correction'] == 'none')}removed."
        yield f"Features were {_SCALINGS[settings['scaling']]}."

    def kfs(self) -> Iterator[str]:
        summary, settings = self._summary, self._settings
        candidates = f"{settings['n_candidates']:,} " if settings["n_candidates"] else "many "
        yield (
            f"Features were screened by KFS-ELM ({self._cite('kfs')}). In each of "
            f"{counted(summary['n_rounds'], 'round')}, the best of {candidates}networks with "
            f"{settings['n_hidden']:,} hidden nodes was pruned for as long as its accuracy did not "
            "fall; a feature's weight is the number of rounds that kept it."
        )
        if (most := settings["round_people"]) and most < summary["n_people"]:
            yield f"Each round drew {most:,} people."
        if settings["focus_steps"]:
            yield (
                f"Before pruning, inputs were rescaled by up to {settings['focus_steps']} steps of "
                f"a kernel model's mean squared gradient (after {self._cite('focus')})."
            )
        rule = "all that any round kept"
        if settings["selection"] == "top":
            rule = "the heaviest, up to twice as many as a round kept on average"
        yield f"The key features ({summary['n_selected']:,}) were {rule}."

    def sfs(self) -> Iterator[str]:
        summary, settings = self._summary, self._settings
        yield (
            f"Features were ranked by F-score and chosen by forward selection ({self._cite('sfs')})"
            f", on the leave-one-out {settings['criterion']} of a network with "
            f"{settings['n_hidden']} hidden nodes."
        )
        if settings["rerank"]:
            yield (
                "At each step the candidates were ranked anew by partial correlation, and a pair "
                "with a significant interaction entered first."
            )
        yield (
            f"The key features ({summary['n_selected']:,}) were those chosen in any of "
            f"{counted(summary['n_rounds'], 'selection')} on {settings['round_share']:.0%} of the "
            "people."
        )

    def evaluation(self) -> Iterator[str]:
        summary, settings = self._summary, self._settings
        width = settings.get("final_hidden") or settings["n_hidden"]
        name, key = "an extreme learning machine", "elm"
        if settings["direct_links"]:
            name, key = "a random vector functional-link network", "rvfl"
        ridge = (
            "chosen by leave-one-out" if settings["ridge"] is None else f"of {settings['ridge']:g}"
        )
        yield (
            f"The final model was {name} ({self._cite(key)}) with {width:,} hidden nodes and a "
            f"ridge {ridge}."
        )
        split = (
            f"stratified {settings['n_folds']}-fold"
            if settings["split"] == "folds"
            else "leave-one-site-out"
        )
        repeats = f", repeated {settings['n_repeats']} times" if settings["n_repeats"] > 1 else ""
        metric = "R²" if summary["metric"] == "r2" else "balanced accuracy"
        yield (
            f"We report {metric} with a 95% interval over people, from {split} cross-validation"
            f"{repeats}, in which preprocessing, screening and model fitting were all redone on "
            "the training people alone."
        )
        if "svm_rbf" in summary["baselines"]:
            yield "Linear and RBF support vector machines were tuned by grid search in each fold."
        yield (
            f"Models were compared by the corrected resampled t-test ({self._cite('paired')}), and "
            f"selections across folds by a stability index ({self._cite('stability')})."
        )
        if n := summary["n_permutations"]:
            within = ", within sites" if len(summary["sites"]) > 1 else ""
            statistic = (
                "F-scores"
                if summary["method"] == "sfs"
                else "t-scaled F-score plus share of rounds"
            )
            yield (
                f"The whole procedure was repeated on {counted(n, 'permutation')} of the labels"
                f"{within}, to test the {metric} and the features' {statistic}, with family-wise "
                f"({self._cite('fwer')}) and false discovery rate ({self._cite('fdr')}) correction."
            )
        else:
            yield "The ranking of the features was not tested for significance."


def methods_text(summary: dict[str, Any]) -> tuple[str, list[str]]:
    """The paragraph, and its references."""
    text = _Text(summary)
    screening = text.kfs() if summary["method"] == "kfs" else text.sfs()
    paragraph = " ".join([*text.data(), *screening, *text.evaluation()])
    return paragraph, sorted(_REFERENCES[key] for key in text.cited)
