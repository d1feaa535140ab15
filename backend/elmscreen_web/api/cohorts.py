"""Cohorts."""

import json
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, File, Form, Query, Response, UploadFile
from pydantic import BaseModel, ConfigDict

from elmscreen.problems import InputError, Problem
from elmscreen.reading import limits
from elmscreen.reading.sources import clean_name
from elmscreen.reporting.design import Choices, Preview
from elmscreen_store.blobs import NewBlob
from elmscreen_store.models import Role
from elmscreen_web.api.shapes import (
    ONE_LINE,
    CohortChange,
    CohortJoin,
    CohortOut,
    FileOut,
    SharingIn,
)
from elmscreen_web.dependencies import Db, Me, Paged
from elmscreen_web.services import cohorts, designs, sharing

router = APIRouter(prefix="/cohorts", tags=["cohorts"])

_UPLOAD: dict[str, Any] = {
    # The margin is for the multipart headers.
    "max_body_size": limits.MOST_UPLOAD_BYTES + 500 * limits.MOST_FILES,
    "form_limits": {"max_files": limits.MOST_FILES},
}


async def _uploads(
    files: Annotated[list[UploadFile] | None, File(description="Data files or archives.")] = None,
    labels: Annotated[UploadFile | None, File(description="The label table.")] = None,
) -> list[NewBlob]:
    given = [(Role.FILE, file) for file in files or []] + [(Role.LABELS, labels)] * bool(labels)
    return [NewBlob(role, clean_name(f.filename or "")[-1000:], f.file) for role, f in given if f]


Uploads = Annotated[list[NewBlob], Depends(_uploads)]


class Selection(BaseModel):
    """What is left out stays as the cohort has it."""

    model_config = ConfigDict(extra="forbid")

    where: list[str] = []
    match: list[str] = []


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError, RecursionError:
        value = None
    if not isinstance(value, dict):
        raise InputError(Problem("options is not a JSON object.", 'Write {"label_column": "DX"}.'))
    return value


@router.post("", status_code=201, **_UPLOAD)
def create_cohort(
    database: Db,
    user: Me,
    uploads: Uploads,
    name: Annotated[str, Form(max_length=200, pattern=ONE_LINE)] = "",
    options: Annotated[str, Form(description="The cohort options, as JSON.")] = "{}",
    read: Annotated[bool, Form(description="False waits for more files and a PATCH.")] = True,
) -> CohortOut:
    """Upload a cohort. It is read in the background: poll until `status` is not `reading`."""
    cohort = cohorts.create(database, user, name.strip(), _json_object(options), uploads, read=read)
    return CohortOut.model_validate(cohort)


@router.post("/example", status_code=201)
def create_example(database: Db, user: Me) -> CohortOut:
    """A synthetic cohort with a planted difference."""
    return CohortOut.model_validate(cohorts.create_example(database, user))


@router.post("/join", status_code=201)
def join_cohorts(body: CohortJoin, database: Db, user: Me) -> CohortOut:
    """A new cohort with the features of several cohorts of the same people."""
    cohort = cohorts.create_join(database, user, body.name, body.cohort_ids, body.options)
    return CohortOut.model_validate(cohort)


@router.get("")
def list_cohorts(database: Db, user: Me, paging: Paged) -> list[CohortOut]:
    """Yours and those shared with you, newest first."""
    return paging.answer(CohortOut, cohorts.newest(database, user, paging.window))


@router.get("/{cohort_id}")
def get_cohort(cohort_id: str, database: Db, user: Me) -> CohortOut:
    return CohortOut.model_validate(cohorts.get(database, user, cohort_id))


@router.patch("/{cohort_id}")
def change_cohort(cohort_id: str, body: CohortChange, database: Db, user: Me) -> CohortOut:
    """Add to the options, or take one back with null, and read the files again.

    A `name` alone renames the cohort, and reads nothing.
    """
    if body.name is not None:
        renamed = cohorts.rename(database, user, cohort_id, body.name)
        if "options" not in body.model_fields_set:
            return CohortOut.model_validate(renamed)
    return CohortOut.model_validate(cohorts.read_again(database, user, cohort_id, body.options))


@router.delete("/{cohort_id}", status_code=204)
def delete_cohort(cohort_id: str, database: Db, user: Me) -> None:
    """Delete the cohort with its runs and results, and the files that no other is read from."""
    cohorts.remove(database, user, cohort_id)


@router.get("/{cohort_id}/review")
def review_cohort(cohort_id: str, database: Db, user: Me) -> dict[str, Any]:
    """The subjects, their flow, the participants' table, and plotly figures of the group means."""
    return cohorts.review(database, user, cohort_id)


@router.get("/{cohort_id}/{table}.csv", response_class=Response)
def get_cohort_table(
    cohort_id: str, table: Literal["flow", "participants"], database: Db, user: Me
) -> Response:
    """As a run of the cohort writes it."""
    headers = {"Content-Disposition": f'attachment; filename="{table}.csv"'}
    return Response(designs.table(database, user, cohort_id, table), 200, headers, "text/csv")


@router.get("/{cohort_id}/columns")
def list_columns(cohort_id: str, database: Db, user: Me) -> Choices:
    """What `where` and `match` can name, with each column's values before any rule."""
    return designs.choices(database, user, cohort_id)


@router.post("/{cohort_id}/preview")
def preview_selection(cohort_id: str, body: Selection, database: Db, user: Me) -> Preview:
    """Who would be in the cohort with these rules and this matching. Nothing changes."""
    return designs.preview(database, user, cohort_id, body.model_dump(exclude_unset=True))


@router.post("/{cohort_id}/derive", status_code=201)
def derive_cohort(cohort_id: str, body: CohortChange, database: Db, user: Me) -> CohortOut:
    """A new cohort from the same files, with `options` laid over this one's. Poll it as usual."""
    cohort = designs.derive(database, user, cohort_id, body.name or "", body.options)
    return CohortOut.model_validate(cohort)


@router.get("/{cohort_id}/files")
def list_files(cohort_id: str, database: Db, user: Me) -> list[FileOut]:
    return [FileOut.model_validate(blob) for blob in cohorts.files(database, user, cohort_id)]


@router.post("/{cohort_id}/files", **_UPLOAD)
def add_files(
    cohort_id: str,
    database: Db,
    user: Me,
    uploads: Uploads,
    upload: Annotated[
        int | None,
        Form(ge=0, le=10**9, description="The same in all parts of one upload. Default: the next."),
    ] = None,
) -> CohortOut:
    """Add files. Each replaces its twin from an earlier upload. A PATCH then reads the cohort."""
    return CohortOut.model_validate(cohorts.add_files(database, user, cohort_id, uploads, upload))


@router.delete("/{cohort_id}/files")
def remove_file(
    cohort_id: str, name: Annotated[str, Query(pattern=ONE_LINE)], database: Db, user: Me
) -> CohortOut:
    """Remove one file. A PATCH then reads the cohort."""
    return CohortOut.model_validate(cohorts.remove_file(database, user, cohort_id, name))


@router.get("/{cohort_id}/sharing")
def get_sharing(cohort_id: str, database: Db, user: Me) -> sharing.Sharing:
    return sharing.get(database, user, cohort_id)


@router.put("/{cohort_id}/sharing")
def set_sharing(cohort_id: str, body: SharingIn, database: Db, user: Me) -> sharing.Sharing:
    """They may see and run the cohort, and download its results.

    Nobody else keeps access, and their runs of it are cancelled.
    """
    return sharing.replace(database, user, cohort_id, body.lab, body.members, body.revision)
