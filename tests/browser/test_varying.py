"""From the form to the page of variations, by way of a run that fails on a setting."""

import re

from playwright.sync_api import expect

from support.browser import press, serious_faults
from support.rest import settled, upload
from support.sited_study import write_sited_study


def number(page, name):
    return page.get_by_role("spinbutton", name=re.compile(f"^{name}"))


def test_a_grid_fails_on_a_cut_off_and_is_mended_on_the_spot(page, api, tmp_path):
    settled(api, cohort := upload(api, *write_sited_study(tmp_path), time_axis="rows"))
    page.goto(cohort)
    form = page.locator("form", has_text="Start a run")
    for title in ("Settings", "Advanced", "Variations"):
        form.locator("summary", has_text=title).click()
    for name, value in {"Rounds": 2, "Hidden nodes": 30, "Shuffles": 99, "Folds": 1000}.items():
        number(page, name).fill(str(value))
    expect(form).to_contain_text('"Folds" is 1000')
    number(page, "Folds").fill("3")
    form.get_by_label("Cut on").select_option("mean_fd")
    form.get_by_role("textbox", name="Cut-offs").fill("0.104")
    expect(form).to_contain_text("The main analysis and 1 more.")
    press(page, "Start run")

    expect(page.locator(".notice.error")).to_contain_text("Inclusion rules: mean_fd <= 0.104")
    expect(page.get_by_role("button", name="Try again")).to_have_count(0)
    assert serious_faults(page) == []
    number(page, "Hidden nodes").fill("")
    page.locator("summary", has_text="Variations").click()
    page.get_by_role("textbox", name="Cut-offs").fill("0.2")
    page.get_by_role("checkbox", name="ComBat").check()
    page.get_by_role("group", name="Another set of covariates").get_by_label("age").check()
    press(page, "Start the copy")

    expect(link := page.get_by_role("link", name="Variations", exact=True)).to_be_visible()
    link.click()
    rows = page.get_by_role("region", name="Accuracy of each variation").locator("tbody tr")
    expect(rows).to_have_count(8)
    expect(rows.first).to_contain_text("Main analysis")
    expect(rows.last).to_contain_text("38 people in both")
    findings = page.get_by_role("region", name="Findings across the variations")
    expect(findings.get_by_role("row", name="1--2 feature")).to_contain_text("all 8")
    expect(findings.get_by_role("row", name="3--4 feature")).to_contain_text("4 of 8")
    settings = api.get(f"/runs/{page.url.split('/')[-2]}").json()["settings"]
    assert (settings["n_hidden"], settings["n_rounds"]) == (500, 2)
    assert serious_faults(page) == []
    page.set_viewport_size({"width": 375, "height": 700})
    expect(page.locator("html")).to_have_js_property("scrollWidth", 375, timeout=10_000)
