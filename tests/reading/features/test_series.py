"""Region time series."""

import numpy as np
import pytest
from nilearn.connectome import ConnectivityMeasure
from scipy import stats

from elmscreen import read_cohort
from elmscreen.data.atlases import atlas_codes
from support.cohorts import asked, errors, lines, random_matrices, upper, write
from support.series import pearson, scans


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_lengths_that_differ_give_the_orientation(tmp_path, turn):
    series = scans([5, 6, 30, 44])
    for index, one in enumerate(series):
        write(tmp_path / f"s{index}.txt", turn(one))
    np.testing.assert_allclose(read_cohort(tmp_path).X, pearson(series))


def test_equal_shapes_are_asked_about_unless_the_atlas_decides(tmp_path):
    series = scans([70] * 6, 116)
    for index, one in enumerate(series):
        write(tmp_path / f"sub-{index}" / "timeseries_aal.csv", one.T)
    assert [problem.option for problem in errors(tmp_path)] == ["time_axis"]
    for options in ({"time_axis": "columns"}, {"atlas": "aal116"}):
        cohort = read_cohort(tmp_path, **options)
        np.testing.assert_allclose(cohort.X, pearson(series))
        assert cohort.subjects[1] == "sub-1"
    write(
        tmp_path / "sub-0" / "timeseries_aal.csv", series[0].T[1:]
    )  # One lost region is no evidence.
    assert [problem.option for problem in errors(tmp_path)] == ["time_axis"]


def test_partial_correlation_is_nilearns(tmp_path):
    series = scans([30, 40, 50])
    for index, one in enumerate(series):
        np.save(tmp_path / f"s{index}.npy", one * np.arange(1, 7))
    peer = ConnectivityMeasure(kind="partial correlation").fit_transform(
        [stats.zscore(s) for s in series]
    )
    np.testing.assert_allclose(
        read_cohort(tmp_path, connectivity="partial").X, [upper(m) for m in peer]
    )
    assert read_cohort(tmp_path, connectivity="tangent").tangent_regions == 6


def test_scrubbed_time_points_are_left_out(tmp_path):
    [one] = scans([30])
    path = write(tmp_path / "s.txt", np.insert(one, [3, 9], np.nan, axis=0))
    np.testing.assert_allclose(read_cohort(path, time_axis="rows").X, pearson([one]))


HEADERS = {
    "C-PAC": lambda codes, one: lines([f"#{c}" for c in codes], *one, sep="\t"),
    "C-PAC with commas": lambda codes, one: lines([f"#{c}" for c in codes], *one),
    "codes alone": lambda codes, one: lines(codes, *one, sep="\t"),
    "Athena": lambda codes, one: lines(
        ["File", "Sub-brick", *(f"Mean_{c}  " for c in codes)],
        *(["scan.nii.gz", f"{t}[?]", *row] for t, row in enumerate(one)),
        sep="\t",
    ),
}


@pytest.mark.parametrize("form", HEADERS)
def test_abide_1d_files(tmp_path, form):
    series, names = scans([78, 116, 115], 116), ["CMU_b_0050643", "UCLA_2_0051291", "UM_1_0050272"]
    for name, one in zip(names, series, strict=True):
        write(tmp_path / "rois" / f"{name}_rois_aal.1D", HEADERS[form](atlas_codes("aal116"), one))
    labels = lines(("", "SUB_ID", "DX_GROUP"), (1, 50272, 2), (2, 51291, 1), (3, 50643, 1))
    cohort = read_cohort(tmp_path / "rois", labels=write(tmp_path / "p.csv", labels))
    np.testing.assert_allclose(cohort.X, pearson(series))
    assert (cohort.subjects, cohort.labels) == (names, ["1", "1", "2"])
    assert cohort.features[0] == "Precentral_L--Precentral_R"


MATRICES = random_matrices(8)


def noise(n, width):
    return np.random.default_rng(n).normal(size=(10 + 7 * n, width))


NO_SERIES = {
    "stacked matrices": lambda n: np.vstack(MATRICES[: 2 + n]),
    "coordinates": lambda n: noise(n, 3),
    "an index in the middle": lambda n: np.insert(noise(n, 4), 2, np.arange(10 + 7 * n) % 4, 1),
    "a clock": lambda n: np.insert(noise(n, 4), 0, 0.72 * np.arange(10 + 7 * n), 1),
    "motion": lambda n: lines(["trans_x", "trans_y", "trans_z", "rot_x"], *noise(n, 4)),
    "seeds by targets": lambda n: lines(
        ["", *"abcd"], *([f"r{row}", *values] for row, values in enumerate(noise(n, 4)))
    ),
}


@pytest.mark.parametrize("form", NO_SERIES)
def test_not_every_rectangle_is_a_time_series(tmp_path, form):
    for n in range(4):
        write(tmp_path / f"s{n}.csv", NO_SERIES[form](n))
    assert asked(tmp_path) == ["kind"]
    assert read_cohort(tmp_path, kind="timeseries").kind == "timeseries"


def test_arrays_parted_by_comments_are_not_glued_together(tmp_path):
    text = "# r\n" + lines(*noise(0, 5)) + "# p\n" + lines(*noise(1, 5))
    assert "Line 12 is a comment" in errors(write(tmp_path / "s.txt", text))[0].cause
