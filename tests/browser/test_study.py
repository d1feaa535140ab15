"""The tutorial's study, from one upload to its replication, on a small synthetic cohort."""

import re

import pandas as pd
from playwright.sync_api import expect

from support.browser import heading, press, serious_faults
from support.studies import write_sites


def add_rule(page, column, comparison, value):
    press(page, "Add a rule")
    rule = page.locator("[data-rules] li").last
    rule.get_by_label("Column").select_option(column)
    rule.get_by_label("Comparison").select_option(label=comparison)
    rule.get_by_label("Value").fill(value)
    return rule


def test_rules_matching_variations_and_replication(page, api, tmp_path):
    folder, labels = write_sites(tmp_path, n=200, n_regions=8)
    table = pd.read_csv(labels)
    eligible = table.query("age < 18 and mean_fd <= 0.2")
    page.goto("/cohorts/new")
    page.get_by_label("Choose a folder").set_input_files(folder)
    page.get_by_label("Label table").set_input_files(labels)
    press(page, "Upload and read")
    expect(page.get_by_role("row", name="mean_fd")).to_contain_text("uneven")
    expect(page.get_by_role("button", name="Match on mean_fd")).to_be_visible()
    upload = page.url[-16:]

    page.get_by_text("Design the study").click()
    counts, rule = page.locator("[data-counts]"), add_rule(page, "age", "is less than", "1")
    expect(counts).to_contain_text("nobody is left")
    rule.get_by_label("Value").fill("18")
    expect(rule).to_contain_text(f"removes {(table.age >= 18).sum()} ")
    add_rule(page, "mean_fd", "is at most", "0.2")
    page.get_by_label("Keep a site aside").select_option("West, upper")
    n_eligible = (eligible.site != "West, upper").sum()
    expect(counts).to_contain_text(f"{n_eligible} of 200 subjects stay")
    for column in ("age", "mean_fd"):
        page.get_by_label("Match the groups on").select_option(column)
    expect(page.locator("[data-matches] li").last).to_contain_text(re.compile(r"0\.0\d after"))
    n_matched = int(counts.inner_text().split()[0])
    assert n_eligible > n_matched >= n_eligible / 2
    assert serious_faults(page) == []
    press(page, "Make a new cohort of these")

    expect(page.get_by_label("Flow of subjects")).to_contain_text(f"{n_matched} in the study")
    expect(page.get_by_label("Keep a site aside")).to_have_value("West, upper")
    assert api.get(f"/cohorts/{page.url[-16:]}").json()["upload_id"] == upload
    study = page.url
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    press(page, "Make the cohort of West, upper")
    heading(page, 'site = "West, upper"')
    aside = page.url[-16:]

    page.goto(study)
    form = page.locator("form", has_text="Start a run")
    for title in ("Settings", "Variations"):
        form.locator("summary", has_text=title).click()
    for name, value in {"Rounds": "3", "Hidden nodes": "30"}.items():
        form.get_by_role("spinbutton", name=re.compile(f"^{name}")).fill(value)
    form.get_by_role("checkbox", name="ComBat").check()
    for column in ("age", "sex"):
        form.get_by_role("group", name="Another set of covariates").get_by_label(column).check()
    press(page, "Start run")
    page.get_by_role("link", name="Download the report").wait_for(timeout=120_000)
    page.get_by_role("link", name="Variations", exact=True).click()
    rows = page.get_by_role("region", name="Accuracy of each variation").locator("tbody tr")
    expect(rows).to_have_count(4)
    expect(rows.last).to_contain_text(re.compile(f"(?=.*ComBat)(?=.*age, sex).*{n_matched}", re.S))
    expect(page.get_by_role("region", name="Findings across")).to_contain_text("all 4")
    page.get_by_role("link", name="Participants").click()
    expect(page.get_by_role("region", name="Participants")).to_contain_text("before matching")
    expect(page.get_by_label("Flow of subjects")).to_contain_text("Failed the rule age < 18")

    page.get_by_role("link", name="Go further").click()
    page.get_by_label("Predict new subjects").select_option(aside)
    press(page, "Continue")
    expect(page.get_by_text("New to the model: West, upper")).to_be_visible()
    page.get_by_label("From its other subjects").check()
    press(page, "Predict")
    expect(page.get_by_role("region", name="Replication")).to_contain_text("replicates")
    summary = api.get(f"/runs/{page.url[-16:]}").json()["summary"]
    assert (list(summary["sites"]), summary["n_in_training"]) == (["West, upper"], 0)
    assert summary["verdict"]["above_chance"]
