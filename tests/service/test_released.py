"""Data folders that released versions wrote, with scripts/released_folder.py."""

import csv
import json
import re
import zipfile
from dataclasses import asdict
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from elmscreen import __version__
from elmscreen.methods.registry import METHODS
from elmscreen_store.database import Database
from elmscreen_store.models import Unit
from elmscreen_store.settings import Settings
from elmscreen_web.app import create_app
from elmscreen_web.services import accounts
from support.rest import created, work_through

ARCHIVES = sorted((Path(__file__).parents[1] / "released").glob("*.zip"))
each_method = pytest.mark.parametrize("method", ["kfs", "sfs"])

pytestmark = pytest.mark.xdist_group("released")


class Upgraded:
    def __init__(self, version, folder, database, api):
        self.version = version
        self.exported = folder / "exported"
        self.database = database
        self.api = api
        ids = json.loads((folder / "runs.json").read_text())
        self.runs = {title: f"/runs/{run_id}" for title, run_id in ids.items()}
        self.at_start = {title: api.get(run).json() for title, run in self.runs.items()}
        self.cohorts = {cohort["name"]: cohort["id"] for cohort in api.get("/cohorts").json()}

    def page(self, url):
        return self.api.get(f"http://testserver{url}").raise_for_status().text

    def finished(self, run):
        work_through(self.database)
        ended = self.api.get(run).json()
        assert ended["status"] == "succeeded", ended["error"]
        return ended


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.stem)
def lab(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(folder)
    database = Database(Settings(data_dir=folder / "data", database_url=None, broker_url=None))
    database.migrate()
    headers = {"Authorization": f"Bearer {accounts.create_api_token(database, None)}"}
    with TestClient(create_app(database), "http://testserver/api/v1", headers=headers) as api:
        yield Upgraded(request.param.stem, folder, database, api)
    database.engine.dispose()


def columns(text):
    rows = list(csv.DictReader(text.splitlines()))
    return {name: [row[name] for row in rows] for name in rows[0]}


def test_every_cohort_and_run_has_its_page(lab):
    work_through(lab.database)
    for name, cohort_id in lab.cohorts.items():
        assert "What was read" in lab.page(f"/cohorts/{cohort_id}"), name
    for run in lab.runs.values():
        assert run in lab.page("/")
        parts = re.findall(f'href="({run}/[a-z]+)"', page := lab.page(run))
        assert "Delete this run" in page + "".join(map(lab.page, parts))
    ids = "&".join(f"run={lab.runs[f'{method}-finished'][-16:]}" for method in ("kfs", "sfs"))
    assert "KFS-ELM" in lab.page(f"/compare?{ids}")
    assert "upload" in lab.page("/audit")


@each_method
@pytest.mark.parametrize("state", ["finished", "score", "prediction"])
def test_a_finished_run_keeps_its_figures(lab, method, state):
    title = f"{method}-{state}"
    run = lab.runs[title]
    then = json.loads((lab.exported / title / "summary.json").read_text())
    now = lab.api.get(f"{run}/summary.json").json()
    metric = then["metric"]
    assert now["version"] == lab.version
    assert now["held_out"][metric] == then["held_out"][metric]
    assert then["verdict"]["headline"] in lab.page(run)
    for path in (lab.exported / title).glob("*.csv"):
        table = columns(lab.api.get(f"{run}/{path.name}").text)
        for name, values in columns(path.read_text()).items():
            assert table[name] == values, (path.name, name)


@each_method
def test_stored_settings_have_todays_shape(lab, method):
    """A new setting fails this until a migration adds it."""
    defaults = asdict(METHODS[method].presets["default"]) | asdict(METHODS[method].design)
    assert lab.at_start[f"{method}-finished"]["settings"].keys() == defaults.keys()


@each_method
def test_every_download_on_the_page_works(lab, method):
    run = lab.runs[f"{method}-finished"]
    prefix = f'href="/api/v1{run}/'
    names = {text.partition('"')[0] for text in lab.page(f"{run}/manuscript").split(prefix)[1:]}
    assert {"report.html", "tables.xlsx", "model.npz", "methods.txt"} <= names
    for name in [*names, "values?feature=14", "values?region=5", "manuscript.docx"]:
        assert lab.api.get(f"{run}/{name}").raise_for_status().content, name


@each_method
def test_a_stored_model_predicts_as_it_did(lab, method):
    ids = {"run_id": lab.runs[f"{method}-finished"][-16:], "cohort_id": lab.cohorts["Newcomers"]}
    lab.finished(run := created(lab.api.post("/runs/predict", json=ids)))
    then = columns((lab.exported / f"{method}-prediction/predictions.csv").read_text())
    now = columns(lab.api.get(f"{run}/predictions.csv").text)
    assert (now["subject"], now["prediction"]) == (then["subject"], then["prediction"])


@each_method
def test_what_goes_on_or_is_copied_comes_from_this_version_alone(lab, method):
    assert not lab.at_start[f"{method}-running"]["has_result"]
    cancelled = lab.runs[f"{method}-cancelled"]
    assert lab.api.get(cancelled).json()["summary"]["version"] == lab.version
    assert "computes all of it anew" in lab.page(cancelled)
    assert not lab.api.post(f"{cancelled}/resume").json()["has_result"]

    copy = created(lab.api.post(lab.runs[f"{method}-finished"] + "/copy", json={}))
    request = {name: lab.api.get(copy).json()[name] for name in ("cohort_id", "method", "settings")}
    lab.finished(fresh := created(lab.api.post("/runs", json=request)))
    for run in (cancelled, lab.runs[f"{method}-running"], copy):
        assert lab.finished(run)["summary"]["version"] == __version__
        for name in ("features.csv", "summary.json"):
            assert lab.api.get(f"{run}/{name}").content == lab.api.get(f"{fresh}/{name}").content
        with lab.database.transaction() as session:
            units = session.scalars(select(Unit).where(Unit.run_id == run[-16:])).all()
        assert all(unit.version == __version__ and unit.attempt == 1 for unit in units)
