"""Feature tables and label tables, as people really save them."""

import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from elmscreen import read_cohort
from elmscreen.reading.findings import Findings
from elmscreen.reading.grid import decode
from elmscreen.reading.options import CohortOptions
from support.cohorts import errors, lines, random_matrices, said, write

VALUES = (np.random.default_rng(0).normal(size=(6, 3)) * [1, 10, 5000]).round(2)
LABELS = ["Contrôle", "Patient"] * 3
FEATURES = [
    ["id", "a", "b", "Fläche"],
    *([f"00{n}", *row] for n, row in enumerate(VALUES.tolist())),
]
PHENOTYPES = [
    ["Subject ID", "DX", "age"],
    *([f"00{n}", LABELS[n], 20.5 + n] for n in (5, 3, 1, 0, 2, 4)),
]


def mapped(rows, number=str, text=str):
    return [[(number if isinstance(cell, float) else text)(cell) for cell in row] for row in rows]


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["About this file"])
    book.active.append(["Collected in 2020"])
    sheet = book.create_sheet("Data")
    for row in [["Our study"], [], *mapped(rows, float, lambda c: int(c) if c.isdigit() else c)]:
        sheet.append([None, *row])
    book.save(file)
    return file.getvalue()


def european(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


SAVINGS = {
    "tabs": lambda rows: lines(*rows, sep="\t"),
    "bars": lambda rows: lines(*rows, sep="|"),
    "semicolons": lambda rows: "sep=;\n" + lines(*rows, sep=";"),
    "decimal commas": lambda rows: lines(
        *mapped(rows, lambda n: str(n).replace(".", ",")), sep=";"
    ),
    "grouped decimal commas": lambda rows: lines(*mapped(rows, european), sep="\t"),
    "quoted thousands": lambda rows: lines(*mapped(rows, '"{:,}"'.format, '"{}"'.format)),
    "Unicode minus": lambda rows: lines(*rows).replace("-", "\N{MINUS SIGN}"),
    "BOM and CRLF": lambda rows: lines(*rows).replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda rows: lines(*rows, sep="\t").encode("utf-16"),
    "Windows-1252": lambda rows: lines(*rows).encode("cp1252"),
    "title rows": lambda rows: "Our study, second wave\nExported:,2024-01-02\n,,\n" + lines(*rows),
    "empty rows": lambda rows: "\n" + lines(*rows).replace("\n", "\n,,\n\n"),
    "a note at the foot": lambda rows: lines(*rows) + "\nSource: our scanner\n",
    "summary rows": lambda rows: lines(
        *rows, ["Mean", 1, 2, 3][: len(rows[0])], ["SD:", *"123"][: len(rows[0])]
    ),
    "stray spaces": lambda rows: lines(
        *mapped(rows, " {} ".format, "{}\N{NO-BREAK SPACE} ".format)
    ),
    "empty columns": lambda rows: lines(*(["", *row, "", ""] for row in rows)),
    "a row index": lambda rows: lines(*([n - 1 if n else "", *row] for n, row in enumerate(rows))),
    "lost zeros": lambda rows: lines(*mapped(rows, text=lambda c: int(c) if c.isdigit() else c)),
    "header twice": lambda rows: lines(*rows[:3], rows[0], *rows[3:]),
    "Excel": workbook,
}


@pytest.mark.parametrize("form", SAVINGS)
@pytest.mark.parametrize("which", ["features", "labels"])
def test_resaved_tables_give_the_same_cohort(tmp_path, form, which):
    paths = {
        name: write(
            tmp_path / f"{name}.{'xlsx' if form == 'Excel' else 'csv'}", SAVINGS[form](rows)
        )
        if name == which
        else write(tmp_path / f"{name}.csv", lines(*rows))
        for name, rows in (("features", FEATURES), ("labels", PHENOTYPES))
    }
    cohort = read_cohort(paths["features"], labels=paths["labels"], covariates=["AGE"])
    np.testing.assert_array_equal(cohort.X, VALUES)
    assert (cohort.features, cohort.labels, cohort.positive) == (FEATURES[0][1:], LABELS, "Patient")
    assert cohort.covariates == {"age": [20.5 + n for n in range(6)]}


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


def test_only_features_of_a_single_table_become_features(tmp_path):
    header = ["", "SubjID", "record_id", "site", "Diagnosis", "group", "notes", "iq", "f1", "f2"]
    rows = [
        [n, f"s{n}", 100 + n, n % 2, n // 3, n // 3, "fine", 99, n * 0.5, "NA" if n else -9999]
        for n in range(6)
    ]
    rows[5][-1] = 3
    path = write(tmp_path / "t.csv", lines(header, *rows))
    cohort = read_cohort(path, label_column="diagnosis", covariates="iq")
    assert (cohort.features, cohort.labels, cohort.subjects[0]) == (
        ["f1", "f2"],
        list("000111"),
        "s0",
    )
    assert np.isnan(cohort.X[:, 1]).sum() == 5


def test_a_folder_with_a_feature_table_and_a_label_table(tmp_path):
    write(tmp_path / "a.csv", lines(*FEATURES))
    write(tmp_path / "b.csv", lines(*PHENOTYPES))
    assert read_cohort(tmp_path).labels == LABELS


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id,a,b\ns1,1,2\ns2,x3,4\ns3,5,6\n", "Line 3, column a: 'x3' is not a number"),
        ("id,a,b\ns1,1,2\ns2,3\ns3,5,6\n", "Line 3 has 2 cells"),
        ("id,a,b\ns1,1,2\ns2,3,5,4\ns3,5,6\n", "Line 3 has more cells"),
        ("id,a,a\ns1,1,2\ns2,3,4\n", "names a column twice"),
        ("id,a,b\ns1,1,2\n,3,4\n", "Line 3 has no subject id"),
        ("id\ta\tb\ns1\t1,234\t2\ns2\t3,456\t4\n", "two ways"),
        ("id,dx\ns1,AD\ns2,CN\n", "no columns of numbers"),
    ],
)
def test_a_broken_table_gets_its_file_line_and_cause(tmp_path, table, cause):
    problem = errors(write(tmp_path / "t.csv", table))[0]
    assert (problem.file, cause in problem.cause, bool(problem.fix)) == ("t.csv", True, True)


