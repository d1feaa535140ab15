"""The commands that work on files: inspect, run and compare."""

import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from elmscreen.data.cohort import Cohort
from elmscreen.data.tables import write_csv
from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading.options import FILE_OPTIONS, CohortOptions
from elmscreen.reading.read import read_cohort
from elmscreen_cli.design import print_design
from elmscreen_cli.terminal import print_problems, say
from elmscreen_cli.warm_up import compiling


def cohort_options(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in CohortOptions.model_fields}


def _read(arguments: Namespace) -> Cohort:
    return read_cohort(arguments.paths, **cohort_options(arguments))


def _describe(cohort: Cohort, description: dict[str, Any]) -> str:
    size = f"{counted(len(cohort.subjects), 'subject')}, {counted(len(cohort.features), 'feature')}"
    lines = {
        "Read": f"{size} ({cohort.kind})",
        "People": description["n_people"] < description["n_subjects"] and description["n_people"],
        "Regions": description["n_regions"],
        "Groups": listing((f"{label} ({n})" for label, n in description["classes"].items()), 20),
        "Target": cohort.continuous
        and f"a score with {description['n_values']:,} different values",
        "Positive": cohort.positive,
        "Columns": listing(f"{name} ({role[:-7]})" for role, name in cohort.columns.items()),
        "Covariates": listing(cohort.covariates),
    }
    return "\n".join(f"{title + ':':<12}{value}" for title, value in lines.items() if value)


def spare_inputs(target: Path, arguments: Namespace) -> None:
    inputs = [
        *arguments.paths,
        *(getattr(arguments, name, None) for name in (*FILE_OPTIONS, "model", "controls")),
    ]
    if any(path and Path(path).resolve() == target.resolve() for path in inputs):
        raise InputError(
            Problem("Writing it would replace an input.", "Write elsewhere.", str(target))
        )


def inspect(arguments: Namespace) -> None:
    cohort = _read(arguments)
    say(_describe(cohort, cohort.describe()))
    print_design(cohort)
    print_problems(cohort.problems)
    if (target := arguments.export) is None:
        return
    spare_inputs(target, arguments)
    leading = {"subject": cohort.subjects} | ({"label": cohort.labels} if cohort.labels else {})
    rows = (
        [*cells, *values.tolist()]
        for *cells, values in zip(*leading.values(), cohort.X, strict=True)
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, [*leading, *cohort.features], rows)


def _assigned(flag: str, form: str, assignments: list[str]) -> list[tuple[str, str]]:
    if wrong := [text for text in assignments if "=" not in text]:
        raise InputError(Problem(f"{flag} {wrong[0]} has no value.", f"Write {flag} {form}."))
    parts = (text.partition("=") for text in assignments)
    return [(name.strip(), value.strip()) for name, _, value in parts]


def _overrides(assignments: list[str]) -> dict[str, Any]:
    pairs = _assigned("--set", "NAME=VALUE", assignments)
    return {name: None if value.casefold() in ("none", "null") else value for name, value in pairs}


def run(arguments: Namespace) -> None:
    with compiling("kfs", arguments.method or "kfs") as compiled:
        _run(arguments, compiled)


def _run(arguments: Namespace, compiled: Callable[[], object]) -> None:
    from elmscreen import analysis
    from elmscreen.reporting.figures.scene import check_view
    from elmscreen.reporting.folder import prepare_folder
    from elmscreen.running.provenance import Record
    from elmscreen.running.spec import specify_run
    from elmscreen.running.variations.axes import axes_of

    overrides, out = _overrides(arguments.set), arguments.out
    vary = axes_of(_assigned("--vary", "NAME=A,B", arguments.vary))
    request = {
        name: value
        for name in ("method", "preset", "seed")
        if (value := getattr(arguments, name)) is not None
    }
    if arguments.repeat is None:
        cohort = _read(arguments)
    else:
        record = Record.load(arguments.repeat)
        given = {name: value for name, value in cohort_options(arguments).items() if value}
        record.check(cohort := read_cohort(arguments.paths, **record.options() | given))
        request = {"method": record.method, "preset": record.preset, "seed": record.seed} | request
        overrides, vary = record.settings | overrides, vary or record.vary
        print_problems(record.warnings(), sys.stderr)
    description = cohort.describe()
    spec = specify_run(description, **request, overrides=overrides)
    say(_describe(cohort, description), sys.stderr)
    print_design(cohort, sys.stderr)
    print_problems(cohort.problems, sys.stderr)
    manuscript = bool(arguments.manuscript or arguments.show or arguments.figure_columns)
    check_view(arguments.show)  # Before the run, so that none is wasted.
    for path in prepare_folder(out, manuscript=manuscript):
        spare_inputs(path, arguments)
    compiled()
    result = analysis.run(
        cohort,
        spec.method,
        spec.preset,
        spec.seed,
        n_jobs=arguments.workers,
        progress=sys.stderr.isatty(),
        checkpoint=out,
        vary=vary,
        **spec.settings,
    )
    title = Path(arguments.paths[0]).resolve().name
    result.save(
        out,
        title=title,
        subjects=arguments.report_subjects,
        manuscript=manuscript,
        show=arguments.show,
        columns=arguments.figure_columns,
    )
    say(f"{result!r}\nReport: {out / 'report.html'}")


def compare(arguments: Namespace) -> None:
    from pydantic_core import to_json

    from elmscreen import analysis
    from elmscreen.reporting.exports import every_file_name

    comparison = analysis.compare(*arguments.folders)
    say(str(comparison))
    if (out := arguments.out) is not None:
        if out.name in every_file_name() and out.resolve().parent in map(
            Path.resolve, arguments.folders
        ):
            raise InputError(
                Problem("Writing it would replace a result.", "Write elsewhere.", str(out))
            )
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(to_json(comparison, indent=2) + b"\n")
