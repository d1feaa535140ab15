"""CONN projects."""

import numpy as np
from scipy.io import savemat

from elmscreen import read_cohort
from support.cohorts import errors, lines, random_matrices, upper, write
from support.forms import Study, write_form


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


def test_a_project_with_two_analyses(tmp_path):
    folder, options = write_form("CONN time series", tmp_path, study := Study(list("123"), 4))
    for analysis, scale in (("RRC_01", 0.5), ("RRC_02", 0.1)):
        (path := folder / "results/firstlevel" / analysis).mkdir(parents=True)
        names = np.array(study.names, object)
        Z = scale * np.transpose(study.matrices)
        savemat(path / "resultsROI_Condition001.mat", {"Z": Z, "names": names, "names2": names})
        savemat(path / "_list_sources.mat", {"sourcenames": names})
    assert errors(folder, **options)[0].choices[1] == "Condition001 in RRC_02"
    cohort = read_cohort(folder, variant="RRC_02", fisher_z=True, **options)
    np.testing.assert_allclose(cohort.X, 0.1 * study.edges)
    assert read_cohort(folder, connectivity="partial", **options).kind == "timeseries"
