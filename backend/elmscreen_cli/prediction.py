"""The commands on a saved result: predict and show."""

import csv
import json
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from elmscreen.data.tables import table_csv
from elmscreen.evaluation.summary import Summary
from elmscreen.problems import InputError, Problem
from elmscreen_cli.analysis import cohort_options, spare_inputs
from elmscreen_cli.terminal import print_problems, say

_FLAGS = {
    "columns": "--map COVARIATE=COLUMN",
    "recode": "--recode COVARIATE:OLD=NEW",
    "controls": "--control ID",
}


def _columns(assignments: list[str]) -> dict[str, str]:
    if wrong := [text for text in assignments if "=" not in text]:
        raise InputError(Problem(f"--map {wrong[0]} has no column.", f"Write {_FLAGS['columns']}."))
    pairs = (text.partition("=") for text in assignments)
    return {covariate.strip(): column.strip() for covariate, _, column in pairs}


def _recode(assignments: list[str]) -> dict[str, dict[str, str]]:
    recode: dict[str, dict[str, str]] = {}
    for text in assignments:
        covariate, _, change = text.partition(":")
        old, equals, new = change.partition("=")
        if not equals:
            raise InputError(Problem(f"--recode {text} is unclear.", f"Write {_FLAGS['recode']}."))
        recode.setdefault(covariate.strip(), {})[old.strip()] = new.strip()
    return recode


def _controls(arguments: Namespace) -> list[str]:
    if arguments.controls is None:
        return list(arguments.control)
    lines = arguments.controls.read_text("utf-8-sig", "replace").splitlines()
    if not (ids := [line.strip() for line in lines if line.strip()]):
        raise InputError(Problem("It is empty.", "List one id a line.", str(arguments.controls)))
    return [*arguments.control, *ids]


def _with_flag(problem: Problem) -> Problem:
    flag = _FLAGS.get(problem.option or "")
    return replace(problem, fix=f"{problem.fix} [{flag}]") if flag else problem


def predict(arguments: Namespace) -> None:
    from elmscreen.prediction.model import load_model
    from elmscreen.reporting import prediction
    from elmscreen.reporting.folder import prepare_folder

    model, out, report = load_model(arguments.model), arguments.out, arguments.report
    columns, recode = _columns(arguments.map), _recode(arguments.recode)
    spare_inputs(out, arguments)
    for path in prepare_folder(report) if report else []:
        spare_inputs(path, arguments)
    # Read as covariates, a feature table's columns are no features.
    wanted = [columns.get(name, name) for name in model.needs.covariates]
    reader = replace(model, reading=model.reading | {"covariates": wanted})
    cohort = reader.read_cohort(arguments.paths, **cohort_options(arguments))
    source = arguments.model.resolve()
    try:
        result = prediction.predict(
            model,
            cohort,
            ids_are_new=arguments.ids_are_new,
            same_target=arguments.same_target,
            columns=columns,
            recode=recode,
            adapt=arguments.adapt,
            controls=_controls(arguments),
            model_name=source.parent.name if source.name == "model.npz" else source.name,
        )
    except InputError as error:
        raise InputError(*map(_with_flag, error.problems)) from None
    cautions = map(Problem.from_json, result.summary["problems"])
    print_problems([*cohort.problems, *cautions], sys.stderr)
    if report is not None:
        title = Path(arguments.paths[0]).resolve().name
        result.save(report, title=title, subjects=arguments.report_subjects)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(table_csv(result.tables["predictions"]))
    say(f"{result!r}\nPredictions: {out}")
    if report is not None:
        say(f"Report: {report / 'report.html'}")


def _summary(folder: Path) -> Summary:
    try:
        summary: Summary = json.loads((folder / "summary.json").read_bytes())
        summary["verdict"]["headline"]
    except ValueError, KeyError, TypeError, FileNotFoundError:
        fix = "Give the folder of run --out, or of predict --report."
        raise InputError(Problem("It holds no result.", fix, str(folder))) from None
    return summary


def _explanation(folder: Path, subject: str) -> str:
    from elmscreen.reporting.explanation import in_words

    with (folder / "explanation.csv").open(encoding="utf-8", newline="") as file:
        # An id that a spreadsheet would run as a formula was written after an apostrophe.
        rows = [r for r in csv.DictReader(file) if r.get("subject") in (subject, f"'{subject}")]
    if not rows:
        fix = "Give an id as predictions.csv has it."
        raise InputError(Problem(f"There is no explanation for {subject}.", fix, str(folder)))
    return in_words(rows)


def show(arguments: Namespace) -> None:
    from elmscreen.evaluation import predictive_values

    summary = _summary(arguments.folder)
    if arguments.prevalence is None and not arguments.subject:
        say("\n".join([summary["verdict"]["headline"], *summary["verdict"]["details"]]))
        if curve := summary.get("learning_curve"):
            say(curve["words"])
    if arguments.prevalence is not None:
        values = predictive_values.predictive_values(summary, arguments.prevalence)
        say("\n".join(predictive_values.in_words(values)))
    for subject in arguments.subject:
        say(_explanation(arguments.folder, subject))
