"""CONN projects."""

import numpy as np
from scipy.io import savemat

from elmscreen import read_cohort
from support.cohorts import errors, lines, random_matrices, upper, write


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
