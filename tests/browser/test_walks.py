"""What a lab member does, in Chromium, against a real server."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import PASSWORD, drawn, heading, open_part, press, serious_faults, start_run
from support.cohorts import lines, write, write_study, zipped
from support.rest import settled, upload


def test_from_upload_to_result(page, tmp_path):
    folder, labels = write_study(tmp_path, names=("2", "1"))
    write(folder / "sub-99.txt", (folder / "sub-01.txt").read_text())
    page.goto("/")
    page.get_by_role("link", name="Upload a cohort").click()
    page.get_by_label("Choose a folder").set_input_files(folder)
    page.get_by_label("Label table").set_input_files(labels)
    press(page, "Upload and read")

    expect(page.get_by_text("no row for 1 subject with data: sub-99")).to_be_visible()
    page.get_by_label("Go on without subjects who have no label row").check()
    press(page, "Read again")
    expect(page.get_by_text("do not say which group is the patients")).to_be_visible()
    page.get_by_label("Patient group").select_option("1")
    press(page, "Read again")
    heading(page, "Start a run")
    expect(page.get_by_role("region", name="Participants")).to_contain_text("age, mean")
    expect(drawn(page, "1 less 2").locator(".hm image")).to_be_visible()
    expect(page.locator("[data-estimate]")).to_contain_text("on 2 cores")
    assert serious_faults(page) == []

    start_run(page, 10, 200)
    heading(page, "These features tell the groups apart well.")
    open_part(page, "Findings")
    expect(drawn(page, "Connectome heatmap").locator(".hm image")).to_be_visible()
    expect(
        drawn(page, "Accuracy against the number of features").locator(".scatterlayer .trace")
    ).to_have_count(4)
    expect(page.get_by_role("region", name="Accuracy per weight")).to_contain_text("optimistic")
    for table in ("Features shown", "Regions shown"):
        expect(page.get_by_role("region", name=table).locator("tbody tr").first).to_be_visible()

    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report").click()
    download.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(drawn(page, "Connectome heatmap").locator(".hm image")).to_be_visible()
    page.get_by_label("Weight at least").fill("0")
    expect(page.locator("output")).to_have_text("0 or more: 45 features, unconfirmed")
    page.pdf()


@pytest.mark.slow
def test_the_example_with_live_progress_and_cancel(page):
    page.goto("/")
    press(page, "Load a synthetic example")
    heading(page, "Start a run")
    expect(page.get_by_text("Synthetic data.")).to_be_visible()
    start_run(page, 1000, 2000)
    expect(page.get_by_role("status")).to_have_text(re.compile(r"\d+% done; about .* left"))
    page.set_viewport_size({"width": 375, "height": 700})
    page.reload()
    heading(page, re.compile(r"Leading features after \d+ rounds"))
    assert (serious_faults(page), page.evaluate("document.documentElement.scrollWidth")) == (
        [],
        375,
    )
    press(page, "Cancel run")
    press(page, "Resume")
    expect(page.locator("[data-log]")).to_contain_text("Resumed.")
    press(page, "Cancel run")
    expect(page.get_by_text("This run was cancelled")).to_be_visible()
    page.get_by_role("link", name="Start another run").click()
    start_run(page, 2, 100)
    heading(page, "The verdict in full")
    expect(page.get_by_text("Synthetic data.")).to_be_visible()


def test_a_dropped_connection_loses_no_finished_file(page, tmp_path):
    for number in range(450):
        write(tmp_path / "many" / f"s{number}.txt", f"1 {number + 2}\n{number + 2} 1\n")
    posts = []

    def drop_the_second_and_from_the_fourth(route):
        posts.extend([route.request] * (route.request.method == "POST"))
        route.abort() if len(posts) == 2 or len(posts) >= 4 else route.continue_()

    page.route("**/files", drop_the_second_and_from_the_fourth)
    page.goto("/cohorts/new")
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "many")
    press(page, "Upload and read")
    expect(page.get_by_text("400 of 450 files sent. The connection dropped")).to_be_visible()

    page.reload()
    page.unroute("**/files")
    expect(page.get_by_text("400 files arrived")).to_be_visible()
    page.route(
        "**/files",
        lambda route: route.abort() if route.request.method == "POST" else route.continue_(),
        times=2,
    )
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "many")
    press(page, "Upload and read")
    expect(page.get_by_text("0 of 50 files sent")).to_be_visible()
    expect(page.get_by_text("450 subjects in the cohort")).to_be_visible()


@pytest.mark.slow
def test_dropping_an_archive_merging_groups_joining_and_deleting(page, tmp_path):
    def drop(name, rows):
        page.goto("/cohorts/new")
        script = """([name, bytes]) => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], name));
            return data;
        }"""
        data = page.evaluate_handle(script, [name, list(zipped({"t.csv": lines(*rows)}))])
        page.locator("[data-drop]").dispatch_event("drop", {"dataTransfer": data})
        press(page, "Upload and read")
        heading(page, "What was read")

    drop("second.zip", [("id", "g"), *((f"s{n}", n * n) for n in range(24))])
    drop(
        "first.zip",
        [("id", "dx", "f"), *((f"s{n}", ("CN", "MCI", "AD", "x")[n % 4], n) for n in range(24))],
    )
    page.get_by_text("Reading options").click()
    for label, group in (("MCI", "ill"), ("AD", "ill"), ("x", "")):
        page.get_by_label(f"{label} as").fill(group)
    press(page, "Apply and read again")
    expect(page.locator(".figures div", has_text="Group ill")).to_contain_text("12patients")

    page.get_by_text("Join with another cohort").click()
    page.get_by_label("The other cohort").select_option(label="second.zip")
    press(page, "Join")
    page.get_by_label("Go on without unreadable").check()
    press(page, "Read again")
    expect(page.locator(".figures div", has_text="Features")).to_contain_text("2joined")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete this cohort")
    expect(page.get_by_role("region", name="Cohorts")).not_to_contain_text("+")


def test_signing_in_returns_to_the_page_asked_for(page):
    page.context.clear_cookies()
    page.goto("/cohorts/new")
    page.get_by_label("Name").fill("admin")
    page.get_by_label("Password").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    heading(page, "Upload a cohort")
    press(page, "Sign out")
    heading(page, "Sign in")


@pytest.mark.slow
def test_forward_selection_then_permutations_then_prediction(page, tmp_path):
    folder, labels = write_study(tmp_path, n=30, n_regions=6)
    for name in ("Newcomers", "Training"):
        page.goto("/cohorts/new")
        page.get_by_label("Choose a folder").set_input_files(folder)
        page.get_by_label("Label table").set_input_files(labels)
        page.get_by_label("Name", exact=True).fill(name)
        press(page, "Upload and read")
        heading(page, "Start a run")
    page.get_by_label("F-score + forward selection").check()
    page.get_by_text("Settings", exact=True).click()
    page.get_by_role("spinbutton", name="Permutations").fill("0")
    press(page, "Start run")
    open_part(page, "Accuracy")
    expect(page.get_by_role("region", name="Models compared")).to_contain_text("RBF SVM")
    open_part(page, "The paper's tables")
    expect(drawn(page, "Accuracy along the path").locator(".scatterlayer .trace")).to_have_count(6)
    assert serious_faults(page) == []

    open_part(page, "Go further")
    page.get_by_label("permutations in all").fill("19")
    press(page, "Add permutations")
    expect(page.get_by_text("19 permutations of the labels gives p = 0.05")).to_be_visible()
    open_part(page, "Go further")
    page.get_by_label("Predict new subjects").select_option(label="Newcomers")
    press(page, "Continue")
    press(page, "Predict")
    expect(page.get_by_text("30 were in training, by their values")).to_be_visible()


@pytest.mark.slow
def test_inviting_sharing_and_hearing_of_a_finished_run(page, api, study):
    cohort = upload(api, *study)
    settled(api, cohort)
    page.goto("/members")
    page.get_by_label("Name").fill("Colleague")
    press(page, "Make the invitation")
    link = page.get_by_label("Pass this link on").input_value()
    page.goto(cohort)
    page.get_by_text("Sharing: only you").click()
    page.get_by_label("colleague").check()
    press(page, "Save sharing")
    expect(page.get_by_text("Sharing: colleague")).to_be_visible()
    for url in (
        "/",
        "/members",
        "/queue",
        "/audit",
        "/account",
        "/cohorts/new",
        "/reset",
        "/runs/0",
    ):
        page.goto(url)
        assert serious_faults(page) == []
    page.goto("/docs")
    expect(page.get_by_text("Create Run")).to_be_visible()

    page.context.clear_cookies()
    page.goto(link)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Set up and sign in")
    expect(page.get_by_text("shared by admin")).to_have_count(1)
    start_run(page, 80, 2000)
    expect(page.get_by_role("status")).to_be_visible()
    page.get_by_role("link", name="Account").click()
    page.get_by_label("What the new token is for").fill("laptop")
    press(page, "Make a token")
    expect(page.get_by_label("Copy the token now")).to_have_value(re.compile("elm_"))
    expect(page.get_by_text("A run succeeded.")).to_be_visible()
    page.get_by_role("link", name="Open it").click()
    heading(page, "The verdict in full")
