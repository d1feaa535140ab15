"""XCP-D, HALFpipe, C-PAC and QSIRecon folders."""

import shutil

import numpy as np
import pytest

from elmscreen import read_cohort
from support.cohorts import errors, lines, said, write
from support.forms import Study, write_form
from support.series import pearson, scans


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


@pytest.mark.parametrize("form", ["XCP-D", "HALFpipe", "C-PAC"])
def test_the_pipelines_motion_is_a_covariate_and_the_rest_one_note(tmp_path, form):
    folder, options = write_form(form, tmp_path, Study(list("123"), 4))
    cohort = read_cohort(folder, covariates="mean_fd", **options)
    assert cohort.covariates["mean_fd"] == cohort.demographics["motion"] == [0.1, 0.2, 0.3]
    assert {problem.severity for problem in cohort.problems} == {"note"}
    assert said(cohort).count("Passed over") == 1


def test_someone_with_one_run_stands_beside_those_with_combined_runs(tmp_path):
    folder, options = write_form("XCP-D", tmp_path, study := Study(list("123"), 4))
    for path in folder.glob("sub-3/func/*"):
        if "run-1" not in path.name:
            path.unlink()
    cohort = read_cohort(folder, **options)
    assert cohort.subjects == ["sub-1", "sub-2", "sub-3"]
    np.testing.assert_allclose(cohort.X, study.edges * [[1], [1], [0.5]])


def test_two_analyses_in_two_folders_are_asked_about(tmp_path):
    folder, options = write_form("C-PAC", tmp_path, study := Study(list("123"), 4))
    shutil.copytree(folder / "output/pipeline_a", folder / "output/pipeline_b")
    [question] = errors(folder, repeats="average", **options)
    assert (question.option, len(question.choices)) == ("variant", 2)
    cohort = read_cohort(folder, variant=question.choices[1], **options)
    np.testing.assert_allclose(cohort.X, study.edges)


def test_qsirecon_asks_for_the_weighting_and_names_the_regions(tmp_path):
    folder, options = write_form("QSIRecon", tmp_path, Study(list("123"), 4))
    [question] = errors(folder)
    assert (question.option, len(question.choices)) == ("variable", 4)
    assert read_cohort(folder, **options).features[0] == "AreaA--AreaB"
