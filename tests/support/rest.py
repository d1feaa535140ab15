"""The REST calls that tests repeat."""

import json
from unittest.mock import patch

from elmscreen_worker import reader, work
from support.cohorts import QUICK, QUICK_SFS
from support.processes import wait_for


def upload(api, folder, labels=None, **options):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = [("files", (str(path.relative_to(folder)), path.read_bytes())) for path in paths]
    if labels:
        files.append(("labels", (labels.name, labels.read_bytes())))
    response = api.post(
        "/cohorts", files=files, data={"name": "Study", "options": json.dumps(options)}
    )
    assert response.status_code == 201, response.text
    return f"/cohorts/{response.json()['id']}"


def start(api, cohort, preset="default", method="kfs", **settings):
    settings = (QUICK if method == "kfs" else QUICK_SFS) | settings
    body = {"cohort_id": cohort[-16:], "method": method, "preset": preset, "settings": settings}
    return created(api.post("/runs", json=body))


def created(response):
    assert response.status_code == 201, response.text
    return f"/runs/{response.json()['id']}"


def settled(api, url):
    def ended():
        state = api.get(url).json()
        return state["status"] not in ("reading", "queued", "running") and state

    return wait_for(ended, 200)


def work_through(database):
    """Does all waiting work here. Reading skips its child process, which takes a second."""
    with patch.dict(work._HANDLERS, read=lambda db, claim, _: reader.read_and_store(db, claim)):
        while work.work_once(database):
            pass


def features_of_a_run(api, folder, labels, **settings):
    cohort = upload(api, folder, labels)
    assert settled(api, cohort)["status"] == "ready"
    run = start(api, cohort, **settings)
    assert (ended := settled(api, run))["status"] == "succeeded", ended
    return api.get(f"{run}/features.csv").content
