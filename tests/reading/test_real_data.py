"""Public data sets, against the values that their own files and papers give."""

from collections import Counter

import numpy as np
import pytest

from elmscreen import read_cohort
from elmscreen.reading.features.variables import read_variables
from support.cohorts import lines, said, value, write


def test_abide_time_series(data):
    paths = data / "cohorts/abide-timeseries"
    cohort = read_cohort(paths, labels=data / "cohorts/abide-phenotypes.csv", atlas="aal90")
    assert (cohort.X.shape, Counter(cohort.labels)) == ((100, 4005), {"1": 58, "2": 42})
    assert cohort.positive is None
    assert not np.isnan(cohort.X).any()
    assert "one group only: OHSU" in said(cohort)
    assert "constant or absent in 13 subjects" in said(read_cohort(paths, atlas="aal116"))


def test_abide_freesurfer(data):
    cohort = read_cohort(
        data / "cohorts/abide-freesurfer", labels=data / "cohorts/abide-phenotypes.csv"
    )
    assert (Counter(cohort.labels), len(set(cohort.sites))) == ({"1": 505, "2": 530}, 20)
    assert sum(name[:3] in ("lh_", "rh_") for name in cohort.features) == 204
    missing = np.isnan(cohort.X)
    assert (missing.sum(), missing.any(axis=1).sum()) == (48, 8)
    assert missing[cohort.subjects.index("UM_1_0050288")].any()


def test_aomic(data):
    cohort = read_cohort(data / "cohorts/aomic-freesurfer", label_column="sex", covariates="eTIV")
    assert Counter(cohort.labels) == {"M": 96, "F": 129, "": 1}
    assert len(cohort.features) == 272 + 45


def test_golub(data):
    cohort = read_cohort(data / "cohorts/golub/golub.csv")
    assert (cohort.X.shape, Counter(cohort.labels)) == ((72, 7129), {"ALL": 47, "AML": 25})
    assert not np.isnan(cohort.X).any()


@pytest.mark.parametrize(
    ("path", "options", "subject", "feature", "expected"),
    [
        ("freesurfer", {}, "v6_bert", "lh_bankssts_thickness", 2.768),
        ("freesurfer", {}, "v6_bert", "lh_bankssts_area", 831),
        ("freesurfer", {}, "v6_bert", "lh_insula_foldind", 29),
        ("freesurfer", {}, "v6_bert", "lh_insula_curvind", 3.2),
        ("freesurfer/v6_bert", {"measures": "aseg"}, "v6_bert", "Left-Hippocampus_volume", 4308.9),
        ("freesurfer", {}, "v7.2_bert", "lh_bankssts_thickness", 2.805),
        ("freesurfer", {}, "v7.2_bert", "lh_bankssts_area", 821),
        ("freesurfer/v7.2_bert", {"variant": "pial"}, "v7.2_bert", "lh_bankssts_area", 781),
        ("freesurfer", {}, "v6_fabian", "lh_bankssts_thickness", 2.657),
        ("stats2table", {}, "bert", "rh_bankssts_area", 735),
        ("stats2table", {}, "bert", "Left-Lateral-Ventricle_volume", 7212.6),
        ("stats2table", {}, "Caltech_0051456", "lh_G_and_S_frontomargin_thickness", 2.49),
        ("enigma/metr2_CortThick.csv", {}, "sub-PX003", "lh_bankssts_thickness", 2.564),
        ("enigma/funcMatrix_ctx.csv", {}, "funcMatrix_ctx", "1--2", 0.207548),
        ("brainnet", {}, "Edge_AAL90_Weighted", "PreCG.L--PreCG.R", 0.597355),
    ],
)
def test_sample_values(data, path, options, subject, feature, expected):
    cohort = read_cohort(data / "samples" / path, **options)
    assert value(cohort, subject, feature) == pytest.approx(expected, abs=1e-6)


def test_sample_details(data):
    folder = data / "samples"
    sizes = [
        len(read_cohort(folder / "freesurfer/v7.2_bert", variant=v).regions)
        for v in ("DKT", "a2009s")
    ]
    assert sizes == [2 * 31, 2 * 74]
    fabian = read_cohort(folder / "freesurfer/v6_fabian", covariates="CortexVol")
    assert fabian.covariates == {"CortexVol": [553998.311189]}
    enigma = read_cohort(folder.glob("enigma/metr*"), labels=folder / "enigma/cov.csv")
    assert (enigma.subjects[0], enigma.labels[0], len(enigma.features)) == ("sub-PX003", "1", 152)
    matrix = read_cohort(
        folder / "enigma/funcMatrix_ctx.csv", atlas=folder / "enigma/funcLabels_ctx.csv"
    )
    assert matrix.features[0] == "L_bankssts--L_caudalanteriorcingulate"
    array = read_variables("a.mat", (folder / "matlab73/testfile14.mat").read_bytes())["data"]
    assert (array.shape, array[1, 0, 0, 0]) == ((3, 1, 4, 2), 2)


@pytest.mark.parametrize(
    ("name", "id_place", "counts"),
    [
        ("participants.tsv", 0, {"CONTROL": 130, "SCHZ": 50, "BIPOLAR": 49, "ADHD": 43}),
        ("PU_phenotypic.csv", 0, {"0": 116, "1": 29, "3": 49}),
        (
            "allSubs_testSet_phenotypic_dx.csv",
            1,
            {"0": 94, "1": 50, "2": 17, "3": 32, "pending": 4},
        ),
    ],
)
def test_phenotype_tables(data, tmp_path, name, id_place, counts):
    labels = data / "samples/phenotypes" / name
    rows = [line.replace("\t", ",").split(",") for line in labels.read_text().splitlines()[1:]]
    ids = [row[id_place].zfill(7) for row in rows if len(row) > 1 and row[id_place]]
    features = write(
        tmp_path / "f.csv", lines(("id", "f"), *((name, n) for n, name in enumerate(ids)))
    )
    assert Counter(read_cohort(features, labels=labels).labels) == counts
