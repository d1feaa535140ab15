"""Atlases, and how regions get their names."""

import numpy as np
import pytest

from elmscreen import read_cohort
from support.cohorts import errors, lines, random_matrices, upper, write

MATRICES = random_matrices(4)


def test_aal90_is_cut_from_aal116_but_from_nothing_else(tmp_path):
    [matrix] = random_matrices(1, 120)
    cohort = read_cohort(write(tmp_path / "a.txt", matrix[:116, :116]), atlas="aal90")
    np.testing.assert_array_equal(cohort.X[0], upper(matrix[:90, :90]))
    assert cohort.features[::4004] == [
        "Precentral_L--Precentral_R",
        "Temporal_Inf_L--Temporal_Inf_R",
    ]
    [problem] = errors(write(tmp_path / "b.txt", matrix), atlas="aal90")
    assert "120 regions" in problem.cause
    desikan = read_cohort(write(tmp_path / "c.txt", matrix[:68, :68]), atlas="desikan68")
    assert desikan.features[-1] == "rh_transversetemporal--rh_insula"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("atlas.node", "# x y z\n" + "\n".join(f"-1.5\t2\t3\t1\t4\tR{n}" for n in range(6))),
        (
            "atlas.csv",
            lines(("index", "Name", "lobe"), *((n + 1, f"R{n}", "Frontal") for n in range(6))),
        ),
        ("atlas.txt", lines(*((n + 1, f"R{n}") for n in range(6)), sep=" ")),
        ("atlas.txt", lines(*([f"R{n}"] for n in range(6)))),
        ("atlas.csv", lines([f"R{n}" for n in range(6)])),
    ],
)
def test_an_atlas_from_a_file(tmp_path, name, content):
    write(tmp_path / "s1.edge", MATRICES[0])
    assert read_cohort(tmp_path, atlas=write(tmp_path / name, content)).features[-1] == "R4--R5"
