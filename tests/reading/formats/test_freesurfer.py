import numpy as np
import pytest

from elmscreen import join_cohorts, read_cohort
from elmscreen.data.atlases import atlas_regions
from support.cohorts import errors, lines, random_matrices, said, value, write

REGIONS = [region.name[3:] for region in atlas_regions("desikan68")[:34]]


def aparc(base, regions=REGIONS):
    """Column c of region r holds base + 10 r + c."""
    header = (
        "# cvs_version $Id: mris_anatomical_stats.c,v 1.79 2016/03/14 15:15:34 greve Exp $\n"
        "# subjectname corrected_filled\n"
        "# Measure Cortex, CortexVol Total cortical gray matter volume, 553998.5, mm^3\n"
        "# ColHeaders StructName NumVert SurfArea GrayVol ThickAvg ThickStd MeanCurv GausCurv"
        " FoldInd CurvInd\n"
    )
    body = ([name, *range(base + 10 * r + 1, base + 10 * r + 10)] for r, name in enumerate(regions))
    return header + lines(*body, sep="   ")


def aseg(thalamus):
    return (
        "# Measure EstimatedTotalIntraCranialVol, eTIV, Estimated Total, 1500000.5, mm^3\n"
        "# ColHeaders  Index SegId NVoxels Volume_mm3 StructName normMean\n"
        f"  1  10  7000  7100.5  {thalamus}  90.1\n  2  72  0  0.0  5th-Ventricle  0.0\n"
    )


@pytest.fixture
def subjects(tmp_path):
    for number, name in enumerate(("s1", "s2", "s3", "fsaverage")):
        folder = tmp_path / "subjects" / name
        write(folder / "stats/lh.aparc.stats", aparc(1000 * number))
        write(folder / "stats/rh.aparc.stats", aparc(1000 * number + 500))
        write(folder / "stats/lh.aparc.pial.stats", aparc(9000))
        write(folder / "stats/aseg.stats", aseg("Left-Thalamus" + "-Proper" * (number % 2)))
        write(folder / "mri/transforms/talairach.auto", b"\0\1")
    return tmp_path / "subjects"


def test_a_subjects_folder_gives_the_papers_340_features(subjects):
    cohort = read_cohort(subjects, covariates=["ICV", "CortexVol"])
    assert (cohort.subjects, len(cohort.features), len(cohort.regions)) == (
        ["s1", "s2", "s3"],
        340,
        68,
    )
    measures = ("area", "volume", "thickness", "foldind", "curvind")
    assert [value(cohort, "s2", f"rh_cuneus_{m}") for m in measures] == [
        1532,
        1533,
        1534,
        1538,
        1539,
    ]
    assert cohort.covariates == {"eTIV": [1500000.5] * 3, "CortexVol": [553998.5] * 3}
    assert "FreeSurfer 6" in said(cohort)


def test_other_measures_and_aseg(subjects):
    cohort = read_cohort(subjects, measures=["MeanCurv", "aseg"])
    assert cohort.features[-3:] == [
        "rh_insula_meancurv",
        "5th-Ventricle_volume",
        "Left-Thalamus_volume",
    ]
    assert cohort.X[:, -2:].tolist() == [[0, 7100.5]] * 3
    assert errors(subjects, measures=["depth"])[0].option == "measures"


def test_a_region_without_a_row_is_missing_and_unknown_is_dropped(subjects):
    write(subjects / "s1/stats/lh.aparc.stats", aparc(0, ["unknown", *REGIONS[1:]]))
    cohort = read_cohort(subjects)
    assert (len(cohort.features), np.isnan(cohort.X).sum()) == (340, 5)
    assert value(cohort, "s1", "lh_cuneus_area") == 32


def test_a_subject_without_a_file_is_listed_and_can_be_left_out(subjects):
    (subjects / "s2/stats/lh.aparc.stats").unlink()
    [problem] = errors(subjects)
    assert (problem.file, problem.option) == ("s2", "skip_unreadable")
    assert "lh.aparc.stats" in problem.cause
    assert read_cohort(subjects, skip_unreadable=True).subjects == ["s1", "s3"]


def test_loose_stats_files_of_one_name_collide(subjects):
    [problem] = errors(*subjects.glob("s[12]/stats/lh.aparc.stats"))
    assert "no folder tells them apart" in problem.cause


def test_fastsurfer_has_only_dkt(tmp_path):
    for side in ("lh", "rh"):
        write(tmp_path / f"s1/stats/{side}.aparc.DKTatlas.mapped.stats", aparc(0, REGIONS[1:-3]))
    write(tmp_path / "s1/stats/aseg+DKT.stats", aseg("Left-Thalamus"))
    assert len(read_cohort(tmp_path, covariates="eTIV").features) == 300


def test_both_spellings_of_destrieux_are_one(tmp_path):
    write(tmp_path / "a/stats/lh.aparc.a2009s.stats", aparc(0, ["G&S_subcentral"]))
    write(tmp_path / "b/stats/lh.aparc.a2009s.stats", aparc(0, ["G_and_S_subcentral"]))
    assert read_cohort(tmp_path, measures="area").features == ["lh_G_and_S_subcentral_area"]


def table(measure, ids, bare=False, first=1.5):
    names = REGIONS if bare else [f"lh_{name}_{measure}" for name in REGIONS]
    header = [f"lh.aparc.{measure}", *names, "lh_MeanThickness_thickness", "eTIV"]
    return [
        header,
        *([name, *(first + ord(name[-1]) + r for r in range(34)), 2.5, 1e6] for name in ids),
    ]


