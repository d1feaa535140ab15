"""What keeps the site light: kept exports, columns of values, and a full disk."""

import os
import resource
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from sqlalchemy import delete

from elmscreen.reporting import exports
from elmscreen_store import blobs, columns, kept_exports
from elmscreen_store.models import ColumnBlock
from elmscreen_web.services import downloads, exporting
from support.processes import gone, site, wait_for
from support.rest import features_of_a_run, start


@pytest.fixture
def run(api, drain, cohort):
    url = start(api, cohort)
    drain()
    return url


def test_many_wait_for_one_workbook_while_the_site_answers(api, stranger, run, monkeypatch):
    monkeypatch.setattr(kept_exports, "_PIECE_BYTES", 1000)
    export = exports.export
    made = []
    asked = []
    release = threading.Event()

    def slowly(result, name):
        made.append((name, result.masks))
        assert release.wait(60)
        return export(result, name)

    def find(*arguments, find=kept_exports.find):
        asked.append(kept := find(*arguments))
        return kept

    def download(_=None):
        return stranger.get(f"/api/v1{run}/tables.xlsx", headers=api.headers).content

    monkeypatch.setattr(exports, "export", slowly)
    monkeypatch.setattr(kept_exports, "find", find)
    with ThreadPoolExecutor(45) as pool:  # The site has 40 threads.
        waiting = pool.map(download, range(45))
        wait_for(lambda: len(asked) == 45)
        assert stranger.get(f"/api/v1{run}", headers=api.headers).json()["status"] == "succeeded"
        release.set()
        [workbook] = set(waiting)
    assert download() == workbook
    assert made == [("tables.xlsx", None)]


def test_a_kept_page_or_report_follows_the_run_and_the_cohorts_name(api, cohort, run, monkeypatch):
    def page():
        return api.get(f"http://testserver{run}").text

    made_in_site = page()
    monkeypatch.setattr(downloads, "_MOST_FEATURES_IN_SITE", 0)
    assert page() == made_in_site
    assert "sub-07" in api.get(f"{run}/report.html?subjects=true").text
    assert "sub-07" not in api.get(f"{run}/report.html").text
    with monkeypatch.context() as patch:
        patch.setattr(exporting, "load_result", None)
        assert page() == made_in_site
    api.patch(cohort, json={"name": "Second wave"})
    assert "Second wave" in api.get(f"{run}/report.html").text
    assert api.get(f"{run}/page").status_code == 404


def test_values_come_from_a_block_of_columns(
    api, database, cohort, run, stored_cohort, monkeypatch
):
    stored = stored_cohort(cohort)
    with database.transaction() as session:  # As for a cohort that an earlier version read.
        session.execute(delete(ColumnBlock))
    monkeypatch.setattr(columns, "_BLOCK_VALUES", 1)
    assert api.get(f"{run}/values").status_code == 200
    monkeypatch.setattr(blobs, "read", None)
    of_region = stored.X[:, (stored.feature_regions == 9).any(axis=1)].mean(axis=1)
    expected = {f"feature={n}": stored.X[:, n] for n in (0, 15, 16, 44)} | {"region=9": of_region}
    for query, values in expected.items():
        boxes = api.get(f"{run}/values?{query}").json()["data"]
        shown = {name: y for box in boxes for name, y in zip(box["text"], box["y"], strict=True)}
        np.testing.assert_allclose([shown[name] for name in stored.subjects], values, atol=1e-3)
    for query in ("feature=45", "region=10"):
        assert api.get(f"{run}/values?{query}").status_code == 404


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux can limit another process's files")
@pytest.mark.slow
def test_a_real_site_exports_in_a_child_and_tells_the_truth_on_a_full_disk(
    tmp_path, study, expected_files
):
    with site(tmp_path, workers=1) as running:
        api = running.api
        features_of_a_run(api, *study)
        [run] = [f"/runs/{run['id']}" for run in api.get("/runs").json()]
        process = psutil.Process(running.process.pid)
        assert api.get(f"{run}/tables.xlsx").content == expected_files["tables.xlsx"]
        [child] = [child for child in process.children() if "popen_loky" in str(child.cmdline())]
        assert child.nice() > process.nice()
        child.kill()
        wait_for(lambda: gone(child))
        wait_for(lambda: api.get(f"{run}/masks.npz").content == expected_files["masks.npz"])

        def limit_files(n_bytes):
            process.rlimit(psutil.RLIMIT_FSIZE, (n_bytes, resource.RLIM_INFINITY))

        def ready():
            return api.get(f"{running.url}/readyz").status_code

        def downloaded():
            return [entry["detail"].split()[0] for entry in api.get("/audit").json()]

        limit_files(4096)
        assert api.get(f"{run}/regions.csv").content == expected_files["regions.csv"]
        assert "disk is full" in api.delete(run).json()["detail"]
        assert (ready(), api.get(run).status_code) == (503, 200)
        limit_files(resource.RLIM_INFINITY)
        assert ready() == 200
        wait_for(lambda: "regions.csv" in downloaded())

        # Room for the log of a deletion, but not for moving it into the database's file.
        def store(n_bytes):
            files = {"files": ("any.txt", os.urandom(n_bytes))}
            return api.post("/cohorts", files=files, data={"read": "false"}).json()["id"]

        store(2**21)
        api.delete(f"/cohorts/{store(1)}")
        store(2**16)
        limit_files(2**21)
        assert (api.delete(run).status_code, api.get(run).status_code) == (204, 404)
        assert "Deleted rows stay" in running.log.read_text()
