"""Tables as people really save them."""

import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from elmscreen import read_cohort
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.text.decoding import decode
from support.cohorts import errors, lines, write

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


@given(
    st.lists(st.text("aüµ²±Å™≥患Кá", min_size=1, max_size=4), min_size=1, max_size=4),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_short_unicode_text_is_never_taken_for_another_encoding(cells, encoding):
    text = lines(["id", "dx"], *enumerate(cells))
    assert decode("t", text.encode(encoding), ProblemLog(CohortOptions())) == text


def test_a_person_called_max_is_no_summary_row(tmp_path):
    table = lines(("name", "dx", "f"), ("Ada", 0, 1.5), ("Max", 1, 2.5))
    assert read_cohort(write(tmp_path / "t.csv", table)).subjects == ["Ada", "Max"]
