"""Variations through REST, and the ways on from a run that failed."""

from unittest.mock import patch

import pytest
from sqlalchemy import select

import elmscreen
from elmscreen.data.tables import table_csv
from elmscreen_store.models import Unit
from elmscreen_worker.work import work_once
from support.rest import created, upload
from support.sited_study import QUICK, write_sited_study

VARY = {"covariates": ["none", "age"], "connectivity": ["pearson", "partial"]}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_sited_study(tmp_path_factory.mktemp("sited"))


@pytest.fixture(scope="module")
def expected(files):
    cohort = elmscreen.read_cohort(files[0], labels=files[1], time_axis="rows")
    return elmscreen.run(cohort, vary=VARY, progress=False, **QUICK)._result.tables


@pytest.fixture
def body(api, drain, files):
    cohort = upload(api, *files, time_axis="rows")
    drain()
    return {"cohort_id": cohort[-16:], "settings": QUICK}


def page(api, url):
    return api.get(f"http://testserver{url}").text


def test_a_grid_is_one_run_that_equals_the_librarys(api, database, drain, body, expected):
    plain, grid = (api.post("/runs/estimate", json=body | {"vary": v}).json() for v in ({}, VARY))
    assert (plain["n_analyses"], grid["n_analyses"]) == (1, 4)
    assert grid["core_seconds"] > plain["core_seconds"]
    run = created(api.post("/runs", json=body | {"vary": VARY}, headers={"Idempotency-Key": "a"}))
    assert api.post("/runs", json=body, headers={"Idempotency-Key": "a"}).status_code == 409
    api.patch(f"/cohorts/{body['cohort_id']}", json={"options": {"exclude": ["sub-01"]}})
    while not (early := api.get(run).json())["has_result"]:
        work_once(database)
    assert (early["status"], early["summary"]["complete"]) == ("running", False)
    assert "still running" in page(api, f"{run}/variations")
    drain()
    for name in ("variations", "variation_findings"):
        assert api.get(f"{run}/{name}.csv").content == table_csv(expected[name])
    assert "Covariates: age; Connectivity measure: Partial" in page(api, f"{run}/variations")

    copy = created(api.post(f"{run}/copy", json={"settings": {"n_permutations": 1}}))
    drain()
    with database.transaction() as session:
        keys = session.scalars(select(Unit.key).where(Unit.run_id == copy[-16:], Unit.cost > 0))
        assert {key.split("/")[0] for key in keys} == {"permuted"}
    assert api.get(f"{copy}/variations.csv").content == table_csv(expected["variations"])
    paired = api.get("/runs/compare", params={"run": [run[-16:], copy[-16:]]}).json()["paired"]
    assert (paired[0], paired[1]["difference"], paired[1]["n_shared"]) == (None, 0, 48)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_failed_run_offers_what_can_help(api, drain, body):
    faulty = body | {"vary": {"n_folds": [1]}}
    assert "n_folds is 1" in api.post("/runs", json=faulty).json()["detail"]
    from_a_page = api.post("/runs", json=faulty, headers={"X-Requested-With": "ELMscreen"})
    assert (from_a_page.status_code, '"Folds" is 1' in from_a_page.json()["detail"]) == (422, True)

    run = created(api.post("/runs", json=body | {"vary": {"where": ['site = "<b>age"']}}))
    drain()
    assert (api.get(run).json()["fault"], "Try again" in page(api, run)) == ("settings", False)
    assert "&lt;b&gt;age" in page(api, run)

    copy = created(
        api.post(
            f"{run}/copy",
            json={"reset": ["vary", "n_hidden", "n_folds"], "settings": {"n_folds": 4}},
        )
    )
    state = api.get(copy).json()
    assert (state["vary"], *map(state["settings"].get, QUICK)) == (None, 2, 500, 4, 99)
    assert api.post(f"{run}/copy", json={"reset": ["colour"]}).status_code == 422
    for error, fault, button in ((MemoryError, "memory", "unchanged<"), (KeyError, None, "again<")):
        with patch("elmscreen.running.plan.ScreeningPlan.compute", side_effect=error):
            drain()
        assert (api.get(copy).json()["fault"], button in page(api, copy)) == (fault, True)
        assert api.post(f"{copy}/resume").json()["fault"] is None
