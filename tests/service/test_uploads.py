"""Correcting, renaming and completing an uploaded cohort."""

import hashlib

import pytest

from support.cohorts import zipped
from support.rest import upload


def matrix(value):
    return f"1 {value}\n{value} 1\n"


def study_files(folder):
    return {f"{folder}s{n}.txt": matrix(n / 10) for n in range(1, 4)}


def send(api, cohort, files, field="files", **fields):
    parts = [(field, item) for item in files.items()]
    api.post(f"{cohort}/files", files=parts, data=fields).raise_for_status()


@pytest.fixture
def empty(api):
    return f"/cohorts/{api.post('/cohorts', data={'read': 'false'}).json()['id']}"


@pytest.fixture
def read(api, drain, empty, stored_cohort):
    def read_again():
        api.patch(empty, json={})
        drain()
        return stored_cohort(empty)

    return read_again


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (study_files("study/fc/"), {"s2.txt": matrix(0.9)}),
        (study_files("study/fc/"), {"fc/s2.txt": matrix(0.9)}),
        ({"a.zip": zipped(study_files("fc/"))}, {"s2.txt": matrix(0.9)}),
        (study_files(""), study_files("fc/") | {"fc/s2.txt": matrix(0.9)}),
        (study_files("fc/"), {"b.zip": zipped({"fc/s2.txt": matrix(0.9)})}),
    ],
)
def test_a_corrected_file_replaces_its_twin(api, empty, read, earlier, later):
    send(api, empty, earlier)
    send(api, empty, later)
    cohort = read()
    assert dict(zip(cohort.subjects, cohort.X[:, 0], strict=True)) == {
        "s1": 0.1,
        "s2": 0.9,
        "s3": 0.3,
    }
    assert "Replaced by a later upload" in api.get(f"http://testserver{empty}").text


def test_a_corrected_label_table_replaces_the_one_in_the_archive(api, empty, read):
    table = "id,diagnosis\ns1,patient\ns2,control\ns3,{}\n"
    send(api, empty, {"a.zip": zipped(study_files("fc/") | {"dx.csv": table.format("control")})})
    send(api, empty, {"dx.csv": table.format("patient")}, "labels")
    assert read().labels == ["patient", "control", "patient"]
    send(api, empty, {"study/dx.csv": table.format("control")})
    assert read().labels == ["patient", "control", "control"]


def test_parts_of_one_upload_stay_and_an_unclear_twin_is_refused(api, drain, empty):
    def problems():
        api.patch(empty, json={"options": {"repeats": "keep"}})
        drain()
        return str(api.get(empty).json()["problems"])

    send(api, empty, study_files("ses-1/") | study_files("ses-2/"), upload=1)
    send(api, empty, {"s2.txt": matrix(0.9)}, upload=1)
    assert "eplace" not in problems()
    send(api, empty, {"s2.txt": matrix(0.9)})
    assert "could replace any of ses-1/s2.txt, ses-2/s2.txt" in problems()
    assert api.get(f"{empty}/files").json()[0] == {
        "name": "s2.txt",
        "size": 12,
        "sha256": hashlib.sha256(matrix(0.9).encode()).hexdigest(),
        "upload": 2,
    }


def test_renaming_reads_nothing_again(api, cohort):
    renamed = api.patch(cohort, json={"name": " Second wave "}).json()
    assert (renamed["name"], renamed["status"]) == ("Second wave", "ready")
    assert api.patch(cohort, json={"name": " "}).status_code == 422


def test_a_cohort_that_cannot_be_run_is_not_shown_as_ready(api, drain, study):
    unlabelled = upload(api, study[0])
    drain()
    assert api.get(unlabelled).json()["blocks_runs"][0]["option"] == "label_column"
    for url in ("/", unlabelled):
        page = api.get(f"http://testserver{url}").text
        assert "badge needs_input" in page
        assert "badge ready" not in page
