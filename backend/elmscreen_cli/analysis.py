"""The commands that work on files: inspect, run and predict."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from elmscreen.data.cohort import Cohort
from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading.options import FILE_OPTIONS, CohortOptions
from elmscreen.reading.read import read_cohort
from elmscreen.reporting.exports import FILE_NAMES, all_files
from elmscreen.running.result import table_csv, write_csv
from elmscreen_cli.terminal import print_problems, say


def _options(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in CohortOptions.model_fields}


def _read(arguments: Namespace) -> Cohort:
    return read_cohort(arguments.paths, **_options(arguments))


def _describe(cohort: Cohort, found: dict[str, Any]) -> str:
    size = f"{counted(found['n_subjects'], 'subject')}, {counted(found['n_features'], 'feature')}"
    lines = {
        "Read": f"{size} ({cohort.kind})",
        "People": found["n_people"] < found["n_subjects"] and found["n_people"],
        "Regions": found["n_regions"],
        "Groups": listing((f"{label} ({n})" for label, n in found["classes"].items()), 20),
        "Target": cohort.continuous and f"a score with {found['n_values']:,} different values",
        "Positive": cohort.positive,
        "Columns": listing(f"{name} ({role[:-7]})" for role, name in cohort.columns.items()),
        "Covariates": listing(cohort.covariates),
    }
    return "\n".join(f"{title + ':':<12}{value}" for title, value in lines.items() if value)


def _spare_inputs(target: Path, arguments: Namespace) -> None:
    inputs = [
        *arguments.paths,
        *(getattr(arguments, name, None) for name in (*FILE_OPTIONS, "model")),
    ]
    if any(path and Path(path).resolve() == target.resolve() for path in inputs):
        raise InputError(
            Problem("Writing it would replace an input.", "Write elsewhere.", str(target))
        )


def inspect(arguments: Namespace) -> None:
    cohort = _read(arguments)
    say(_describe(cohort, cohort.describe()))
    print_problems(cohort.problems)
    if (target := arguments.export) is None:
        return
    _spare_inputs(target, arguments)
    leading = {"subject": cohort.subjects} | ({"label": cohort.labels} if cohort.labels else {})
    rows = (
        [*cells, *values.tolist()]
        for *cells, values in zip(*leading.values(), cohort.X, strict=True)
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, [*leading, *cohort.features], rows)


def _overrides(assignments: list[str]) -> dict[str, Any]:
    if wrong := [text for text in assignments if "=" not in text]:
        raise InputError(Problem(f"--set {wrong[0]} has no value.", "Write --set NAME=VALUE."))
    pairs = (map(str.strip, text.split("=", 1)) for text in assignments)
    return {name: None if value.casefold() in ("none", "null") else value for name, value in pairs}


def _prepare_folder(out: Path, arguments: Namespace) -> None:
    """Before the run, so that none is wasted. Only an earlier result is ever overwritten."""
    existing = [path for name in FILE_NAMES if (path := out / name).exists()]
    for path in existing:
        _spare_inputs(path, arguments)
    if existing and not (out / "summary.json").exists():
        cause = f"It holds {listing(path.name for path in existing)}, which a run would replace."
        raise InputError(Problem(cause, "Choose another folder for --out.", str(out)))
    out.mkdir(parents=True, exist_ok=True)


def run(arguments: Namespace) -> None:
    from rich.console import Console
    from rich.progress import Progress

    from elmscreen.compute.machine import memory_bytes, worker_count
    from elmscreen.running.plan import execute
    from elmscreen.running.provenance import Record
    from elmscreen.running.spec import check_memory, specify_run
    from elmscreen_web.report import standalone_report

    overrides, out = _overrides(arguments.set), arguments.out
    request = {
        name: value
        for name in ("method", "preset", "seed")
        if (value := getattr(arguments, name)) is not None
    }
    if arguments.repeat is None:
        cohort = _read(arguments)
    else:
        record = Record.load(arguments.repeat)
        given = {name: value for name, value in _options(arguments).items() if value}
        record.check(cohort := read_cohort(arguments.paths, **record.options() | given))
        request = {"method": record.method, "preset": record.preset, "seed": record.seed} | request
        overrides = record.settings | overrides
        print_problems(record.warnings(), sys.stderr)
    description = cohort.describe()
    spec = specify_run(description, **request, overrides=overrides)
    say(_describe(cohort, description), sys.stderr)
    print_problems(cohort.problems, sys.stderr)
    needed = spec.costs(description).peak_bytes
    check_memory(needed, memory_bytes(), "this machine")
    n_jobs = max(1, min(worker_count(arguments.workers), memory_bytes() // needed))
    _prepare_folder(out, arguments)
    with Progress(console=Console(stderr=True), speed_estimate_period=300) as bar:
        task = bar.add_task("Screening", total=1)
        result = execute(spec.plan(cohort), n_jobs, lambda share: bar.update(task, completed=share))
        bar.update(task, completed=1)

    files = all_files(result)
    name = Path(arguments.paths[0]).resolve().name
    files["report.html"] = standalone_report(name, result, subjects=arguments.report_subjects)
    for name in FILE_NAMES - files.keys():  # Such as an earlier result's table of sites.
        (out / name).unlink(missing_ok=True)
    for name, content in files.items():
        (out / name).write_bytes(content)
    verdict = result.summary["verdict"]
    say("\n".join([verdict["headline"], *verdict["details"], f"Report: {out / 'report.html'}"]))


def predict(arguments: Namespace) -> None:
    from elmscreen.prediction import validation
    from elmscreen.prediction.model import load_model

    model, out = load_model(arguments.model), arguments.out
    _spare_inputs(out, arguments)
    cohort = model.read_cohort(arguments.paths, **_options(arguments))
    result = validation.predict(
        model, cohort, ids_are_new=arguments.ids_are_new, same_target=arguments.same_target
    )
    found = map(Problem.from_json, result.summary["problems"])
    print_problems([*cohort.problems, *found], sys.stderr)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(table_csv(result.tables["predictions"]))
    verdict = result.summary["verdict"]
    say("\n".join([verdict["headline"], *verdict["details"], f"Predictions: {out}"]))
