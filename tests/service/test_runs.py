"""What can be done with a run: seeing it early, copying it, and applying its model."""

import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from elmscreen_store.models import Unit
from elmscreen_worker.work import work_once
from support.cohorts import lines, write
from support.rest import created, start, upload


def computed(database, run):
    """The kinds of unit that the run computed itself."""
    with database.transaction() as session:
        keys = select(Unit.key).where(Unit.run_id == run[-16:], Unit.cost > 0)
        return {key.split("/")[0] for key in session.scalars(keys)}


def test_the_elms_results_show_while_the_svms_run_and_outlast_a_cancel(api, database, cohort):
    run = start(api, cohort, method="sfs", svm=True)
    while not (early := api.get(run).json())["has_result"]:
        work_once(database)
    assert (early["status"], early["summary"]["complete"]) == ("running", False)
    page = api.get(f"http://testserver{run}/accuracy").text
    assert ("still running" in page, "Models compared" in page, "RBF SVM" in page) == (
        True,
        True,
        False,
    )
    assert api.get(f"{run}/features.csv").status_code == 409
    api.post(f"{run}/cancel")
    assert "the rest is missing" in api.get(f"http://testserver{run}").text
    assert api.post(f"{run}/resume").json()["status"] == "queued"
    keys = [claim.key for claim in iter(lambda: work_once(database), None) if claim.key]
    assert all("svm" in key for key in keys)
    assert "svm_rbf" in api.get(run).json()["summary"]["baselines"]


@pytest.mark.parametrize(
    ("database", "change", "new_work"),
    [
        ("sqlite", {"n_permutations": 4}, {"permuted"}),
        ("postgres", {"n_permutations": 0}, set()),
        (
            "postgres",
            {"n_rounds": 9},
            {"rounds", "half", "fold", "by_weight", "model", "protocol", "permuted"},
        ),
        (
            "sqlite",
            {"n_hidden": 50},
            {
                "focus",
                "blend",
                "curve",
                "findings",
                "half",
                "rounds",
                "fold",
                "by_weight",
                "model",
                "protocol",
                "permuted",
            },
        ),
    ],
    indirect=["database"],
)
def test_a_copy_repeats_no_work_and_equals_a_fresh_run(
    api, database, drain, cohort, change, new_work
):
    first = start(api, cohort, n_permutations=1)
    fresh = start(api, cohort, **{"n_permutations": 1} | change)
    api.patch(cohort, json={"options": {"exclude": ["sub-01"]}})
    drain()
    before = api.get(first).json()
    copy = created(api.post(f"{first}/copy", json={"settings": change}))
    drain()
    assert computed(database, copy) == new_work
    for name in ("features.csv", "summary.json", "regions.csv"):
        assert api.get(f"{copy}/{name}").content == api.get(f"{fresh}/{name}").content
    assert (api.get(first).json(), api.get(copy).json()["source_id"]) == (before, first[-16:])


def test_predicting_another_cohort(api, drain, cohort, study, tmp_path):
    run = start(api, cohort)
    write(tmp_path / "other/t.csv", lines(("id", "f"), ("a", 1), ("b", 2)))
    unlabelled, other = upload(api, study[0]), upload(api, tmp_path / "other")
    ids = [{"run_id": run[-16:], "cohort_id": url[-16:]} for url in (unlabelled, other)]
    assert api.post("/runs/predict", json=ids[0]).status_code == 409
    drain()
    good, bad = (created(api.post("/runs/predict", json=body)) for body in ids)
    drain()
    orphan = created(api.post("/runs/predict", json=ids[0]))
    api.delete(cohort)
    drain()
    assert "has been deleted" in api.get(orphan).json()["error"]
    rows = list(csv.DictReader(api.get(f"{good}/predictions.csv").text.splitlines()))
    assert (len(rows), {row["in_training"] for row in rows}) == (40, {"true"})
    assert "Predicted 40 subjects" in api.get(f"http://testserver{good}").text
    assert "sub-07" not in api.get(f"{good}/report.html").text
    assert "The cohort lacks" in api.get(bad).json()["error"]
    assert api.post(f"{good}/copy", json={}).status_code == 409


def test_an_idempotency_key_starts_one_run_and_lists_come_in_pages(api, cohort):
    def post(key, seed=0):
        body = {"cohort_id": cohort[-16:], "seed": seed}
        return api.post("/runs", json=body, headers={"Idempotency-Key": key})

    with ThreadPoolExecutor(4) as pool:
        assert len(set(map(created, pool.map(post, "aaaa")))) == 1
    assert [post("a", 1).status_code, post("b").status_code, post("c").status_code] == [
        409,
        201,
        201,
    ]
    first = api.get("/runs?limit=2")
    second = api.get(f"http://testserver{first.links['next']['url']}")
    assert (len({run["id"] for run in first.json() + second.json()}), second.links) == (3, {})
