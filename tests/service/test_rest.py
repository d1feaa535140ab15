import json

import pytest
from sqlalchemy import func, select

from elmscreen.reading import limits
from elmscreen_store import blobs
from elmscreen_store.models import Base
from support.cohorts import lines, write, write_study, zipped
from support.rest import created, start, upload


def test_a_run_gives_the_librarys_files(api, drain, study, expected_files, monkeypatch):
    monkeypatch.setattr(blobs, "_CHUNK_BYTES", 1000)
    cohort = upload(api, *study)
    assert api.get(cohort).json()["status"] == "reading"
    assert api.post("/runs", json={"cohort_id": cohort[-16:]}).status_code == 409
    drain()
    assert api.get(cohort).json()["description"]["classes"] == {"control": 20, "patient": 20}
    run = start(api, cohort)
    assert (api.get(run).json()["status"], api.get(f"{run}/features.csv").status_code) == (
        "queued",
        409,
    )
    drain()

    ended = api.get(run).json()
    assert (ended["status"], ended["progress"]) == ("succeeded", 1)
    assert ended["summary"] == json.loads(expected_files["summary.json"])
    assert {name: api.get(f"{run}/{name}").content for name in expected_files} == expected_files
    assert api.get(f"{run}/sites.csv").status_code == 404
    events = api.get(f"{run}/events")
    assert events.headers["content-type"].startswith("text/event-stream")
    assert json.loads(events.text.removeprefix("data:"))["status"] == "succeeded"
    report = api.get(f"{run}/report.html").text
    assert ended["summary"]["verdict"]["headline"] in report
    assert "sub-07" not in report
    assert api.post(f"{run}/cancel").json()["status"] == "succeeded"


def test_questions_are_answered_without_a_new_upload(api, drain, tmp_path):
    folder, labels = write_study(tmp_path, names=("2", "1"))
    write(folder / "sub-99.txt", (folder / "sub-01.txt").read_text())
    write(labels, labels.read_text().replace("diagnosis", "arm"))
    cohort = upload(api, folder, labels)
    drain()
    asked = api.get(cohort).json()
    assert asked["status"] == "needs_input"
    assert {p["option"] for p in asked["problems"] if p["severity"] == "error"} == {
        "label_column",
        "skip_unlabelled",
    }

    assert (
        api.patch(cohort, json={"options": {"label_column": "arm"}}).json()["status"] == "reading"
    )
    api.patch(cohort, json={"options": {"skip_unlabelled": True}})
    drain()
    refusal = api.post("/runs", json={"cohort_id": cohort[-16:]})
    assert (refusal.status_code, refusal.json()["problems"][0]["choices"]) == (422, ["1", "2"])
    api.patch(cohort, json={"options": {"positive": 1}})
    drain()

    run = start(api, cohort)
    api.patch(cohort, json={"options": {"exclude": ["sub-01"], "positive": None}})
    drain()
    assert api.get(cohort).json()["description"]["n_subjects"] == 39
    summary = api.get(run).json()["summary"]
    assert (summary["n_subjects"], summary["positive"]) == (40, "1")


def test_files_arrive_in_parts_and_may_be_sent_twice(api, drain, study):
    paths = sorted(study[0].iterdir())
    cohort = f"/cohorts/{api.post('/cohorts', data={'read': 'false'}).json()['id']}"
    for part in (paths[:25], paths[20:]):
        api.post(
            f"{cohort}/files", files=[("files", (f"fc/{p.name}", p.read_bytes())) for p in part]
        )
    api.post(
        f"{cohort}/files",
        files={"files": ("../fc/junk.mat", b"x"), "labels": ("l.csv", study[1].read_bytes())},
    )
    drain()
    assert (api.get(cohort).json()["status"], len(api.get(f"{cohort}/files").json())) == (
        "uploading",
        42,
    )
    api.delete(f"{cohort}/files", params={"name": "fc/junk.mat"})
    api.patch(cohort, json={})
    drain()
    review = api.get(f"{cohort}/review").json()
    assert (len(review["subjects"]["subject"]), review["balance"]["cells"][0]) == (40, ["20", "20"])


def test_more_than_a_thousand_files_in_one_request(api, drain):
    files = [("files", (f"s{n}.txt", f"1 {n + 2}\n{n + 2} 1\n")) for n in range(1100)]
    cohort = f"/cohorts/{api.post('/cohorts', files=files).json()['id']}"
    drain()
    assert api.get(cohort).json()["description"]["n_subjects"] == 1100


