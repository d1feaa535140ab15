"""Input that could pass for something else is read rightly, or asked about."""

import numpy as np
import pytest
from scipy.io import savemat

from elmscreen import InputError, join_cohorts, read_cohort
from support.cohorts import errors, lines, random_matrices, said, upper, write

MATRICES = random_matrices(8)
EDGES = np.array([upper(matrix) for matrix in MATRICES])


def asked(*paths, **options):
    return [problem.option for problem in errors(*paths, **options)]


def write_all(folder, names):
    for name, matrix in zip(names.split(), MATRICES, strict=False):
        write(folder / f"{name}.txt", matrix)
    return folder


def noise(n, width):
    return np.random.default_rng(n).normal(size=(10 + 7 * n, width))


NO_SERIES = {
    "stacked matrices": lambda n: np.vstack(MATRICES[: 2 + n]),
    "coordinates": lambda n: noise(n, 3),
    "an index in the middle": lambda n: np.insert(noise(n, 4), 2, np.arange(10 + 7 * n) % 4, 1),
    "a clock": lambda n: np.insert(noise(n, 4), 0, 0.72 * np.arange(10 + 7 * n), 1),
    "motion": lambda n: lines(["trans_x", "trans_y", "trans_z", "rot_x"], *noise(n, 4)),
    "seeds by targets": lambda n: lines(
        ["", *"abcd"], *([f"r{row}", *values] for row, values in enumerate(noise(n, 4)))
    ),
}


@pytest.mark.parametrize("form", NO_SERIES)
def test_not_every_rectangle_is_a_time_series(tmp_path, form):
    for n in range(4):
        write(tmp_path / f"s{n}.csv", NO_SERIES[form](n))
    assert asked(tmp_path) == ["kind"]
    assert read_cohort(tmp_path, kind="timeseries").kind == "timeseries"


def test_arrays_parted_by_comments_are_not_glued_together(tmp_path):
    text = "# r\n" + lines(*noise(0, 5)) + "# p\n" + lines(*noise(1, 5))
    assert "Line 12 is a comment" in errors(write(tmp_path / "s.txt", text))[0].cause


@pytest.mark.parametrize(
    "pattern",
    ["sub-{0}_desc-{1}", "P{0}/{1}", "{1}/P{0}", "P{0}_{1}", "P{0}/P{0}_{1}", "all/P{0}/rest/{1}"],
)
@pytest.mark.parametrize("repeats", [None, "average", "keep"])
def test_different_measures_are_no_repeats(tmp_path, pattern, repeats):
    write_all(tmp_path, " ".join(pattern.format(n, m) for n in range(4) for m in ("fc", "sc")))
    write(tmp_path / "participants.csv", "id,dx\n0,a\n1,a\n2,b\n3,b\n")
    [question] = errors(tmp_path, repeats=repeats)
    assert question.option == "variant"
    cohort = read_cohort(tmp_path, repeats=repeats, variant=question.choices[1])
    np.testing.assert_array_equal(cohort.X, EDGES[1::2])
    assert cohort.labels == list("aabb")


def test_measures_named_before_the_id_are_no_repeats(tmp_path):
    write_all(tmp_path / "data", "fc_1 fc_2 sc_1 sc_2")
    options = {"labels": write(tmp_path / "l.csv", "id,dx\nfc_1,a\nfc_2,b\n"), "variant": "fc"}
    np.testing.assert_array_equal(read_cohort(tmp_path / "data", **options).X, EDGES[:2])


def test_different_people_whose_files_share_a_name(tmp_path):
    write_all(tmp_path, "Leeds/01 Leeds/02 Leeds/03 York/01 York/02 York/03")
    assert asked(tmp_path, repeats="average") == ["variant"]
    cohort = read_cohort(tmp_path, repeats="average", namesakes="people")
    assert cohort.subjects[:2] == ["Leeds_01", "York_01"]
    np.testing.assert_array_equal(cohort.X, EDGES[[0, 3, 1, 4, 2, 5]])
    averaged = read_cohort(tmp_path, repeats="average", namesakes="scans")
    np.testing.assert_allclose(averaged.X, (EDGES[:3] + EDGES[3:6]) / 2)


def test_folders_of_the_same_name_are_asked_about(tmp_path):
    folders = [write_all(tmp_path / site / "data", "s1 s2") for site in "ab"]
    assert asked(folders, repeats="average") == ["namesakes"]
    assert len(read_cohort(folders, repeats="average", namesakes="people").subjects) == 4


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("sub-{}_ses-post", "sub-{}_ses-pre"),
        ("sub-{}_ses-10", "sub-{}_ses-9"),
        ("sub-{}_ses-m06", "sub-{}_ses-bl"),
        ("sub-{}_ses-post_run-1", "sub-{}_ses-pre_run-2"),
        ("after/P{}", "before/P{}"),
        ("P{}/visit2/fc", "P{}/visit1/fc"),
    ],
)
def test_the_first_scan_is_the_first_in_time(tmp_path, later, earlier):
    write_all(tmp_path, " ".join(name.format(n) for n in range(4) for name in (later, earlier)))
    np.testing.assert_array_equal(read_cohort(tmp_path, repeats="first").X, EDGES[1::2])


