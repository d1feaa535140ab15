"""Region time series, and the folders that pipelines write."""

import numpy as np
import pytest
from nilearn.connectome import ConnectivityMeasure
from scipy import stats
from scipy.io import savemat
from sklearn.covariance import EmpiricalCovariance

from elmscreen import read_cohort
from elmscreen.data.atlases import atlas_codes
from support.cohorts import errors, lines, random_matrices, said, upper, write


def scans(lengths, n_regions=6):
    rng = np.random.default_rng(0)
    return [rng.normal(size=(n, n_regions)) + rng.normal(size=(n, 1)) for n in lengths]


def pearson(series):
    measure = ConnectivityMeasure(EmpiricalCovariance(), kind="correlation")
    return np.array([upper(measure.fit_transform([one])[0]) for one in series])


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


def write_dparsf(folder, name, series, regions=range(1, 7)):
    r = np.corrcoef(series.T)
    z = np.where(np.eye(len(r)), np.inf, np.arctanh(r * ~np.eye(len(r), dtype=bool)))
    for kind, values in (
        ("ROISignals", series),
        ("ROICorrelation", r),
        ("ROICorrelation_FisherZ", z),
    ):
        write(
            folder / f"{kind}_{name}.txt",
            "".join("".join(f"  {v:.16e}\t" for v in row) + "\r\n" for row in values),
        )
        savemat(folder / f"{kind}_{name}.mat", {kind: values})
    key = [(order + 1, label, rf"D:\{name}\atlas.nii") for order, label in enumerate(regions)]
    write(
        folder / f"ROI_OrderKey_{name}.tsv",
        lines(("Order", "Label in Mask", "ROI Definition"), *key, sep="\t"),
    )


def test_a_dparsf_folder_gives_each_person_once(tmp_path):
    series, folder = scans([30] * 3), tmp_path / "Results" / "ROISignals_FunImgARCWF"
    for index, one in enumerate(series):
        write_dparsf(folder, f"AD_00{index}", one)
    for options in ({}, {"kind": "timeseries"}):
        cohort = read_cohort(tmp_path, **options)
        np.testing.assert_allclose(cohort.X, pearson(series))
        assert cohort.subjects == ["AD_000", "AD_001", "AD_002"]
    np.testing.assert_allclose(
        read_cohort(tmp_path, variant="FisherZ").X, np.arctanh(pearson(series))
    )

    write_dparsf(folder, "AD_003", series[0][:, [0, 2, 3, 4, 5]] + 1, regions=[1, 3, 4, 5, 6])
    lacking = read_cohort(tmp_path)
    lost = ["2" in name.split("--") for name in lacking.features]
    np.testing.assert_allclose(lacking.X[3], np.where(lost, np.nan, pearson(series)[0]))

    for path in folder.glob("ROICorrelation_AD_001.*"):
        path.unlink()
    assert errors(tmp_path)[0].items == ("AD_001",)
    write_dparsf(folder.with_name("ROISignals_FunImgARglobalCWF"), "AD_000", series[0])
    assert [problem.option for problem in errors(tmp_path)] == ["variant"]


def test_conn_results(tmp_path):
    matrices, names = random_matrices(3), [f"atlas.R{n} (r)" for n in range(6)]
    matrices[:, range(6), range(6)] = np.nan
    matrices[1] = np.nan  # Not yet processed.
    targets = np.concatenate([np.ones((3, 6, 2)), matrices[:, :, ::-1]], axis=2)
    rest = {
        "names": np.array(names, object),
        "names2": np.array(["White", "CSF", *names[::-1]], object),
    }
    folder = tmp_path / "firstlevel"
    folder.mkdir()
    for index, z in enumerate(targets):
        savemat(
            folder / f"resultsROI_Subject00{index + 1}_Condition001.mat", {"Z": z, "SE": z, **rest}
        )
    labels = write(
        tmp_path / "labels.csv", lines(("id", "dx"), ("c", "AD"), ("b", "AD"), ("a", "CN"))
    )
    options = {
        "labels": labels,
        "subject_order": write(tmp_path / "ids.txt", "a\nb\nc"),
        "skip_unreadable": True,
    }
    assert {problem.option for problem in errors(folder, labels=labels)} == {
        "skip_unreadable",
        "subject_order",
    }
    for _ in ("one file a subject", "the combined file too"):
        cohort = read_cohort(folder, **options)
        np.testing.assert_array_equal(cohort.X, [upper(matrices[0]), upper(matrices[2])])
        assert (cohort.subjects, cohort.labels) == (["a", "c"], ["CN", "AD"])
        assert cohort.features[0] == "atlas.R0 (r)--atlas.R1 (r)"
        savemat(folder / "resultsROI_Condition001.mat", {"Z": targets.transpose(1, 2, 0), **rest})


@pytest.mark.parametrize(
    "ending", ["stat-pearsoncorrelation_relmat", "measure-pearsoncorrelation_conmat"]
)
def test_an_xcpd_folder(tmp_path, ending):
    series, names = iter(scans([30] * 12)), [f"LH_Vis_{n}" for n in range(6)]
    written = {}
    for subject in ("01", "02", "03"):
        for run in (1, 2):
            stem = f"sub-{subject}/func/sub-{subject}_task-rest_run-{run}"
            write(tmp_path / f"{stem}_desc-confounds_timeseries.tsv", "csf\twm\n1\t2\n3\t4\n")
            for atlas in ("Glasser", "Gordon"):
                one = written[subject, run, atlas] = next(series)
                matrix = [[name, *row] for name, row in zip(names, np.corrcoef(one.T), strict=True)]
                start = f"{stem}_space-fsLR_seg-{atlas}"
                write(
                    tmp_path / f"{start}_{ending}.tsv", lines(["Node", *names], *matrix, sep="\t")
                )
                write(tmp_path / f"{start}_stat-mean_timeseries.tsv", lines(names, *one, sep="\t"))
                write(tmp_path / f"{start}_stat-coverage_bold.tsv", "Node\tcoverage\nLH_Vis_0\t1\n")
    write(tmp_path / "atlases/atlas-Gordon/atlas-Gordon_dseg.tsv", "index\tlabel\n1\tLH_Vis_0\n")
    write(
        tmp_path / "participants.tsv", "participant_id\tgroup\nsub-03\tAD\nsub-02\tCN\nsub-01\tCN\n"
    )
    [question] = errors(tmp_path)
    assert (question.option, len(question.choices)) == ("variant", 2)
    assert [problem.option for problem in errors(tmp_path, variant="Gordon")] == ["repeats"]

    expected = pearson([one for key, one in written.items() if key[2] == "Gordon"])
    for kind in (None, "timeseries"):
        kept = read_cohort(tmp_path, variant="Gordon", repeats="keep", kind=kind)
        np.testing.assert_allclose(kept.X, expected)
    assert (kept.subjects[1], kept.labels[-2:], len(set(kept.people))) == (
        "sub-01_run-2",
        ["AD", "AD"],
        3,
    )
    assert "one fold" in said(kept)
    np.testing.assert_allclose(
        read_cohort(tmp_path, variant="Gordon", repeats="first").X, expected[::2]
    )
    averaged = read_cohort(tmp_path, variant="Gordon", repeats="average")
    np.testing.assert_allclose(averaged.X, (expected[::2] + expected[1::2]) / 2)
