"""A whole method, defined here alone, runs through every interface and every export."""

import io
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import openpyxl
import pytest
from fastapi.testclient import TestClient

import elmscreen
from elmscreen.data.limits import bounded
from elmscreen.learners.fscore import best_first, f_scores
from elmscreen.learners.selection import Selection
from elmscreen.methods.method import Method
from elmscreen.methods.registry import METHODS
from elmscreen.methods.settings import MethodSettings
from elmscreen.methods.units import MethodResults, MethodUnits
from elmscreen_cli.main import main
from elmscreen_store.database import Database
from elmscreen_store.settings import Settings
from elmscreen_web.app import create_app
from elmscreen_web.services import accounts
from elmscreen_worker.work import work_once
from support.rest import created, upload


@dataclass(frozen=True, kw_only=True)
class TopSettings(MethodSettings):
    n_kept: int = bounded(5, 1, 100)


class TopUnits(MethodUnits):
    def screen(self, sample, on_progress):
        scores = f_scores(sample.train, sample.subjects)
        ranks = np.argsort(best_first(scores)) + 1
        kept = ranks <= self.settings.n_kept
        return Selection(kept[None], ranks, kept, np.ones(kept.size), scores)

    def describe(self, results, prose):
        prose.say(f"We kept the best {self.selection(results, 0).selected.sum()} by F-score.")

    def reduce(self, results):
        ranks = self.selection(results, 0).ranks
        return MethodResults(tables={"best": {"column": np.argsort(ranks)[:2].tolist()}})


class Top(Method):
    title = "Top F-scores"
    about = "Keeps the best few."
    presets: ClassVar = {"default": TopSettings(n_hidden=50)}
    tables: ClassVar = {"best": "The two best columns"}
    units = TopUnits


@pytest.fixture
def files(monkeypatch, study, tmp_path):
    """What the command writes."""
    monkeypatch.setitem(METHODS, "top", Top())
    words = ["run", study[0], "--labels", study[1], "--method", "top", "--set", "n_kept=3"]
    assert main(list(map(str, [*words, "--out", tmp_path / "out"]))) == 0
    return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}


def test_through_the_command_and_python(files, study):
    assert b"We kept the best 3 by F-score." in files["methods.txt"]
    assert b"The two best columns" in files["report.html"]
    assert "best" in openpyxl.load_workbook(io.BytesIO(files["tables.xlsx"])).sheetnames
    cohort = elmscreen.read_cohort(study[0], labels=study[1])
    result = elmscreen.run(cohort, "top", n_kept=3, progress=False)
    assert result.tables["best"].to_csv(index=False).encode() == files["best.csv"]
    assert result.summary["held_out"]["balanced_accuracy"] > 0.8


def test_through_rest_and_the_pages(files, study, tmp_path):
    database = Database(Settings(data_dir=tmp_path / "data"))
    database.migrate()
    headers = {"Authorization": f"Bearer {accounts.create_api_token(database, None)}"}
    app = create_app(database)
    site = TestClient(app, headers=headers)
    api = TestClient(app, base_url="http://testserver/api/v1", headers=headers)
    cohort = upload(api, *study)
    work_once(database)
    assert "Keeps the best few." in site.get(cohort).text
    request = {"cohort_id": cohort[-16:], "method": "top", "settings": {"n_kept": 3}}
    run = created(api.post("/runs", json=request))
    while work_once(database):
        pass
    assert "The two best columns" in site.get(f"{run}/paper").text
    served = {name: api.get(f"{run}/{name}").raise_for_status().content for name in files}
    assert [served[name] for name in ("features.csv", "best.csv")] == [
        files[name] for name in ("features.csv", "best.csv")
    ]
