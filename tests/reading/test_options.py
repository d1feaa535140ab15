"""Options that name something."""

import pytest
from scipy.io import savemat

from elmscreen import read_cohort
from support.cohorts import asked, errors, random_matrices, write

MATRICES = random_matrices(8)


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
