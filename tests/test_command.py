import csv
import socket

import numpy as np
import pytest

from elmscreen import __version__, read_cohort
from elmscreen_cli.main import main
from support.cohorts import QUICK_FLAGS, lines, write, write_study
from support.processes import spare_port


@pytest.fixture
def command(capsys):
    def call(*words):
        status = main(list(map(str, words)))
        output = capsys.readouterr()
        return status, output.out + output.err

    return call


def test_run_writes_the_librarys_files(command, study, expected_files, tmp_path):
    write(tmp_path / "summary.json", "{}")
    write(tmp_path / "sites.csv", "of an earlier result")
    status, output = command(
        "run", study[0], "--labels", study[1], "--method", "kfs", *QUICK_FLAGS, "--out", tmp_path
    )
    assert (status, "100%" in output, "tell the groups apart" in output) == (0, True, True)
    written = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert written.pop("report.html").startswith(b"<!doctype html>")
    assert written == expected_files
    assert written["features.csv"].startswith(b"feature,rank,weight,selected")


def test_an_export_reads_back_as_the_same_cohort(command, tmp_path):
    folder, labels = write_study(tmp_path, n=8, n_regions=90)
    matrix = np.loadtxt(folder / "sub-01.txt")
    matrix[0, 1] = matrix[1, 0] = np.nan
    write(folder / "sub-01.txt", matrix)
    export = tmp_path / "out" / "all.csv"
    status, output = command(
        "inspect", folder, "--labels", labels, "--atlas", "aal90", "--export", export
    )
    assert (status, "8 subjects, 4,005 features" in output) == (0, True)
    header, first, *_ = csv.reader(export.read_text().splitlines())
    assert (header[:3], first[0], first[2]) == (
        ["subject", "label", "Precentral_L--Precentral_R"],
        "sub-01",
        "",
    )
    original, again = read_cohort(folder, labels=labels, atlas="aal90"), read_cohort(export)
    for name in ("X", "subjects", "labels", "features", "regions"):
        np.testing.assert_equal(getattr(again, name), getattr(original, name))


def test_faults_exit_with_2_and_name_the_fix(command, tmp_path):
    folder, labels = write_study(tmp_path, n=12, names=("2", "1"))
    run = ("run", folder, "--labels", labels, "--out", tmp_path / "out")
    mine = write(tmp_path / "mine" / "features.csv", "my own")
    faults = {
        "no such file or folder": ("inspect", tmp_path / "nowhere"),
        "lists the built-in atlases": ("inspect", folder, "--atlas", "aal3"),
        "replace an input": ("inspect", folder, "--labels", labels, "--export", labels),
        "Is a directory": ("inspect", folder, "--export", tmp_path),
        "no labels": ("run", folder, "--out", tmp_path / "out"),
        "[--positive 1 | 2]": run,
        "no method 'svm'": (*run, "--method", "svm"),
        "no model file": ("predict", labels, folder, "--out", tmp_path / "p.csv"),
        "NAME=VALUE": (*run, "--set", "n_rounds"),
        "would replace": (*run, "--positive", "1", "--out", mine.parent),
        "There is no GPU": (*run, "--positive", "1", "--method", "sfs", "--set", "device=gpu"),
        "port": ("serve", "--port", "99999", "--data-dir", tmp_path),
    }
    for text, words in faults.items():
        status, output = command(*words)
        assert (status, text in output) == (2, True), output
    assert (mine.read_text(), (tmp_path / "out").exists()) == ("my own", False)


def test_a_port_in_use_and_a_database_that_is_down(command, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, output = command("serve", "--port", taken.getsockname()[1], "--data-dir", tmp_path)
    assert (status, "--port" in output) == (2, True)
    monkeypatch.setenv(
        "ELMSCREEN_DATABASE_URL", f"postgresql://a:secret@127.0.0.1:{spare_port()}/b"
    )
    status, output = command("token", "create")
    assert (status, "cannot be opened" in output, "secret" in output) == (2, True, False)


def test_token_create_prints_only_the_token(command, tmp_path):
    status, output = command("token", "create", "--data-dir", tmp_path)
    assert (status, len(output.split()), output[:4]) == (0, 1, "elm_")


def test_names_cannot_drive_the_terminal(command, tmp_path):
    _, output = command("inspect", write(tmp_path / "t.csv", "id,dx,f\na,\x1b[2Jx,1\nb,y,2\n"))
    assert "?[2Jx" in output


def test_predict_reads_new_subjects_as_the_run_did(command, tmp_path):
    folder, labels = write_study(tmp_path, n=50, n_regions=116)
    (new := tmp_path / "new").mkdir()
    for path in sorted(folder.iterdir())[39:]:
        write(new / path.name, path.read_text()) if path.stem == "sub-40" else path.rename(
            new / path.name
        )
    options = ("--labels", labels, "--atlas", "aal90", "--covariate", "age")
    settings = ("--method", "sfs", "--set", "svm=false", "--set", "n_permutations=0")
    assert command("run", folder, *options, *settings, "--out", tmp_path / "run")[0] == 0
    predict = ("predict", tmp_path / "run/model.npz", new, "--out", out := tmp_path / "p.csv")

    status, output = command(*predict)
    assert (status, "corrects for age" in output, out.exists()) == (2, True, False)
    status, output = command(*predict, "--labels", labels)
    assert (status, "On 10 new subjects" in output, "in training" in output) == (0, True, True)
    validated = list(csv.DictReader(out.read_text().splitlines()))
    assert list(validated[0])[:4] == ["subject", "prediction", "score_control", "score_patient"]

    ages = write(
        tmp_path / "ages.csv",
        lines(("id", "age"), *((f"sub-{n + 1}", 20 + n) for n in range(39, 50))),
    )
    status, output = command(*predict, "--labels", ages)
    assert (status, "Predicted 11 subjects" in output) == (0, True), output
    scores = [row["score_patient"] for row in csv.DictReader(out.read_text().splitlines())]
    assert scores == [row["score_patient"] for row in validated]


def test_a_run_is_repeated_from_its_provenance_on_the_same_data_alone(command, tmp_path):
    folder, labels = write_study(tmp_path, names=("2", "1"))
    data, first, second = (folder, "--labels", labels), tmp_path / "first", tmp_path / "second"
    command(
        "run",
        *data,
        "--positive",
        1,
        "--covariate",
        "age",
        "--seed",
        5,
        *QUICK_FLAGS,
        "--out",
        first,
    )
    repeat = ("run", *data, "--repeat", first / "provenance.json", "--out", second)
    record = first / "provenance.json"
    record.write_text((written := record.read_text()).replace(__version__, "0.0.1", 1))
    assert "made by ELMscreen 0.0.1" in command(*repeat)[1]
    record.write_text(written)
    status, output = command(*repeat)
    assert (status, "made by" in output) == (0, False)
    assert all(path.read_bytes() == (second / path.name).read_bytes() for path in first.iterdir())
    write(folder / "sub-01.txt", np.loadtxt(folder / "sub-01.txt").round(3))
    status, output = command(*repeat)
    assert (status, "not the data" in output) == (2, True)