@pytest.mark.parametrize("sep", ["\t", ",", " ", ";"])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("bare", [False, True])
def test_tables_in_every_layout(tmp_path, sep, transposed, bare):
    for name, rows in (
        ("x", table("area", "ba", bare, 100.5)),
        ("y.txt", table("thickness", "abc", bare)),
    ):
        write(tmp_path / name, lines(*(zip(*rows, strict=True) if transposed else rows), sep=sep))
    cohort = read_cohort(tmp_path, covariates=["eTIV"])
    assert cohort.features[::34] == ["lh_bankssts_thickness", "lh_bankssts_area"]
    assert len(cohort.features) == 68
    assert value(cohort, "a", "lh_cuneus_area") == 100.5 + ord("a") + 3
    assert np.isnan(value(cohort, "c", "lh_cuneus_area"))
    assert "lacks 1 subject: c" in said(cohort)


def test_zero_is_missing_only_where_it_stands_for_a_missing_region(tmp_path):
    thickness, folding = table("thickness", "ab"), table("foldind", "ab")
    thickness[1][1] = folding[1][1] = folding[2][1] = 0.0
    write(tmp_path / "t.tsv", lines(*thickness))
    write(tmp_path / "f.tsv", lines(*folding))
    cohort = read_cohort(tmp_path)
    assert np.argwhere(np.isnan(cohort.X)).tolist() == [[0, 0], [0, 34]]
    assert value(cohort, "b", "lh_bankssts_foldind") == 0


def test_tables_that_contradict_each_other_are_refused(tmp_path):
    write(tmp_path / "desikan.tsv", lines(*table("area", "ab")))
    write(tmp_path / "dkt.tsv", lines(*table("area", "ab", first=7)))
    assert "other values" in errors(tmp_path)[0].cause


def test_longitudinal_time_points_are_one_person(tmp_path):
    path = write(tmp_path / "t.tsv", lines(*table("area", ["a1.long.a", "a2.long.a", "b1.long.b"])))
    cohort = read_cohort(path, labels=write(tmp_path / "l.csv", "id,dx\nb,AD\na,CN\n"))
    assert (cohort.labels, len(set(cohort.people))) == (["CN", "CN", "AD"], 2)


def test_an_edited_enigma_table_with_repeated_people(tmp_path):
    rng = np.random.default_rng(0)
    header = [
        "BIDS_ID",
        "session",
        *(f"L_{name}_thickavg" for name in REGIONS),
        "LThickness",
        "ICV",
    ]
    visits = [("p1", 1), ("p1", 2), ("p2", 1), ("p3", 1)]
    path = write(
        tmp_path / "e.csv", lines(header, *([*visit, *rng.uniform(2, 3, 36)] for visit in visits))
    )
    labels = lines(
        ("SubjID", "session", "Dx", "SDx"),
        ("p1", 2, 1, 3),
        ("p1", 1, 0, 0),
        ("p2", 1, 1, 2),
        ("p3", 1, 0, 0),
    )
    cohort = read_cohort(path, labels=write(tmp_path / "cov.csv", labels))
    assert (len(cohort.features), cohort.features[0]) == (34, "lh_bankssts_thickness")
    assert (cohort.labels, len(set(cohort.people))) == (["0", "1", "1", "0"], 3)


def test_connectivity_and_morphometry_join_by_id(subjects, tmp_path):
    matrices = random_matrices(3)
    for name, matrix in zip(("sub-S3", "sub-S1", "sub-S9"), matrices, strict=True):
        write(tmp_path / "fc" / f"{name}.txt", matrix)
    labels = write(tmp_path / "labels.csv", "id,dx\ns1,AD\ns2,CN\ns3,CN\ns9,AD\n")
    [problem] = errors(tmp_path / "fc", subjects, labels=labels)
    assert problem.items == ("sub-S9", "s2")
    parts = [read_cohort(path, labels=labels) for path in (tmp_path / "fc", subjects)]
    for joined in (
        join_cohorts(parts, skip_unreadable=True),
        read_cohort(tmp_path / "fc", subjects, labels=labels, skip_unreadable=True),
    ):
        assert (joined.X.shape, joined.labels) == ((2, 355), ["AD", "CN"])
        assert value(joined, "sub-S3", "1--2") == matrices[0][0, 1]
        assert value(joined, "sub-S3", "lh_bankssts_area") == 2002
        assert joined.regions[joined.feature_regions[15, 0]].name == "lh_bankssts"


def test_freesurfer_8s_two_head_sizes_stay_apart(subjects):
    line = "# Measure SegmentedTotalIntraCranialVol, sTIV, Segmented Total, 1400000.5, mm^3\n"
    for path in subjects.glob("*/stats/aseg.stats"):
        write(path, path.read_text().replace("# ColHeaders", line + "# ColHeaders"))
    cohort = read_cohort(subjects, covariates=["eTIV", "sTIV"], measures="aseg")
    assert cohort.covariates == {"eTIV": [1500000.5] * 3, "sTIV": [1400000.5] * 3}
    assert [region.lobe for region in cohort.regions] == ["Ventricles", "Subcortical"]


def test_stiv_in_a_table_is_head_size_and_no_feature(tmp_path):
    header = ("Measure:volume", "Left-Putamen", "SegmentedTotalIntracranialVol")
    cohort = read_cohort(write(tmp_path / "aseg.txt", lines(header, ("s1", 5, 14), ("s2", 6, 15))))
    assert (cohort.features, cohort.demographics) == (
        ["Left-Putamen_volume"],
        {"head_size": [14, 15]},
    )
