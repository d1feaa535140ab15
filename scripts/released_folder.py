"""Writes tests/released/VERSION.zip: a small data folder, and files that its version exported.

Run it once for each release, with that release's own code:

    cd CHECKOUT_OF_THE_RELEASE && ./run python PATH/TO/released_folder.py PATH/TO/tests/released

The archive holds ``data/``, ``runs.json`` (the runs' ids, by method and state) and ``exported/``.
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient

from elmscreen import __version__
from elmscreen_store import queue
from elmscreen_store.database import SQLITE_FILE, Database
from elmscreen_store.settings import Settings
from elmscreen_web.app import create_app
from elmscreen_web.services import accounts
from elmscreen_worker.work import work_once

N_SUBJECTS = 32
N_REGIONS = 6
SETTINGS = {
    "kfs": {"n_rounds": 4, "n_hidden": 60, "n_candidates": 10, "n_folds": 2, "n_permutations": 1},
    "sfs": {"n_candidates": 5, "n_folds": 2, "n_permutations": 1},
}
EXPORTED = ("summary.json", "features.csv", "predictions.csv")


def synthetic_files(seed: int) -> list[tuple[str, tuple[str, str]]]:
    """A matrix for each subject, in which patients differ in three edges, and the labels."""
    rng = np.random.default_rng(seed)
    files = []
    table = "id,diagnosis,site,age,score\n"
    for row in range(N_SUBJECTS):
        subject = f"sub-{seed}{row:02}"
        is_patient = row % 2
        half = np.triu(rng.normal(0, 0.1, (N_REGIONS, N_REGIONS)), 1)
        half[0, 1:4] += 0.25 * is_patient
        matrix = (half + half.T + np.eye(N_REGIONS)).round(4)
        text = "".join(" ".join(map(str, line)) + "\n" for line in matrix)
        files.append(("files", (f"matrices/{subject}.txt", text)))
        diagnosis = "patient" if is_patient else "control"
        score = 50 + 40 * half[0, 1] + rng.normal()
        table += f"{subject},{diagnosis},{'AB'[row // 2 % 2]},{rng.integers(20, 60)},{score:.2f}\n"
    return [*files, ("labels", ("labels.csv", table))]


class Lab:
    def __init__(self, folder: Path) -> None:
        self.database = Database(Settings(data_dir=folder, database_url=None, broker_url=None))
        self.database.migrate()
        token = accounts.create_api_token(self.database, None)
        self.api = TestClient(
            create_app(self.database),
            base_url="http://testserver/api/v1",
            headers={"Authorization": f"Bearer {token}"},
        )

    def post(self, url: str, **request: object) -> str:
        return self.api.post(url, **request).raise_for_status().json()["id"]

    def upload(self, name: str, seed: int, **options: object) -> str:
        fields = {"name": name, "options": json.dumps(options)}
        return self.post("/cohorts", files=synthetic_files(seed), data=fields)

    def start(self, cohort: str, method: str, **settings: object) -> str:
        settings = SETTINGS[method] | {"device": "cpu"} | settings
        return self.post(
            "/runs", json={"cohort_id": cohort, "method": method, "settings": settings}
        )

    def finish_all(self) -> None:
        while work_once(self.database):
            pass

    def stop_halfway(self, run: str) -> str:
        """Cancel it once it has a preliminary result."""
        while not self.api.get(f"/runs/{run}").json()["has_result"]:
            work_once(self.database)
        assert self.api.post(f"/runs/{run}/cancel").json()["status"] == "cancelled"
        return run


def fill(lab: Lab) -> dict[str, str]:
    groups = lab.upload("Groups", 1, label_column="diagnosis", covariates=["age"])
    scores = lab.upload("Scores", 1, label_column="score")
    newcomers = lab.upload("Newcomers", 2, label_column="diagnosis", covariates=["age"])
    lab.finish_all()
    runs = {}
    for method in SETTINGS:
        runs[f"{method}-finished"] = lab.start(groups, method)
        runs[f"{method}-score"] = lab.start(scores, method, n_permutations=0)
        lab.finish_all()
        ids = {"run_id": runs[f"{method}-finished"], "cohort_id": newcomers}
        runs[f"{method}-prediction"] = lab.post("/runs/predict", json=ids)
        lab.finish_all()
        for state in ("cancelled", "running"):
            runs[f"{method}-{state}"] = lab.stop_halfway(lab.start(groups, method))
    for method in SETTINGS:
        lab.post(f"/runs/{runs[f'{method}-running']}/resume")
    for _ in SETTINGS:
        work_once(lab.database)
    assert queue.claim(lab.database), "One unit is left with a worker, as after a power cut."
    lab.upload("Unread", 3, label_column="diagnosis")
    return runs


def main(destination: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(destination / f"{__version__}.zip", "w", zipfile.ZIP_LZMA) as archive,
    ):
        lab = Lab(Path(folder))
        runs = fill(lab)
        archive.writestr("runs.json", json.dumps(runs, indent=2))
        for title, run in runs.items():
            for name in EXPORTED:
                if (answer := lab.api.get(f"/runs/{run}/{name}")).is_success:
                    archive.writestr(f"exported/{title}/{name}", answer.content)
        lab.database.engine.dispose()
        archive.write(Path(folder) / SQLITE_FILE, f"data/{SQLITE_FILE}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
