"""Tables of flattened matrices."""

import numpy as np
import pytest
from nilearn.connectome import sym_matrix_to_vec

from elmscreen import read_cohort
from support.cohorts import errors, lines, random_matrices, square, upper, write

MATRICES = random_matrices(4)

EDGES = np.array([upper(matrix) for matrix in MATRICES])


def rows(matrix, number=str):
    return [[number(float(cell)) for cell in row] for row in matrix]


@pytest.mark.parametrize("pattern", ["{}--{}", "ROI{}_ROI{}", "fc_{}_{}"])
def test_flattened_edges_with_names_in_any_order(tmp_path, pattern):
    a, b = np.tril_indices(6, -1)
    header = ["id", "age", *(pattern.format(i + 1, j + 1) for i, j in zip(b, a, strict=True))]
    path = write(
        tmp_path / "t.csv",
        lines(header, *([f"s{n}", 30, *m[a, b]] for n, m in enumerate(MATRICES))),
    )
    cohort = read_cohort(path)
    np.testing.assert_array_equal(cohort.X, EDGES)
    assert (cohort.kind, len(cohort.regions), cohort.table_columns) == ("matrix", 6, ["age"])


def test_unnamed_edges_need_their_order(tmp_path):
    flat = sym_matrix_to_vec(MATRICES, discard_diagonal=True)
    header = ["id", *(f"e{n}" for n in range(15))]
    path = write(
        tmp_path / "t.csv", lines(header, *([f"s{n}", *row] for n, row in enumerate(flat)))
    )
    assert errors(path, kind="matrix")[0].option == "edge_order"
    np.testing.assert_array_equal(read_cohort(path, edge_order="columns").X, EDGES)
    np.save(path := tmp_path / "t.npy", EDGES)
    np.testing.assert_array_equal(square(read_cohort(path, edge_order="rows").X[1]), MATRICES[1])
