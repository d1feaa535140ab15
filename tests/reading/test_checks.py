"""What a user is told about a cohort."""

from elmscreen import read_cohort
from support.cohorts import random_matrices, write


def test_duplicates_become_one_person_and_outliers_are_named(tmp_path):
    matrices = random_matrices(12, 8)
    matrices[3], matrices[7] = matrices[1], matrices[7] * 100
    for index, matrix in enumerate(matrices):
        write(tmp_path / f"s{index}.txt", matrix)
    cohort = read_cohort(tmp_path)
    assert [problem.items for problem in cohort.problems] == [("s1 = s3",), ("s7",)]
    assert cohort.people[3] == "s1"
