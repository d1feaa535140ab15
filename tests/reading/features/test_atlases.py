"""The built-in atlases, how one is recognised, and users' own."""

import csv

import nibabel
import numpy as np
import pytest

from elmscreen import read_cohort
from elmscreen.data.atlases import BUILT_IN, atlas_aliases, atlas_codes, atlas_regions
from elmscreen.prediction.requirements import Requirements
from elmscreen.reading.features.atlases import by_file_name, by_names, region_key
from support.cohorts import asked, errors, lines, random_matrices, said, upper, write, zipped


def names_of(atlas):
    return [region.name for region in atlas_regions(atlas)]


def matrix_file(path, size, header=None):
    [matrix] = random_matrices(1, size)
    return write(path, lines(*([header] if header else []), *matrix)), upper(matrix)


@pytest.mark.parametrize("atlas", BUILT_IN)
def test_each_atlas_is_whole_and_known_by_its_names(atlas):
    regions = atlas_regions(atlas)
    assert len({region_key(r.name) for r in regions}) == BUILT_IN[atlas].size == len(regions)
    assert len(set(atlas_codes(atlas))) == len(regions)
    assert by_names(names_of(atlas)).key == atlas.removesuffix("rl")
    sided = [r for r in regions if r.x is not None and region_key(r.name)[1:2] == ":"]
    assert sum((r.x < 0) != (region_key(r.name)[0] == "l") for r in sided) <= len(sided) / 50


def test_schaefers_two_orders_hold_the_same_parcels():
    seven, seventeen = atlas_regions("schaefer100n7"), atlas_regions("schaefer100n17")
    assert (seven[0].name, seven[0].lobe) == ("7Networks_LH_Vis_1", "Vis")
    assert (seventeen[48].name, seventeen[48].x) == ("17Networks_LH_DefaultC_PHC_1", seven[0].x)
    assert [len({r.lobe for r in regions}) for regions in (seven, seventeen)] == [7, 17]


def test_the_tables_equal_the_published_ones(data):
    for path in (data.parent / "atlases").glob("*[0-9].csv"):
        rows = list(csv.DictReader(path.read_text().splitlines()))
        for row, region in zip(rows, atlas_regions(path.stem), strict=True):
            assert region.name.endswith(row["name"])
            assert region.x == (float(row["x"]) if row["x"] else None)


