"""Run settings and cohort options in a researcher's words, for forms, pages and documents."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from elmscreen.data.atlases import ATLASES
from elmscreen.methods.registry import METHODS
from elmscreen.reading.options import CohortOptions


@dataclass(frozen=True)
class Words:
    title: str
    about: str = ""
    values: Mapping[Any, str] = field(default_factory=dict)
    """For each choice. The key None says what having no value means."""


SETTINGS = {
    "method": Words("Method", "How the features are screened."),
    "preset": Words(
        "Preset",
        "The paper's settings are for comparing with the publication.",
        {"default": "Default", "paper": "As in the paper"},
    ),
    "seed": Words("Seed", "The same seed gives the same result."),
    "n_folds": Words("Folds", "Each part of the cohort is held out in turn."),
    "n_repeats": Words("Repeats", "Averages several splits into folds."),
    "n_permutations": Words(
        "Permutations", "Reruns on shuffled labels, for the accuracy's p-value."
    ),
    "n_feature_permutations": Words(
        "Shuffles for the findings", "More give finer p-values for features and networks."
    ),
    "split": Words(
        "Hold out",
        "Whole sites show how well it carries to a new scanner.",
        {"folds": "A part of every site", "sites": "One site at a time"},
    ),
    "site_correction": Words(
        "Site effects",
        "ComBat also evens out each site's spread.",
        {"means": "Remove each site's mean", "combat": "ComBat", "none": "Leave them in"},
    ),
    "reference_group": Words(
        "Estimate covariates' effects in",
        "The controls alone keep the disease out of the estimate.",
        {None: "Everyone"},
    ),
    "device": Words(
        "Computed on",
        "A GPU is for large cohorts and wide networks.",
        {"auto": "A GPU if there is one", "cpu": "The processor", "gpu": "A GPU"},
    ),
    "model": Words(
        "Predict with",
        "The model that gives the held-out figure, and is saved.",
        {"blend": "Kernel ELMs on all features", "screened": "An ELM on the screened features"},
    ),
    "scaling": Words(
        "Scaling of features",
        "Learnt from the training subjects.",
        {"standard": "Mean 0, SD 1", "range": "From 0 to 1", "none": "As read"},
    ),
    "n_rounds": Words(
        "Rounds", "More rounds give steadier weights.", {None: "Until accuracy stops improving"}
    ),
    "n_hidden": Words("Hidden nodes", "The width of each network."),
    "weight_spread": Words(
        "Spread of the random weights",
        "Larger values make the hidden nodes less linear.",
        {None: "Uniform from -1 to 1"},
    ),
    "balanced": Words(
        "Training weights",
        "Equal weight keeps a larger group from dominating.",
        {True: "Groups count equally", False: "Subjects count equally"},
    ),
    "direct_links": Words(
        "Network",
        "An RVFL also links each feature straight to the output.",
        {False: "ELM", True: "RVFL"},
    ),
    "ridge": Words(
        "Penalty of the final ELM",
        "Ridge, for each node; 0 is the pseudo-inverse.",
        {None: "Chosen by leave-one-out"},
    ),
    "n_candidates": Words(
        "Candidates",
        "Networks tried in a round (KFS-ELM), or features tried at a step (forward selection).",
        {None: "By the paper's rule"},
    ),
    "round_people": Words(
        "Most people in a round", "A larger cohort is sampled anew each time.", {None: "Everyone"}
    ),
    "max_rounds": Words("Upper limit of the stopping rule", "Used if no number of rounds is set."),
    "tolerance": Words("Tolerance of the candidate search", "The p of the paper's Loop rule."),
    "candidates_per_layer": Words(
        "Networks sharing a hidden layer", "1 is the paper to the letter.", {None: "All"}
    ),
    "shuffle": Words(
        "Order of pruning",
        "For features that are equally strong.",
        {True: "Random", False: "As in the cohort"},
    ),
    "block_size": Words("Removals verified at once", "1 prunes one feature at a time."),
    "selection": Words(
        "Features kept",
        "Which of the surviving features count as screened.",
        {"top": "The heaviest", "union": "All that ever survived"},
    ),
    "focus_steps": Words(
        "Steps of focusing", "They find curved and joint effects; 0 turns focusing off."
    ),
    "search_ridge": Words("Penalty during the search", "Ridge of the ELM that scores subsets."),
    "final_hidden": Words(
        "Width of the final ELM", "Its number of nodes.", {None: "As during the search"}
    ),
    "rerank": Words(
        "Ranking of features to try",
        "Anew means by what the chosen features leave unexplained.",
        {True: "Anew at each step", False: "Once, by F-score"},
    ),
    "criterion": Words(
        "Subsets are scored by",
        "With one person left out at a time.",
        {"error": "Squared error", "accuracy": "Accuracy"},
    ),
    "patience": Words(
        "Steps without gain", "The search stops after so many.", {None: "Never stops early"}
    ),
    "round_share": Words("Share of people in a round", "Each path is searched on a new sample."),
    "svm": Words("Compare with SVMs", "On the same features and folds."),
}

OPTIONS = {
    "labels": Words("Label table"),
    "id_column": Words("Subject id column"),
    "positive": Words("Patient group (positive class)"),
    "groups": Words("Groups to compare"),
    "covariates": Words("Covariates", values={None: "None"}),
    "where": Words("Inclusion rules", values={None: "None"}),
    "match": Words("Matched on", values={None: "Nothing"}),
    "atlas": Words("Atlas", values=ATLASES),
    "kind": Words("Kind of data"),
    "connectivity": Words(
        "Connectivity measure",
        values={
            None: "The default",
            "pearson": "Pearson correlation",
            "partial": "Partial correlation",
            "tangent": "Tangent space",
        },
    ),
    "variant": Words("Pipeline output"),
    "repeats": Words("Several scans of one person"),
    "namesakes": Words("Files that share a subject id (namesakes)"),
    "session_order": Words("Sessions in order of time"),
    "fisher_z": Words("Turn correlations into Fisher's z"),
    "variable": Words("Variable or weighting"),
    "measures": Words("FreeSurfer measures"),
    "decimal": Words("Decimal mark"),
    "missing_values": Words("Codes for missing values"),
    "drop_columns": Words("Columns that are not features"),
    "exclude": Words("Subjects to leave out", values={None: "Nobody"}),
    "skip_unlabelled": Words("Go on without subjects who have no label row"),
    "skip_unreadable": Words("Go on without unreadable files and incomplete subjects"),
}


def _words(name: str) -> Words:
    return SETTINGS.get(name) or OPTIONS.get(name) or Words(name.replace("_", " ").capitalize())


def title(name: str) -> str:
    return _words(name).title


def about(name: str) -> str:
    """One sentence on what it does."""
    if name in CohortOptions.model_fields:
        text = str(CohortOptions.model_fields[name].description)
        return f"{text[0].upper()}{text[1:]}."
    return _words(name).about


def value_words(name: str, value: Any) -> str:
    choices = _words(name).values
    if name == "method" and value in METHODS:
        return METHODS[value].title
    if value is None or value == []:
        return choices.get(None, "Not set")
    if isinstance(value, list):
        return (" and " if name == "where" else ", ").join(map(str, value))
    if isinstance(value, bool):
        return choices.get(value, "Yes" if value else "No")
    if isinstance(value, int) and name != "seed":
        return f"{value:,}"
    return f"{value:g}" if isinstance(value, float) else choices.get(value, str(value))


def in_words(name: str, value: Any) -> str:
    """Such as ``Site effects: ComBat``."""
    return f"{title(name)}: {value_words(name, value)}"


def titled(message: str) -> str:
    """With the settings that it names under their titles. Names that are plain words stay."""

    def replacement(match: re.Match[str]) -> str:
        return f'"{title(match[0])}"' if match[0] in SETTINGS else match[0]

    return re.sub(r"\b[a-z]+(?:_[a-z]+)+\b|(?:^|(?<=\. ))[a-z]+(?= is )", replacement, message)
