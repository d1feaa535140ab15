"""Pipeline folders, atlases and groups, as a user of the pages meets them."""

import shlex

import nibabel
import numpy as np
import pytest
from playwright.sync_api import expect

from elmscreen.data.cohort import Cohort
from elmscreen.reading.options import FILE_OPTIONS
from elmscreen_store import blobs, models
from elmscreen_store.database import Database
from elmscreen_store.settings import Settings
from support.browser import heading, press
from support.cohorts import lines, write, write_study, zipped
from support.forms import Study, write_form
from support.layouts import LAYOUTS, assert_expected


def send(page, folder, labels=None, regions=(), more=()):
    page.goto("/cohorts/new")
    page.get_by_label("Choose a folder").set_input_files(folder)
    for label, files in (
        ("Label table", labels),
        ("Your own regions", regions),
        ("Choose files", more),
    ):
        if files:
            page.get_by_label(label).set_input_files(files)
    press(page, "Upload and read")
    page.locator("form[data-options]").wait_for()
    return page.url[-25:]


def answer(page, option, value):
    field = page.locator(f"[data-option={option}]")
    if not field.is_visible():
        page.get_by_text("Reading options").click()
    if field.locator("select").count():
        field.locator("select").select_option(value)
    else:
        field.locator("input").fill(value)


def read_again(page):
    with page.expect_navigation():
        page.locator("form[data-options] button:visible").first.click()
    page.locator("form[data-options]").wait_for()


def stored(server, cohort):
    """The cohort as the site holds it."""
    with Database(Settings(data_dir=server[1].log.parent / "data")).transaction() as session:
        data_id = session.get_one(models.Cohort, cohort[-16:]).data_id
        return Cohort.from_bytes(blobs.read(session, data_id))


# CI takes one for each way through the pages.
USUAL = ("atlas-workbench-list", "conn-whole-folder", "subject-folders")


@pytest.mark.parametrize(
    "name",
    [name if name in USUAL else pytest.param(name, marks=pytest.mark.slow) for name in LAYOUTS],
)
def test_each_layout_gives_its_values(data, page, server, name):
    folder = data / "layouts" / name
    words = shlex.split((folder / "command.txt").read_text())[3:-2]
    options = {
        flag[2:].replace("-", "_"): v for flag, v in zip(words[::2], words[1::2], strict=True)
    }
    files = {name: folder / options[name] for name in FILE_OPTIONS if name in options}
    cohort = send(page, folder / "data", *map(files.get, FILE_OPTIONS))
    fields = page.locator(".question [data-option]").all()
    if asked := {field.get_attribute("data-option") for field in fields} & options.keys():
        for option in asked:
            answer(page, option, options[option])
        read_again(page)
    read = stored(server, cohort)
    assert_expected(folder, read.subjects, read.labels, read.X)


def test_a_pipelines_logs_stay_at_home_and_its_motion_is_offered(page, api, tmp_path):
    folder, options = write_form("XCP-D", tmp_path, Study(list("1234"), 4))
    cohort = send(page, folder, options["labels"])
    sent = " ".join(file["name"] for file in api.get(f"{cohort}/files").json())
    assert [word for word in ("outliers", "coverage", "CITATION", ".toml") if word in sent] == []
    page.get_by_text("Reading options").click()
    page.get_by_role("checkbox", name="mean_fd").check()
    answer(page, "variant", "task-rest_space-fsLR_seg-Small_stat-mean_timeseries")
    read_again(page)
    description = api.get(cohort).json()["description"]
    assert (description["covariates"], description["kind"]) == (["mean_fd"], "timeseries")


@pytest.mark.slow
def test_an_own_atlas_as_an_image_among_many_files_and_in_a_zip(page, api, server, tmp_path):
    folder, labels = write_study(tmp_path, n=24, n_regions=5)
    voxels = np.arange(6, dtype=np.int16).reshape(1, 2, 3).repeat(2, axis=0)
    nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), image := tmp_path / "mine.nii.gz")
    names = write(tmp_path / "mine.csv", lines(("index", "name"), *enumerate("ABCDE", 1)))
    assert stored(server, send(page, folder, labels, [names, image])).features[0] == "A--B"

    write(folder / "atlas.txt", "V\nW\nX\nY\nZ\n")
    archive = write(tmp_path / "a.zip", zipped({p.name: p.read_bytes() for p in folder.iterdir()}))
    page.goto("/cohorts/new")
    page.get_by_label("Choose files").set_input_files(archive)
    press(page, "Upload and read")
    heading(page, "What was read")
    answer(page, "atlas", "a.zip/atlas.txt")
    read_again(page)
    assert stored(server, page.url).features[0] == "V--W"


def test_a_tables_own_columns_as_label_and_covariate_and_labels_with_a_plus(page, api, tmp_path):
    rows = ((f"s{n}", ("A-", "A+", "A+T+")[n % 3], 20 + n, n % 5, n % 7) for n in range(24))
    write(tmp_path / "t" / "t.csv", lines(("id", "dx", "years", "f1", "f2"), *rows))
    cohort = send(page, tmp_path / "t")
    page.get_by_text("Reading options").click()
    page.get_by_label("A+ as").fill("amyloid")
    page.get_by_label("A+T+ as").fill("Amyloid")
    page.get_by_role("checkbox", name="f2").check()
    read_again(page)
    description = api.get(cohort).json()["description"]
    assert (description["classes"], description["covariates"]) == ({"A-": 8, "amyloid": 16}, ["f2"])
    page.get_by_text("Reading options").click()
    expect(page.get_by_label("A+T+ as")).to_have_value("amyloid")
    expect(page.get_by_label("Label column").get_by_role("option", name="years")).to_have_count(1)
