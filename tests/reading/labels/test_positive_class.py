"""Who counts as a patient."""

import pytest

from elmscreen import InputError, join_cohorts, read_cohort
from support.cohorts import lines, write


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
