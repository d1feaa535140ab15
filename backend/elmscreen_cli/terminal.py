"""Printing for people."""

import re
import sys
from collections.abc import Iterable
from typing import TextIO

from pydantic import AliasChoices

from elmscreen.problems import Problem, listing
from elmscreen.reading.options import CohortOptions

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str, file: TextIO | None = None) -> None:
    """Names from users' files must not drive the terminal, nor fail on its encoding."""
    file = file or sys.stdout
    encoding = file.encoding or "utf-8"
    safe = _CONTROL.sub("?", text).encode(encoding, "backslashreplace").decode(encoding)
    print(safe, file=file, flush=True)


def flag(option: str) -> str:
    """The flag of a cohort option. A repeatable one is named in the singular."""
    alias = CohortOptions.model_fields[option].validation_alias
    name = str(alias.choices[-1]) if isinstance(alias, AliasChoices) else option
    return "--" + name.replace("_", "-")


def print_problems(problems: Iterable[Problem], file: TextIO | None = None) -> None:
    for problem in problems:
        hint = ""
        if problem.option in CohortOptions.model_fields:
            choices = f" {listing(problem.choices, 12).replace(', ', ' | ')}" * bool(
                problem.choices
            )
            hint = f" [{flag(problem.option)}{choices}]"
        say(f"{problem.severity}: {problem}{hint}", file)
