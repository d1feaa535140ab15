"""A run's figures for print, and its manuscript."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from elmscreen.reporting.figures.scene import VIEW_PATTERN
from elmscreen.reporting.publication import MANUSCRIPT, Contents
from elmscreen_web.api.runs import attachment
from elmscreen_web.dependencies import Me, Results
from elmscreen_web.services.exporting import Printed

router = APIRouter(prefix="/runs", tags=["runs"])

Show = Annotated[
    str | None,
    Query(
        pattern=VIEW_PATTERN,
        description="The features: `key`, `fwer`, `fdr`, `top`, `component1`, `weight5` (that "
        "weight or more) or `round1`. By default the key features or, with none, `top`.",
    ),
]
Columns = Annotated[
    int,
    Query(ge=0, le=2, description="1 is 89 mm wide, 2 is 183 mm, and 0 what suits each figure."),
]


@router.get("/{run_id}/figures")
async def list_figures(run_id: str, results: Results, user: Me) -> Contents:
    """The figures that the run has, and the named views of its features."""
    return await results.contents(user, run_id)


@router.get("/{run_id}/figures/{name}", response_class=Response)
async def get_figure(
    run_id: str,
    name: Annotated[str, Path(examples=["main.svg"])],
    results: Results,
    user: Me,
    show: Show = None,
    columns: Columns = 0,
) -> Response:
    """`NAME.svg`, `NAME.pdf` or `NAME.png` (300 dpi). `NAME.txt` is its caption."""
    wanted = Printed(f"figures/{name}", show, columns)
    return attachment(name, await results.printed(user, run_id, wanted))


@router.get(f"/{{run_id}}/{MANUSCRIPT}", response_class=Response)
async def get_manuscript(
    run_id: str, results: Results, user: Me, show: Show = None, columns: Columns = 0
) -> Response:
    """Methods, results, tables, figures with their captions, and references."""
    wanted = Printed(MANUSCRIPT, show, columns)
    return attachment(MANUSCRIPT, await results.printed(user, run_id, wanted))
