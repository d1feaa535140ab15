"""Edge lists. test_every_form.py has their usual spellings."""

from elmscreen import read_cohort
from support.cohorts import asked, errors, write


def test_a_node_without_edges_has_zeros_not_gaps(tmp_path):
    write(tmp_path / "a.txt", "1 2 5\n1 4 6\n2 4 7\n2 5 8\n")
    write(tmp_path / "b.txt", "2 4 1\n2 6 2\n4 5 3\n5 6 4\n")
    cohort = read_cohort(tmp_path)
    held = [{n: v for n, v in zip(cohort.features, row, strict=True) if v} for row in cohort.X]
    assert len(cohort.regions) == 6
    assert held == [
        {"1--2": 5, "1--4": 6, "2--4": 7, "2--5": 8},
        {"2--4": 1, "2--6": 2, "4--5": 3, "5--6": 4},
    ]


def test_two_directions_that_differ_are_asked_about(tmp_path):
    path = write(tmp_path / "a.csv", "from,to,weight\nA,B,1\nB,A,3\nA,C,2\nB,C,4\n")
    assert asked(path) == ["triangle"]
    assert read_cohort(path, triangle="mean").X.tolist() == [[2, 2, 4]]


def test_several_weights_are_asked_about(tmp_path):
    path = write(tmp_path / "a.csv", "i,j,count,fa\n1,2,9,.1\n1,3,8,.2\n2,3,7,.3\n")
    assert errors(path)[0].choices == ("count", "fa")
    assert read_cohort(path, variable="FA").X.tolist() == [[0.1, 0.2, 0.3]]


def test_a_pair_listed_twice_is_refused(tmp_path):
    path = write(tmp_path / "a.csv", "source,target,weight\nA,B,1\nB,C,3\nA,B,2\n")
    assert "same pair of nodes twice" in errors(path)[0].cause


def test_a_table_of_whole_numbers_is_no_edge_list(tmp_path):
    path = write(tmp_path / "t.csv", "id,dx,score\n1,1,7\n2,2,8\n3,1,9\n4,2,6\n5,1,4\n")
    assert read_cohort(path).features == ["score"]
