"""A new cohort's columns as a model's covariates, whatever they are called and however coded."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from fastnumbers import try_float

from elmscreen.data.balance import cell_text
from elmscreen.data.cohort import Cohort
from elmscreen.prediction.requirements import Requirements
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.features.morphometry import is_head_size
from elmscreen.reading.vocabulary import find_name, plays, same_word

# Standard deviations. Further off, an age is more likely in months than from other people.
_OTHER_UNITS = 5
_LABEL = "label_column"


@dataclass(frozen=True)
class Mapped:
    cohort: Cohort
    """Its covariates are the model's."""
    columns: dict[str, str]
    """The column that each came from."""
    cautions: list[Problem]


def usable_columns(cohort: Cohort) -> dict[str, list[Any]]:
    """Those that can serve. The label cannot: it would decide its own prediction."""
    traits = {column: cohort.demographics[trait] for trait, column in cohort.trait_columns.items()}
    columns = traits | cohort.phenotypes | cohort.covariates
    return {name: cells for name, cells in columns.items() if name != cohort.columns.get(_LABEL)}


def plain_column(needs: Requirements, covariate: str, cohort: Cohort) -> str | None:
    """The column of that name, or else the one that plainly holds the same trait.

    A sex that is coded in numbers is never plain under another name: either could be 1.
    """
    if (column := find_name(covariate, usable_columns(cohort))) is not None:
        return column
    traits = [trait for trait in ("age", "motion") if plays(covariate, trait)]
    traits += ["head_size"] * is_head_size(covariate)
    if plays(covariate, "sex") and needs.covariates[covariate]:
        traits.append("sex")
    return next((cohort.trait_columns[t] for t in traits if t in cohort.trait_columns), None)


def _by_covariate(given: Mapping[str, Any], needs: Requirements, option: str) -> dict[str, Any]:
    """With the names as the model spells them."""
    if strange := [name for name in given if find_name(name, needs.covariates) is None]:
        cause = f"The model has no covariate {listing(strange)}."
        fix = f"It corrects for {listing(needs.covariates) or 'none'}."
        raise InputError(Problem(cause, fix, option=option))
    return {str(find_name(name, needs.covariates)): value for name, value in given.items()}


def _recoded(cells: list[Any], recode: Mapping[str, Any], as_numbers: bool) -> list[Any]:
    table = {same_word(cell_text(old)): cell_text(new) or None for old, new in recode.items()}
    cells = [None if c is None else table.get(same_word(cell_text(c)), c) for c in cells]
    return [try_float(cell) if as_numbers and cell is not None else cell for cell in cells]


def _cautions(needs: Requirements, name: str, column: str, cells: list[Any]) -> Iterator[Problem]:
    numbers = [cell for cell in cells if isinstance(cell, float)]
    if name in needs.codes and (strange := sorted(set(numbers) - set(needs.codes[name]))):
        held, known = listing(map(cell_text, strange)), " and ".join(needs.choices(name))
        cause = f"{column} holds {held}, where {name} held {known} in training."
        yield Problem(cause, "If it is coded otherwise, recode it.", severity="warning")
    if name in needs.scales and numbers:
        mean, spread = needs.scales[name]
        if abs((typical := float(np.median(numbers))) - mean) > _OTHER_UNITS * spread:
            cause = f"{column} is about {typical:.3g}, where {name} was {mean:.3g} in training."
            yield Problem(cause, "Check that both are in the same units.", severity="warning")


def mapped(
    needs: Requirements,
    cohort: Cohort,
    columns: Mapping[str, str],
    recode: Mapping[str, Mapping[str, Any]],
) -> Mapped:
    """``columns`` and ``recode`` are keyed by covariate. Any other takes its `plain_column`."""
    columns, recode = (
        _by_covariate(columns, needs, "columns"),
        _by_covariate(recode, needs, "recode"),
    )
    available, covariates, used = usable_columns(cohort), {}, {}
    errors, cautions = [], list[Problem]()
    for name, levels in needs.covariates.items():
        wanted = columns.get(name)
        column = find_name(wanted, available) if wanted else plain_column(needs, name, cohort)
        if column is None:
            cause = f"The model corrects for {name}, and the cohort has no column {wanted or name}."
            if wanted and find_name(wanted, [cohort.columns.get(_LABEL, "")]):
                cause = f"{wanted} is the label, and so cannot be the covariate {name}."
            fix = f"Map one of its columns to {name}: {listing(available, 20)}."
            fix = fix if available else "Give a table that has it."
            errors.append(Problem(cause, fix, option="columns", choices=tuple(available)))
            continue
        used[name] = column
        covariates[name] = _recoded(available[column], recode.get(name, {}), not levels)
        cautions += _cautions(needs, name, column, covariates[name])
    if errors:
        raise InputError(*errors)
    return Mapped(replace(cohort, covariates=covariates), used, cautions)


def with_site(cohort: Cohort, site_column: str | None) -> Cohort:
    """Reading takes no column with one value for the site, but the model may know that site."""
    column = find_name(site_column or "", cohort.phenotypes)
    if cohort.sites or column is None or "site_column" in cohort.options:
        return cohort
    sites = list(map(cell_text, cohort.phenotypes[column]))
    return replace(cohort, sites=sites) if all(sites) else cohort
