"""Subjects' values of one feature or region, read without loading the cohort."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import exists, insert, select
from sqlalchemy.orm import Session

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen_store.models import ColumnBlock

_BLOCK_VALUES = 2**16
_FEWEST_COLUMNS = 16


class Column(NamedTuple):
    block: Cohort
    """A cohort of the same subjects with a few of the features."""
    place: int


def _region_means(cohort: Cohort) -> tuple[Array, list[str]]:
    """(subjects, regions), and the regions' names. One without connections gets no name."""
    means = np.full((len(cohort.subjects), len(cohort.regions)), np.nan)
    names = [""] * len(cohort.regions)
    if (ends := cohort.feature_regions) is not None:
        is_edge = ends[:, 1] >= 0
        for region in np.unique(ends[is_edge]):
            edges = cohort.X[:, is_edge & (ends == region).any(axis=1)]
            means[:, region] = np.ma.masked_invalid(edges).mean(axis=1).filled(np.nan)
            names[region] = cohort.regions[region].name
    return means, names


def store(session: Session, data_id: int, cohort: Cohort) -> None:
    width = max(_FEWEST_COLUMNS, _BLOCK_VALUES // len(cohort.subjects))
    bare = replace(
        cohort,
        regions=[],
        feature_regions=None,
        covariates={},
        demographics={},
        phenotypes={},
        table_columns=[],
        problems=[],
    )
    for of_regions, (X, names) in enumerate([(cohort.X, cohort.features), _region_means(cohort)]):
        for first in range(0, len(names), width):
            part = slice(first, first + width)
            block = replace(bare, X=X[:, part].astype(np.float32), features=names[part])
            key = {"blob_id": data_id, "of_regions": bool(of_regions), "first_column": first}
            session.execute(insert(ColumnBlock), key | {"data": block.to_bytes()})


def are_stored(session: Session, data_id: int) -> bool:
    """They are not for a cohort that was read before 0.3.0."""
    return bool(session.scalar(select(exists().where(ColumnBlock.blob_id == data_id))))


def load(session: Session, data_id: int, number: int, *, of_regions: bool) -> Column | None:
    query = select(ColumnBlock).where(
        ColumnBlock.blob_id == data_id,
        ColumnBlock.of_regions == of_regions,
        ColumnBlock.first_column <= number,
    )
    if (stored := session.scalar(query.order_by(ColumnBlock.first_column.desc()).limit(1))) is None:
        return None
    block = Cohort.from_bytes(stored.data)
    place = number - stored.first_column
    return Column(block, place) if place < len(block.features) and block.features[place] else None
