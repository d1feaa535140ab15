"""The items of TRIPOD+AI that a run can answer. Its numbers are kept; the words are ours."""

from elmscreen.evaluation.summary import Summary
from elmscreen.problems import counted
from elmscreen.reporting.manuscript.displays import Displays
from elmscreen.reporting.manuscript.word import Gap, PrintedTable, Text
from elmscreen.reporting.wording import (
    METRICS,
    model_name,
    sample_size,
    validation_name,
    with_interval,
)
from elmscreen.running.spec import method_title
from elmscreen.running.words import in_words

GUIDELINE = (
    "Collins et al. (2024). TRIPOD+AI statement: updated guidance for reporting clinical "
    "prediction models that use regression or machine learning methods. BMJ, "
    "doi 10.1136/bmj-2023-078378."
)


def _output(summary: Summary) -> str:
    if not summary["classes"]:
        return "A value in the outcome's units."
    if summary.get("blend"):
        return "A probability for each group. The predicted group assumes equally common groups."
    return "A score for each group; the highest decides. No threshold was tuned."


def _imbalance(summary: Summary) -> str:
    if not summary["classes"]:
        return "Not applicable to a continuous outcome."
    weighted = summary.get("blend") or summary["settings"]["balanced"]
    return "Groups were weighted equally in training." if weighted else "Groups were not weighted."


def checklist(summary: Summary, displays: Displays) -> PrintedTable:
    def where(*figures: str, table: str = "", otherwise: Text = "Not examined.") -> Text:
        return (
            f"See {cited[2:-1]}." if (cited := displays.see(*figures, table=table)) else otherwise
        )

    settings, n_sites = summary["settings"], len(summary["sites"])
    metric, missing = METRICS[summary["metric"]], summary["n_missing"]
    outcome = f"{len(summary['classes'])} groups" if summary["classes"] else "A continuous score"
    column = f", from the column {summary['target']}" if summary["target"] else ""
    calibration = ", and calibration" if summary.get("calibration") else ""
    auc = ", AUC" * bool(summary["classes"])
    flow = ["See Methods, Participants. ", Gap("who was left out before the data were read")]
    by_site = in_words("site_correction", settings["site_correction"])
    rows: list[tuple[str, str, Text]] = [
        ("6a", "Centres", [f"{n_sites} sites. " * (n_sites > 1), Gap("setting and places")]),
        ("6b", "Who was eligible", ["See Methods, Participants. ", Gap("criteria at recruitment")]),
        ("7", "Preparation of the data", ["See Methods, Preparation. ", Gap("image processing")]),
        ("8a", "Outcome", [f"{outcome}{column}. ", Gap("how and when it was assessed")]),
        ("9a", "Candidate predictors", f"All {counted(summary['n_features'], 'feature')}."),
        ("9b", "What the predictors are", "See Methods, Features."),
        ("10", "Sample size", [f"{sample_size(summary)}. ", Gap("how it was decided")]),
        (
            "11",
            "Missing data",
            f"{counted(missing, 'feature value')} imputed within each fold."
            if missing
            else "No feature value was missing.",
        ),
        ("12a", "Use of the data", f"One cohort, in {validation_name(summary)}."),
        ("12b", "Handling of predictors", f"{in_words('scaling', settings['scaling'])}."),
        (
            "12c",
            "Model and tuning",
            f"{model_name(summary)}; screening by {method_title(summary['method'])}. All tuning "
            "was within the training folds.",
        ),
        ("12d", "Differences between centres", f"{by_site}." if n_sites > 1 else "No sites known."),
        (
            "12e",
            "Measures of performance",
            f"{metric}{auc}{calibration}.",
        ),
        ("13", "Unequal groups", _imbalance(summary)),
        ("14", "Fairness", where("subgroups")),
        ("15", "What the model gives", _output(summary)),
        ("18f", "Code", f"ELMscreen {summary['version']}; provenance.json repeats the analysis."),
        ("20a", "Flow of participants", flow),
        ("20b", "Their characteristics", where(table="participants", otherwise=[Gap("a table")])),
        ("21", "Numbers in each analysis", "Each participant was held out once in each repeat."),
        ("22", "The model itself", ["The file model.npz. ", Gap("where it can be had")]),
        ("23a", "Performance", f"{metric} {with_interval(summary['held_out'] or {}, summary)}."),
        ("23b", "Performance by centre", where("sites")),
    ]
    return PrintedTable(
        "Items of the TRIPOD+AI guideline (Collins et al., 2024) that this analysis answers.",
        ["Item", "Topic", "In this study"],
        rows,
        [1, 4, 10],
        "The other items, such as background, ethics and limitations, are for the authors.",
        n_words=3,
    )
