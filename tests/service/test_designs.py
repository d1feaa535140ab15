"""Rules, matching and further cohorts from one upload, through REST and the command."""

import pytest
from sqlalchemy import func, select

from elmscreen import read_cohort
from elmscreen_cli.main import main
from elmscreen_store.models import Blob, Role
from support.cohorts import QUICK_FLAGS
from support.rest import start, upload
from support.studies import write_sites

DESIGN = {"where": ["age < 18", "site != South"], "match": ["age", "mean_fd"]}


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    return write_sites(tmp_path_factory.mktemp("sites"), n=80, n_regions=6)


def derive(api, cohort, **options):
    response = api.post(f"{cohort}/derive", json={"options": options})
    assert response.status_code == 201, response.text
    return f"/cohorts/{response.json()['id']}"


def n_files(database):
    with database.transaction() as session:
        return session.scalar(select(func.count()).where(Blob.role.in_([Role.FILE, Role.LABELS])))


def test_cohorts_share_one_upload_until_the_last_is_deleted(
    api, database, drain, stored_cohort, sites
):
    whole = upload(api, *sites)
    study = derive(api, whole, **DESIGN)
    by_sex = derive(api, study, label_column="sex", match=None)
    drain()
    assert api.get(study).json()["name"] == "Study (age < 18; site != South; match age, mean_fd)"
    assert (
        stored_cohort(study).digest() == read_cohort(sites[0], labels=sites[1], **DESIGN).digest()
    )
    aside = derive(api, study, where=api.get(f"{study}/review").json()["kept_aside"]["where"])
    assert "(age < 18; site = South;" in api.get(aside).json()["name"]
    renamed = api.patch(by_sex, json={"options": {"where": None}}).json()
    assert renamed["name"] == "Study (label column sex)"
    assert api.delete(f"{study}/files", params={"name": "s000.txt"}).status_code == 409
    for gone in (whole, study):
        assert (api.delete(gone).status_code, n_files(database)) == (204, 81)
    assert api.patch(by_sex, json={"options": {"positive": "F"}}).status_code == 200
    drain()
    assert (set(stored_cohort(aside).sites), stored_cohort(by_sex).positive) == ({"South"}, "F")
    assert len(api.get(f"{aside}/files").json()) == 81
    for gone in (aside, by_sex):
        api.delete(gone)
    assert n_files(database) == 0


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_the_preview_the_cohort_a_run_and_the_command_agree(api, drain, sites, tmp_path, capsys):
    cohort = upload(api, *sites, where=["age < 12"])
    drain()
    columns = {column["name"]: column for column in api.get(f"{cohort}/columns").json()["columns"]}
    assert columns["site"]["levels"] == {"North": 40, "South": 20, "West, upper": 20}
    wrong = api.post(f"{cohort}/preview", json={"where": ["site != Sout"]})
    assert (wrong.status_code, wrong.json()["problems"][0]["option"]) == (422, "where")
    preview = api.post(f"{cohort}/preview", json=DESIGN).json()
    api.patch(cohort, json={"options": DESIGN})
    drain()
    review = api.get(f"{cohort}/review").json()
    assert all(review[name] == preview[name] for name in ("flow", "participants", "advice"))
    run = start(api, cohort)
    drain()
    flags = [word for name, texts in DESIGN.items() for t in texts for word in (f"--{name}", t)]
    words = ["run", sites[0], "--labels", sites[1], *flags, *QUICK_FLAGS, "--workers", "1"]
    assert main([*map(str, words), "--out", str(tmp_path / "out")]) == 0
    assert "site != South" in capsys.readouterr().err
    for name in ("flow.csv", "participants.csv"):
        written = (tmp_path / "out" / name).read_bytes()
        assert api.get(f"{cohort}/{name}").content == api.get(f"{run}/{name}").content == written


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_wrong_rule_is_asked_about_and_only_the_owner_sees_the_columns(api, drain, member, sites):
    cohort = upload(api, *sites, where=["<b>age</b> < 18"])
    drain()
    assert api.get(cohort).json()["status"] == "needs_input"
    page = api.get(f"http://testserver{cohort}").text
    assert ("&lt;b&gt;age&lt;/b&gt; &lt; 18</textarea>" in page, "<b>" in page) == (True, False)
    api.patch(cohort, json={"options": {"where": None}})
    drain()
    other = member("colleague")
    for status in (404, 403):
        assert other.get(f"{cohort}/columns").status_code == status
        for action in ("preview", "derive"):
            assert other.post(f"{cohort}/{action}", json={}).status_code == status
        api.put(f"{cohort}/sharing", json={"lab": True})
    assert other.get(f"{cohort}/participants.csv").status_code == 200
    assert "Match on age" not in other.get(f"http://testserver{cohort}").text
