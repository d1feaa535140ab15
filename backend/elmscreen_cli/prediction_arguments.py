"""The arguments of the commands predict and show."""

from argparse import ArgumentParser
from pathlib import Path


def of_predict(parser: ArgumentParser) -> None:
    def repeatable(flag: str, metavar: str, about: str) -> None:
        about = f"{about} (repeatable)"
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=about)

    parser.add_argument("model", type=Path, metavar="MODEL", help="model.npz, or its folder")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv")
    parser.add_argument(
        "--report", type=Path, metavar="DIR", help="also write the report and every table there"
    )
    parser.add_argument(
        "--report-subjects", action="store_true", help="list each subject in the report"
    )
    parser.add_argument(
        "--ids-are-new", action="store_true", help="ids that occur in training name other people"
    )
    parser.add_argument(
        "--same-target", action="store_true", help="the label column only has another name"
    )
    repeatable("--map", "COVARIATE=COLUMN", "the column that holds one of the model's covariates")
    repeatable("--recode", "COVARIATE:OLD=NEW", "one of its values, as the model knows it")
    parser.add_argument(
        "--adapt",
        choices=["none", "unlabelled", "controls"],
        help="correct an unseen site by its other subjects, or by named controls (default: none)",
    )
    repeatable("--control", "ID", "a control to adapt by, who is then not validated")
    parser.add_argument("--controls", type=Path, metavar="FILE", help="such ids, one a line")


def of_show(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="of run --out or predict --report")
    parser.add_argument(
        "--prevalence", type=float, metavar="SHARE", help="give the predictive values, as at 0.02"
    )
    parser.add_argument(
        "--subject",
        action="append",
        default=[],
        metavar="ID",
        help="list the features that drove this prediction (repeatable)",
    )