def test_an_order_that_the_names_leave_open_is_asked_about(tmp_path):
    write_all(tmp_path, "sub-1_ses-drug sub-1_ses-placebo sub-2_ses-drug sub-2_ses-placebo")
    assert asked(tmp_path, repeats="first") == ["session_order"]
    cohort = read_cohort(tmp_path, repeats="first", session_order=["ses-Placebo", "drug"])
    np.testing.assert_array_equal(cohort.X, EDGES[[1, 3]])


def test_the_label_table_can_order_the_scans(tmp_path):
    table = "scan,person,visit,dx\na1,p,2,x\na2,p,1,x\na3,q,1,y\na4,r,1,y\n"
    options = {"labels": write(tmp_path / "l.csv", table), "repeats": "first"}
    folder = write_all(tmp_path / "data", "a1 a2 a3 a4")
    assert read_cohort(folder, **options).subjects == ["a2", "a3", "a4"]
    write(options["labels"], table.replace("visit", "room"))
    assert asked(folder, **options) == ["session_order"]


def labelled(path, column, labels, **options):
    rows = ((f"s{n}", label, n + 0.5) for n, label in enumerate(labels.split() * 2))
    return read_cohort(
        write(path, lines(("id", column, "f"), *rows)), label_column=column, **options
    )


@pytest.mark.parametrize(
    ("column", "labels", "positive"),
    [
        ("isControl", "True False", "False"),
        ("is_healthy", "yes no", "no"),
        ("HC", "1 0", "0"),
        ("ISCONTROL", "1 0", "0"),
        ("control group", "AD CN", "AD"),
        ("not_control", "1 0", "1"),
        ("case_control", "1 0", "1"),
        ("isPatient", "True False", "True"),
        ("control_vs_AD", "1 0", None),
    ],
)
def test_the_columns_name_says_who_is_positive(tmp_path, column, labels, positive):
    cohort = labelled(tmp_path / "t.csv", column, labels)
    assert cohort.positive == join_cohorts([cohort, cohort]).positive == positive


def test_a_join_asks_when_its_cohorts_disagree_on_who_is_positive(tmp_path):
    both = [labelled(tmp_path / "t.csv", "dx", "0 1", positive=label) for label in "01"]
    with pytest.raises(InputError, match="One set takes 0 for the patients, and the other 1"):
        join_cohorts(both)
    assert join_cohorts(both, positive="0").positive == "0"
    assert join_cohorts([both[0], both[0]]).positive == "0"


@pytest.mark.parametrize(
    "option", ["drop_columns", "id_column", "sheet", "variable", "variant", "session_order"]
)
def test_an_option_that_names_nothing_is_refused(tmp_path, option):
    table = write(tmp_path / "t.csv", "id,score,f\ns1,1,2\ns2,3,4\n")
    savemat(matrix := tmp_path / "s1.mat", {"fc": MATRICES[0]})
    for path in (table, matrix):
        problem = errors(path, **{option: "scroe"})[0]
        assert (problem.option, "scroe" in problem.cause) == (option, True)
    assert errors(table, drop_columns="scroe")[0].choices == ("score",)
    assert read_cohort(table, drop_columns="SCORE").features == ["f"]
    assert asked(table, measures="thickness") == ["measures"]
    assert asked(table, positive="AD") == ["label_column"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "编号 诊断 对照 患者"),
        ("gbk", "id dx 健康对照 精神分裂症"),
        ("cp1251", "Номер Диагноз контроль пациент"),
        ("cp1251", "id dx норма шизофрения"),
        ("cp1252", "id diagnóstico Témoin Alzheimer’s"),  # noqa: RUF001
    ],
)
def test_tables_from_any_windows(tmp_path, encoding, words):
    id_column, column, *labels = words.split()
    table = lines((id_column, column, "f"), *((f"s{n}", labels[n % 2], n + 0.5) for n in range(8)))
    cohort = read_cohort(write(tmp_path / "t.csv", table.encode(encoding)), label_column=column)
    assert cohort.labels == labels * 4
    assert "name the encoding" in said(cohort)


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("gbk", "男 女"),
        ("windows-1252", "größe x"),
        ("shift-jis", "健常 患者"),
        ("windows-1250", "mąż żona"),
    ],
)
def test_the_encoding_can_be_named(tmp_path, encoding, labels):
    table = lines(("id", "dx", "f"), *((f"s{n}", x, n + 0.5) for n, x in enumerate(labels.split())))
    for content in (table.encode(encoding), table.encode()):
        cohort = read_cohort(write(tmp_path / "t.csv", content), encoding=encoding)
        assert cohort.labels == labels.split()
