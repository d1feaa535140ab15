"""DPARSF and DPABI result folders."""

import numpy as np
from scipy.io import savemat

from elmscreen import read_cohort
from support.cohorts import errors, lines, write
from support.series import pearson, scans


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
