"""Fisher's z is applied once, whatever the files hold."""

import numpy as np
import pytest

from elmscreen import InputError, read_cohort
from elmscreen.prediction.requirements import Requirements
from support.cohorts import asked, random_matrices, square, upper, write
from support.forms import Study, write_form

[MATRIX] = random_matrices(1) * 0.5
Z = np.arctanh(upper(MATRIX))


@pytest.mark.parametrize(
    ("name", "matrix"),
    [
        ("s1.txt", square(upper(MATRIX))),
        ("s1.txt", square(upper(MATRIX), 0)),
        ("FisherZ/s1.txt", square(upper(MATRIX))),
        ("s1.txt", square(Z, np.inf)),
        ("s1_zFC.txt", square(Z, 0)),
        ("ROICorrelation_FisherZ_s1.txt", square(Z, np.nan)),
    ],
)
def test_correlations_and_z_both_end_as_z(tmp_path, name, matrix):
    write(tmp_path / name, matrix)
    np.testing.assert_allclose(read_cohort(tmp_path, fisher_z=True).X[0], Z)


@pytest.mark.parametrize(("form", "more"), [("time series", {}), ("netcc", {"variable": "FZ"})])
def test_from_time_series_and_from_afni(tmp_path, form, more):
    folder, options = write_form(form, tmp_path, study := Study(list("123"), 5))
    cohort = read_cohort(folder, fisher_z=True, **options, **more)
    np.testing.assert_allclose(cohort.X, np.arctanh(study.edges))


def test_values_beyond_one_are_left_and_counts_refused(tmp_path):
    path = write(tmp_path / "s1.txt", square(3 * Z, 0))
    np.testing.assert_allclose(read_cohort(path, fisher_z=True).X[0], 3 * Z)
    assert asked(write(path, square(900 * abs(Z), 0)), fisher_z=True) == ["fisher_z"]


def test_a_model_refuses_the_other_scale(tmp_path):
    path = write(tmp_path / "s1.txt", square(upper(MATRIX)))
    with pytest.raises(InputError, match="Only the model has the option fisher_z"):
        Requirements.of(read_cohort(path, fisher_z=True), [0]).match(read_cohort(path))