@pytest.mark.parametrize(
    ("header", "first", "network"),
    [
        (names_of("4s156"), "LH_Vis_1", "Vis"),
        (atlas_aliases("gordon333"), "L_Default_1", "Default"),
        ([f"{n[-1]}_{n[:-2]}_ROI" for n in names_of("glasser360rl")], "R_V1_ROI", "Primary Visual"),
        (
            [f"ctx_{name}" for name in names_of("destrieux148")],
            "ctx_lh_G_and_S_frontomargin",
            "Frontal",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_region_names_bring_networks_and_stay_as_they_are(tmp_path, header, first, network):
    path, edges = matrix_file(tmp_path / "s1.csv", len(header), header)
    cohort = read_cohort(path)
    assert [region.name for region in cohort.regions] == header
    assert (cohort.regions[0].name, cohort.regions[0].lobe) == (first, network)
    np.testing.assert_array_equal(cohort.X[0], edges)


def test_label_codes_give_harvard_oxford(tmp_path):
    series = np.random.default_rng(0).normal(size=(20, 111))
    header = [f"#{code}" for code in atlas_codes("harvardoxford111")]
    cohort = read_cohort(write(tmp_path / "s1.1D", lines(header, *series, sep="\t")))
    assert (cohort.features[0], cohort.regions[0].as_read) == ("Left_Thalamus--Left_Caudate", "10")


@pytest.mark.parametrize(
    ("path", "size", "atlas"),
    [
        (
            "sub-1_atlas-Schaefer2018p200n17_space-MNI_desc-Mean_timeseries.1D",
            200,
            "schaefer200n17",
        ),
        ("Schaefer2018_400Parcels_7Networks/s17.txt", 400, "schaefer400n7"),
        ("s1_schaefer100_17net.txt", 100, "schaefer100n17"),
        ("sub-1_atlas-Schaefer417_timeseries.tsv", 400, "schaefer400n17"),
        ("schaefer400/sub-17.txt", 400, None),
        ("sub-1_atlas-schaefer400_run-7.txt", 400, None),
        ("Pitt_0050003_rois_cc200.1D", 200, "craddock200"),
        ("Pitt_0050003_rois_cc200.1D", 190, None),
        ("Pitt_0050003_rois_ho.1D", 111, "harvardoxford111"),
        ("school/s1.txt", 111, None),
        ("AAL2/s1.txt", 116, None),
        ("glasser/s1.txt", 360, None),
    ],
)
def test_a_file_name_gives_the_atlas_only_if_it_leaves_no_doubt(path, size, atlas):
    assert getattr(by_file_name(path, size), "key", None) == atlas


def test_a_count_only_suggests(tmp_path):
    path, _ = matrix_file(tmp_path / "s1.csv", 100)
    cohort = read_cohort(path)
    assert cohort.features[0] == "1--2"
    assert "Schaefer 100, 7 networks or Schaefer 100, 17 networks" in said(cohort)
    assert errors(path, atlas="schaefer100")[0].choices == ("schaefer100n7", "schaefer100n17")
    chosen = read_cohort(path, atlas="Schaefer2018_100Parcels_17Networks")
    named = read_cohort(path.rename(tmp_path / "s1_Schaefer100_17Networks.csv"))
    assert chosen.features == named.features
    assert chosen.options["atlas"] == named.options["atlas"] == "schaefer100n17"


def test_the_wrong_order_of_schaefer_is_refused(tmp_path):
    path, _ = matrix_file(tmp_path / "s1.csv", 100, names_of("schaefer100n17"))
    assert asked(path, atlas="schaefer100n7") == ["atlas"]


NAMES = ["Ins", "Put", "PCC", "ACC"]
ROWS = list(enumerate(NAMES, 1))
LABEL_FILES = {
    "dseg.tsv": lines(
        ("index", "name", "color"),
        (0, "Background", "#000000"),
        *((*r, "#ab12cd") for r in ROWS),
        sep="\t",
    ),
    "lut.txt": "#No. Label Name: R G B A\n0  Unknown  0 0 0 0\n"
    + lines(*((*row, 10, 20, 30, 0) for row in ROWS), sep="  "),
    "snap.txt": '# IDX -R- -G- -B- -A-- VIS MSH LABEL\n0 0 0 0 0 0 0 "Clear Label"\n'
    + lines(*((n, 9, 9, 9, 1, 1, 1, f'"{name}"') for n, name in ROWS), sep=" "),
    "from_zero.csv": lines(("index", "name"), *enumerate(NAMES)),
    "workbench.txt": "".join(f"{name}\r\n{n} 1 2 3 255\r\n" for n, name in ROWS),
    "fsl.xml": "<atlas><data>"
    + "".join(f'<label index="{n - 1}">{name}</label>' for n, name in ROWS)
    + "</data></atlas>",
}


@pytest.mark.parametrize("name", LABEL_FILES)
def test_usual_label_files(tmp_path, name):
    path, edges = matrix_file(tmp_path / "s1.csv", 4)
    cohort = read_cohort(path, atlas=write(tmp_path / name, LABEL_FILES[name]))
    assert [region.name for region in cohort.regions] == NAMES
    np.testing.assert_array_equal(cohort.X[0], edges)


@pytest.mark.parametrize("header", [[], [("ROI", "X", "Y", "Z")]])
def test_coordinates_alone(tmp_path, header):
    path, _ = matrix_file(tmp_path / "s1.csv", 4)
    atlas = write(tmp_path / "a.csv", lines(*header, *((n, -n, 2, 3.5) for n in range(1, 5))))
    last = read_cohort(path, atlas=atlas).regions[-1]
    assert (last.name, last.x, last.z) == ("4", -4, 3.5)


def test_repeated_names_and_a_network_column(tmp_path):
    path, _ = matrix_file(tmp_path / "s1.csv", 3, ["vmPFC", "vmPFC", "ACC"])
    table = "label\tlobe\tnetwork_label\nvmPFC\tF\tDefault\nvmPFC\tF\tDefault\nACC\tC\tn/a\n"
    regions = read_cohort(path, atlas=write(tmp_path / "a.tsv", table)).regions
    assert [(r.name, r.lobe) for r in regions[1:]] == [("vmPFC (2)", "Default"), ("ACC", "")]


def test_codes_pick_their_regions_from_a_long_colour_table(tmp_path):
    series = np.random.default_rng(0).normal(size=(9, 4))
    path = write(tmp_path / "s1.1D", lines([f"#{c}" for c in (10, 11, 49, 50)], *series))
    table = write(
        tmp_path / "lut.txt", lines(*((n, f"R{n}", 1, 2, 3, 0) for n in range(60)), sep=" ")
    )
    assert read_cohort(path, atlas=table).features[-1] == "R49--R50"


def test_a_label_image_gives_centres(tmp_path):
    voxels = np.zeros((6, 6, 6), np.int16)
    voxels[:2, 0, 0], voxels[5, 5, 1:4], voxels[3, 3, 3] = 7, 2, 9
    affine = np.diag([-2.0, 2, 2, 1]) + np.outer([10, 0, -4, 0], [0, 0, 0, 1])
    nibabel.save(nibabel.Nifti1Image(voxels, affine), image := tmp_path / "my_atlas.nii.gz")
    path, _ = matrix_file(tmp_path / "s1.csv", 3)
    regions = read_cohort(path, atlas=image).regions
    assert [(r.name, r.x, r.y, r.z) for r in regions[:2]] == [("2", 0, 10, 0), ("7", 9, 0, -4)]
    write(tmp_path / "my_atlas.tsv", "index\tname\n0\tnothing\n9\tC\n7\tB\n2\tA\n")
    assert read_cohort(path, atlas=image).features == ["A--B", "A--C", "B--C"]
    archive = write(tmp_path / "a.zip", zipped({p.name: p.read_bytes() for p in (path, image)}))
    [offer] = [problem for problem in read_cohort(archive).problems if problem.option == "atlas"]
    assert offer.choices == ("a.zip/my_atlas.nii.gz",)


def test_a_model_of_numbered_regions_finds_them_in_files_that_name_their_atlas(tmp_path):
    path, _ = matrix_file(tmp_path / "s1.csv", 90)
    needs = Requirements.of(read_cohort(path), [5, 4004])
    recognised = read_cohort(path.rename(tmp_path / "s1_aal.csv"))
    assert (needs.features[0], recognised.features[0]) == ("1--7", "Precentral_L--Precentral_R")
    assert needs.match(recognised)[0] == [5, 4004]
