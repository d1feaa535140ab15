"""Finding each subject's row, and what its columns mean."""

import pytest

from elmscreen import read_cohort
from support.cohorts import errors, lines, random_matrices, said, write


@pytest.fixture
def read(tmp_path):
    """Reads four matrices, named as given, with the label table given as text."""

    def reading(labels, names="s1 s2 s3 s4", how=read_cohort, **options):
        for name, matrix in zip(names.split(), random_matrices(4), strict=True):
            write(tmp_path / "data" / f"{name}.txt", matrix)
        return how(tmp_path / "data", labels=write(tmp_path / "labels.csv", labels), **options)

    return reading


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        ("sub-01 sub-02 sub-03 sub-04", "1 2 3 4"),
        ("1 2 3 4", "sub-01 sub-02 sub-03 sub-04"),
        ("A1 A2 A3 A4", "a1 a2 a3 a4"),
        ("0011 0012 0013 0014", "11.0 12.0 13.0 14.0"),
        ("fc_a_aal fc_b_aal fc_c_aal fc_d_aal", "a b c d"),
        ("sub-a_conn sub-b_conn sub-c_conn sub-d_conn", "sub-a sub-b sub-c sub-d"),
        ("FS_002_S_01 FS_002_S_02 FS_003_S_01 FS_003_S_02", "002_S_01 002_S_02 003_S_01 003_S_02"),
        ("a/fc b/fc c/fc d/fc", "a b c d"),
        ("a b c d", "a.txt b.txt c.txt d.txt"),
    ],
)
def test_ids_are_found_however_they_are_spelled(read, names, ids):
    rows = list(zip(ids.split(), "wxyy", strict=True))
    assert read(lines(("id", "dx"), *rows[::-1]), names).labels == list("wxyy")


def test_a_column_that_counts_rows_is_never_the_id(read):
    table = "No,code,dx\n1,z9,a\n2,z8,a\n3,z7,b\n4,z6,b\n"
    assert [problem.option for problem in read(table, how=errors)] == ["id_column"]
    table = "ID,participant_id,dx\n1,s4,a\n2,s3,a\n3,s2,b\n4,s1,b\n"
    assert read(table).labels == list("bbaa")


def test_id_columns_that_disagree_are_asked_about(read):
    table = "id,subject,dx\ns1,s4,a\ns2,s3,a\ns3,s2,b\ns4,s1,b\n"
    assert [problem.option for problem in read(table, how=errors)] == ["id_column"]
    assert read(table, id_column="SUBJECT").labels == list("bbaa")


def test_ids_that_normalising_would_merge_are_refused(read):
    [problem] = read("id,dx\n01,a\n001,b\n2,a\n3,b\n4,b\n", "1 2 3 4", how=errors)
    assert "001 and 01" in problem.cause


def test_a_subject_without_a_row_blocks_and_an_empty_label_warns(read):
    table = "id,dx\ns1,a\ns2,-9999\ns4,b\ns5,b\n"
    [problem] = read(table, how=errors)
    assert (problem.option, problem.items) == ("skip_unlabelled", ("s3",))
    cohort = read(table, skip_unlabelled=True)
    assert (cohort.subjects, cohort.labels) == (["s1", "s2", "s4"], ["a", "", "b"])
    assert all(name in said(cohort) for name in ("s2", "s3", "s5"))


def test_rows_of_one_id_may_repeat_but_not_disagree(read):
    table = "id,dx\ns1,a\ns2,a\ns3,b\ns4,b\ns1,A\n"
    assert read(table).labels == list("aabb")
    assert "s4" in read(table + "s4,a\n", how=errors)[0].cause


def test_a_label_table_without_a_header(read):
    assert read("s4,AD\ns3,AD\ns2,CN\ns1,CN\n").labels == ["CN", "CN", "AD", "AD"]


def test_the_label_column_is_asked_about_unless_it_is_plain(read):
    table = "id,group,dx\ns1,a,1\ns2,a,2\ns3,b,1.0\ns4,b,2\n"
    assert [problem.option for problem in read(table, how=errors)] == ["label_column"]
    assert "There is no column DSM" in read(table, label_column="DSM", how=errors)[0].cause
    assert read(table, label_column="DX").labels == list("1212")


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ("0 1", "1"),
        ("-1 1", "1"),
        ("CN AD", "AD"),
        ("MS Controls", "MS"),
        ("case x", "case"),
        ("1 2", None),
        ("M F", None),
    ],
)
def test_the_positive_class_is_taken_only_where_it_is_plain(read, labels, positive):
    table = lines(("id", "dx"), *zip(("s1", "s2", "s3", "s4"), labels.split() * 2, strict=True))
    assert read(table).positive == positive


def test_groups_are_chosen_and_merged(read):
    table = "id,dx\ns1,0\ns2,1\ns3,3\ns4,pending\n"
    cohort = read(table, groups=["0", "ADHD=1+3"], positive="adhd")
    assert (cohort.labels, cohort.positive) == (["0", "ADHD", "ADHD"], "ADHD")
    assert "outside the chosen groups" in said(cohort)
    assert read(table, groups=["0", "2"], how=errors)[0].option == "groups"
    assert read(table, exclude=["S4"]).subjects == ["s1", "s2", "s3"]


def test_site_and_person_columns_are_noticed_and_can_be_turned_off(read):
    table = "scan_id,person,Scanner,dx\ns1,p,35343.0,a\ns2,p,35343,a\ns3,q,7,b\ns4,r,,b\n"
    cohort = read(table)
    assert (cohort.sites, cohort.people) == (
        ["35343", "35343", "7", "unknown"],
        ["s1", "s1", "s3", "s4"],
    )
    off = read(table, site_column="none", person_column="None")
    assert (off.sites, len(set(off.people))) == (None, 4)


def test_one_label_typed_in_several_ways_is_one_group(tmp_path):
    typed = ["control", "control", "Control.", "\N{FULLWIDTH LATIN SMALL LETTER C}ontrol", "MCI"]
    table = lines(("id", "dx", "f"), *((f"s{n}", label, n) for n, label in enumerate(typed)))
    assert read_cohort(write(tmp_path / "t.csv", table)).labels == ["control"] * 4 + ["MCI"]
