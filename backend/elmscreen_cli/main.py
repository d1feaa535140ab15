"""The command line. Each command's code loads only when it runs, so that --help is quick."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, get_args, get_origin

from elmscreen import __version__
from elmscreen.problems import InputError
from elmscreen.reading.options import CohortOptions
from elmscreen_cli import prediction_arguments
from elmscreen_cli.terminal import flag, print_problems

INPUT_FAULT = 2
INTERRUPTED = 130


def _cohort_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, a folder or an archive")
    group = parser.add_argument_group("cohort options", CohortOptions.__doc__)
    for name, spec in CohortOptions.model_fields.items():
        if spec.annotation is bool:
            group.add_argument(flag(name), action="store_true", help=spec.description)
        elif get_origin(spec.annotation) is list:
            about = f"{spec.description} (repeatable)"
            each = "RULE" if name == "where" else "NAME"
            group.add_argument(flag(name), dest=name, action="append", metavar=each, help=about)
        else:
            choices = [
                choice for option in get_args(spec.annotation) for choice in get_args(option)
            ]
            metavar = None if choices else {"labels": "FILE", "positive": "VALUE"}.get(name, "NAME")
            group.add_argument(
                flag(name), choices=choices or None, metavar=metavar, help=spec.description
            )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="elmscreen", description="Find the features that tell patients from controls."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, about: str, handler: str, under: Any = commands
    ) -> argparse.ArgumentParser:
        subparser: argparse.ArgumentParser = under.add_parser(name, help=about, description=about)
        subparser.set_defaults(handler=handler)
        return subparser

    serve = command("serve", "start the site and its local workers", "servers:serve")
    serve.add_argument("--host", help="default: 127.0.0.1")
    serve.add_argument("--port", type=int, help="default: 8000")
    serve.add_argument(
        "--workers", type=int, metavar="N", help="default: one a core; 0 with a broker"
    )
    worker = command("worker", "compute runs for a site", "servers:worker")
    worker.add_argument("--device", choices=["auto", "cpu", "gpu"], help="default: auto")
    worker.add_argument("--workers", type=int, metavar="N", help="processes (default: one a core)")
    worker.add_argument(
        "--exit-when-idle", type=float, metavar="SECONDS", help="end after so long without work"
    )
    token = command("token", "manage REST tokens", "servers:create_token")
    create = token.add_subparsers(required=True).add_parser("create", help="print a new token")
    create.add_argument("--user", metavar="NAME", help="default: the first administrator")
    user = commands.add_parser("user", help="invite a member, or reset a password")
    people = user.add_subparsers(required=True, metavar="COMMAND")
    invite = command("invite", "print a new member's one-time link", "servers:invite", people)
    invite.add_argument("--email", metavar="ADDRESS")
    invite.add_argument("--admin", action="store_true", help="make them an administrator")
    reset = command("reset", "print a link that sets a new password", "servers:reset", people)
    for subparser in (invite, reset):
        subparser.add_argument("name", metavar="NAME")
    copy = command("copy-database", "back up, restore, or move to Postgres", "servers:copy")
    for name in ("source", "destination"):
        copy.add_argument(name, help="a data folder, a database URL, or - for the configured one")
    health = command("health", "exit with 0 if this machine's part is well", "servers:health")
    health.add_argument("part", choices=["site", "worker"])
    for subparser in (serve, worker, create, invite, reset, health):
        subparser.add_argument(
            "--data-dir", type=Path, metavar="DIR", help="where SQLite keeps the data"
        )

    inspect = command("inspect", "show what is read from a cohort's files", "analysis:inspect")
    inspect.add_argument("--export", type=Path, metavar="FILE.csv", help="write one row a subject")
    _cohort_arguments(inspect)
    run = command("run", "screen a cohort here, with no server", "analysis:run")
    run.add_argument(
        "--method",
        help="kfs (KFS-ELM, the default) or sfs (F-score and forward selection)",
    )
    run.add_argument("--preset", choices=["default", "paper"])
    run.add_argument("--seed", type=int, metavar="N", help="default: 0")
    run.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a run setting (repeatable)",
    )
    run.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="also run with these values of a setting or cohort option (repeatable: a grid)",
    )
    run.add_argument("--workers", type=int, metavar="N", help="default: one a core")
    run.add_argument("--out", type=Path, required=True, metavar="DIR")
    run.add_argument("--repeat", type=Path, metavar="FILE", help="as in this provenance.json")
    run.add_argument(
        "--report-subjects", action="store_true", help="list each subject in the report"
    )
    run.add_argument("--manuscript", action="store_true", help="also write it, and figures/")
    run.add_argument(
        "--show",
        metavar="VIEW",
        help="the manuscript's features: key, fwer, fdr, top, component1, weight5 or round1",
    )
    run.add_argument(
        "--figure-columns", type=int, choices=[1, 2], help="default: what suits each figure"
    )
    _cohort_arguments(run)
    compare = command("compare", "compare saved runs with the first of them", "analysis:compare")
    compare.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="as run --out wrote")
    compare.add_argument("--out", type=Path, metavar="FILE.json", help="write all of it")
    predict = command("predict", "apply a run's model to new subjects", "prediction:predict")
    prediction_arguments.of_predict(predict)
    _cohort_arguments(predict)
    about = "give a result's predictive values, or explain a subject's prediction"
    prediction_arguments.of_show(command("show", about, "prediction:show"))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    atexit.register(gc.freeze)  # Collecting all of numba's objects would delay the exit.
    module, function = arguments.handler.split(":")
    try:
        getattr(import_module(f"elmscreen_cli.{module}"), function)(arguments)
    except InputError as error:
        print_problems(error.problems, sys.stderr)
        return INPUT_FAULT
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"error: {where}{error.strerror or error}", file=sys.stderr)
        return INPUT_FAULT
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
