"""Who reaches a cohort. The routes come from OpenAPI, so a new one is tested unasked."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.processes import wait_for
from support.rest import created, start, upload

_NAMES = ("model.npz", "roc.txt")


def answers(client, cohort, run):
    """The status of every route and page that names a cohort or a run."""
    ids = {"cohort_id": cohort[-16:], "run_id": run[-16:]}
    statuses = {page: client.get(f"http://testserver{page}").status_code for page in (cohort, run)}
    for path, methods in client.get("http://testserver/openapi.json").json()["paths"].items():
        for method in methods if re.search("{(cohort|run)_id}", path) else ():
            url = "http://testserver" + path.format(
                **ids, table="flow", name=_NAMES["figures" in path]
            )
            body = {} if method == "get" or path.endswith("files") else {"json": {}}
            query = {"name": "sub-01.txt", "subject": "sub-01", "prevalence": 0.1}
            answer = client.request(method, url, params=query, **body)
            statuses[f"{method} {path[7:]}"] = answer.status_code
    statuses["/predict"] = client.get("http://testserver/predict", params=ids).status_code
    for path, body in {
        "/runs": {"cohort_id": ids["cohort_id"]},
        "/runs/estimate": {"cohort_id": ids["cohort_id"]},
        "/runs/predict": ids,
        "/cohorts/join": {"cohort_ids": [ids["cohort_id"], "f" * 16]},
    }.items():
        statuses[f"post {path}"] = client.post(path, json=body).status_code
    return statuses


@pytest.fixture
def run(api, drain, cohort):
    url = start(api, cohort)
    drain()
    return url


def test_a_cohort_is_private_even_from_an_administrator(api, member, cohort, run):
    other, _ = member("other"), member("third")
    api.patch(f"/members/{other.get('/me').json()['id']}", json={"is_admin": True})
    api.put(f"{cohort}/sharing", json={"members": ["third"]})
    start(api, cohort)
    assert set(answers(other, cohort, run).values()) == {404}
    assert other.get("/cohorts").json() == other.get("/runs").json() == []
    [queued] = other.get("/queue").json()["runs"]
    assert (queued["id"], queued["cohort"], queued["user"]) == (None, None, "admin")


@pytest.mark.parametrize("sharing", [{"lab": True}, {"members": ["OTHER"]}])
def test_sharing_allows_seeing_and_running_but_no_change(api, member, cohort, run, sharing):
    other = member("other")
    api.put(f"{cohort}/sharing", json=sharing)
    running = {
        "post /runs",
        "post /runs/estimate",
        "post /runs/predict",
        "post /runs/{run_id}/copy",
    }
    for route, status in answers(other, cohort, run).items():
        allowed = route in running or route.startswith(("get", "/"))
        allowed &= not route.endswith("/columns")  # They hold what the owner's rules left out.
        assert status in ((200, 201) if allowed else (403,)), route
    theirs = start(other, cohort)
    assert (
        other.post(f"{theirs}/cancel").status_code
        == api.post(f"{theirs}/resume").status_code
        == 200
    )
    api.put(f"{cohort}/sharing", json={})
    assert set(answers(other, cohort, theirs).values()) == {404}


def test_an_open_event_stream_ends_with_the_share(api, member, cohort, stranger):
    token = member("other").headers["Authorization"]
    api.put(f"{cohort}/sharing", json={"lab": True})
    run = start(api, cohort)
    with ThreadPoolExecutor(1) as pool:
        stream = pool.submit(stranger.get, f"/api/v1{run}/events", headers={"Authorization": token})
        wait_for(lambda: stranger.app.state.watchers._queues)
        api.put(f"{cohort}/sharing", json={})
        assert stream.result(30).text.count("data:") == 1


def test_the_audit_log_outlives_the_cohort_and_names_no_subject(api, member, cohort, run):
    other, bystander = member("other"), member("bystander")
    api.put(f"{cohort}/sharing", json={"members": ["other"]})
    other.get(f"{run}/features.csv")
    api.delete(cohort)
    entries = [entry for entry in api.get("/audit").json()[::-1] if entry["cohort_id"]]
    assert [(entry["user"], entry["action"]) for entry in entries] == [
        ("admin", "upload"),
        ("admin", "share"),
        ("other", "download"),
        ("admin", "delete"),
    ]
    assert not re.search("sub-|Study", str(entries))
    assert {entry["user"] for entry in bystander.get("/audit").json()} == {"bystander"}


def test_a_form_from_before_a_removal_cannot_give_access_again(api, member, cohort):
    other = member("other")
    opened = api.put(f"{cohort}/sharing", json={"members": ["other"]}).json()
    assert opened["revision"] in api.get(f"http://testserver{cohort}").text
    assert api.put(f"{cohort}/sharing", json=opened | {"members": []}).status_code == 200
    assert api.put(f"{cohort}/sharing", json=opened).status_code == 409
    assert other.get(cohort).status_code == 404


def test_taking_a_share_back_cancels_that_members_work(api, member, drain, study, cohort, run):
    removed = member("removed")
    kept = member("kept")
    api.put(f"{cohort}/sharing", json={"lab": True})
    ids = {"run_id": run[-16:], "cohort_id": upload(removed, *study)[-16:]}
    drain()
    prediction = created(removed.post("/runs/predict", json=ids))
    runs = [start(client, cohort) for client in (api, kept, removed)]
    api.put(f"{cohort}/sharing", json={"members": ["kept"]})
    assert [api.get(url).json()["status"] for url in runs] == ["queued", "queued", "cancelled"]
    assert removed.post(f"{prediction}/resume").status_code == 404
    assert removed.get(prediction).json()["status"] == "cancelled"


def test_an_administrator_hands_over_what_a_leaver_left(api, member, drain, study, cohort):
    leaver = member("leaver")
    heir = member("heir")
    url = f"/members/{leaver.get('/me').json()['id']}"
    api.put(f"{cohort}/sharing", json={"members": ["leaver"]})
    left = upload(leaver, *study)
    drain()
    runs = [start(leaver, left), start(leaver, cohort)]
    assert api.post(f"{url}/hand-over", json={"to": "heir"}).status_code == 409
    api.patch(url, json={"disabled": True})
    assert "Hand over leaver's 1 cohort and 2 runs" in api.get("http://testserver/members").text
    assert heir.post(f"{url}/hand-over", json={"to": "heir"}).status_code == 403
    assert api.post(f"{url}/hand-over", json={"to": "heir"}).json() == {"n_cohorts": 1, "n_runs": 1}

    cancelled = heir.post(f"{runs[0]}/cancel").json()
    assert (cancelled["status"], cancelled["started_by"]) == ("cancelled", "leaver")
    assert "Started by leaver" in heir.get(f"http://testserver{runs[0]}").text
    assert [client.get(runs[1]).status_code for client in (heir, api)] == [404, 200]
    entry = heir.get("/audit").json()[0]
    assert (entry["user"], entry["detail"]) == ("admin", "handed over from leaver to heir")
    assert (api.get(left).status_code, heir.delete(left).status_code) == (404, 204)


def test_the_audit_log_gives_the_names_that_the_reader_may_know(api, member, study, cohort, run):
    upload(member("other"), *study)
    api.get(f"{run}/features.csv")

    def latest():
        return [(entry["cohort_name"], entry["in_words"]) for entry in api.get("/audit").json()]

    assert latest()[0] == ("Study", "features.csv of admin's KFS-ELM run")
    assert latest()[1][0] == "a private cohort of other"
    api.delete(cohort)
    assert latest()[1] == (
        f"a deleted cohort ({cohort[-16:-10]})",
        f"features.csv of a deleted run ({run[-16:-10]})",
    )
    assert not re.search("[0-9a-f]{16}", api.get("http://testserver/audit").text)