def test_the_decimal_mark_and_missing_codes_can_be_named(tmp_path):
    path = write(tmp_path / "t.tsv", "id\ta\tb\ns1\t1,234\t99\ns2\t3,456\tfailed\n")
    for mark, first in (("comma", 1.234), ("point", 1234)):
        X = read_cohort(path, decimal=mark, missing_values=["99", "Failed"]).X
        np.testing.assert_array_equal(X[0], [first, np.nan])


def test_duplicates_become_one_person_and_outliers_are_named(tmp_path):
    matrices = random_matrices(12, 8)
    matrices[3], matrices[7] = matrices[1], matrices[7] * 100
    for index, matrix in enumerate(matrices):
        write(tmp_path / f"s{index}.txt", matrix)
    cohort = read_cohort(tmp_path)
    assert [problem.items for problem in cohort.problems] == [("s7",), ("s1 = s3",)]
    assert cohort.people[3] == "s1"


@given(
    st.lists(st.text("aüµ²±Å™≥患Кá", min_size=1, max_size=4), min_size=1, max_size=4),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_short_unicode_text_is_never_taken_for_another_encoding(cells, encoding):
    text = lines(["id", "dx"], *enumerate(cells))
    assert decode("t", text.encode(encoding), Findings(CohortOptions())) == text


def test_one_label_typed_in_several_ways_is_one_group(tmp_path):
    typed = ["control", "control", "Control.", "\N{FULLWIDTH LATIN SMALL LETTER C}ontrol", "MCI"]
    table = lines(("id", "dx", "f"), *((f"s{n}", label, n) for n, label in enumerate(typed)))
    assert read_cohort(write(tmp_path / "t.csv", table)).labels == ["control"] * 4 + ["MCI"]


def test_a_person_called_max_is_no_summary_row(tmp_path):
    table = lines(("name", "dx", "f"), ("Ada", 0, 1.5), ("Max", 1, 2.5))
    assert read_cohort(write(tmp_path / "t.csv", table)).subjects == ["Ada", "Max"]