def test_joined_cohorts_run_and_outlive_their_parts(api, drain, database, study, tmp_path):
    rows = ((n, 2 + n / 100, 3 - n % 7 / 10) for n in range(1, 41))
    write(
        tmp_path / "fs/t.csv",
        lines(("lh.aparc.thickness", "lh_cuneus_thickness", "lh_insula_thickness"), *rows),
    )
    parts = [upload(api, tmp_path / "fs"), upload(api, *study)]
    drain()
    joined = api.post("/cohorts/join", json={"cohort_ids": [part[-16:] for part in parts]}).json()
    assert [api.delete(part).status_code for part in parts] == [204, 204]
    drain()
    run = start(api, f"/cohorts/{joined['id']}")
    drain()
    assert api.get(run).json()["summary"]["n_features"] == 47
    assert api.get(f"http://testserver{run}").status_code == 200

    api.delete(f"/cohorts/{joined['id']}")
    with database.transaction() as session:
        tables = Base.metadata.tables.items()
        kept = {
            name
            for name, table in tables
            if session.scalar(select(func.count()).select_from(table))
        }
    assert kept == {"users", "tokens", "audit"}


def test_an_option_cannot_name_a_file_on_the_server(api, drain, study):
    cohort = upload(api, study[0], atlas=str(study[1]))
    drain()
    assert "not among the cohort's files" in api.get(cohort).json()["problems"][0]["cause"]


def test_an_unreadable_upload_fails_with_the_files_name(api, drain):
    created = api.post("/cohorts", files={"files": ("a.zip", zipped({"s1.npy": b"junk"}))}).json()
    drain()
    state = api.get(f"/cohorts/{created['id']}").json()
    assert (state["name"], state["status"], state["problems"][0]["file"]) == (
        "a.zip",
        "failed",
        "a.zip/s1.npy",
    )


def test_bad_requests_get_one_shape_of_error(api, drain, study, monkeypatch):
    cohort, file = upload(api, *study), {"files": ("a.txt", b"1 2")}
    drain()
    monkeypatch.setattr(limits, "MOST_UPLOAD_BYTES", 2)
    answers = {
        "No files": api.post("/cohorts", data={"name": "x"}),
        "not a JSON object": api.post("/cohorts", files=file, data={"options": "[" * 5000}),
        "no cohort option label": api.post(
            "/cohorts", files=file, data={"options": '{"label": 1}'}
        ),
        "name": api.post("/cohorts", files=file, data={"name": "a\0b"}),
        "over the limit": api.post("/cohorts", files=file),
        "time_axis": api.patch(cohort, json={"options": {"time_axis": "up"}}),
        "n_rounds": api.post(
            "/runs", json={"cohort_id": cohort[-16:], "settings": {"n_rounds": 0}}
        ),
        "no GPU": api.post(
            "/runs", json={"cohort_id": cohort[-16:], "settings": {"device": "gpu"}}
        ),
        "cohort_id": api.post("/runs", json={}),
        "no such cohort": api.post("/runs", json={"cohort_id": "\0"}),
        "no such run": api.get("/runs/1"),
    }
    for text, answer in answers.items():
        assert (400 <= answer.status_code < 500, text in answer.json()["detail"]) == (True, True), (
            text
        )
    assert api.post("/runs", content=b" " * 2**21).status_code == 413
    assert len(api.get("/cohorts").json()) == 1


@pytest.mark.parametrize("method", ["kfs", "sfs"])
def test_users_text_stays_text_on_every_page(api, drain, tmp_path, method):
    text = "</script><img src=x>"
    rows = (
        [f"{text}{n}", f"{text}{n % 2}", f"{text}{n // 10}", n % 2 + n / 50, n % 3]
        for n in range(20)
    )
    write(tmp_path / "in/<b>.csv", lines(("id", "dx", "site", f"{text}a", f"{text}b"), *rows))
    cohort = upload(api, tmp_path / "in", positive=f"{text}1")
    drain()
    run = start(api, cohort, method=method)
    drain()
    ids = {"run_id": run[-16:], "cohort_id": cohort[-16:]}
    prediction = created(api.post("/runs/predict", json=ids))
    drain()
    for url in ("/", cohort, run, prediction, f"/api/v1{run}/report.html"):
        page = api.get(f"http://testserver{url}")
        assert (page.status_code, "<img src=x" in page.text, "<b>.csv" in page.text) == (
            200,
            False,
            False,
        )
    assert "&lt;img src=x" in page.text
