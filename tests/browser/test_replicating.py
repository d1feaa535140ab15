import pytest
from playwright.sync_api import expect

from support.browser import heading, press, serious_faults
from support.cohorts import write
from support.rest import settled, start, upload
from support.sites import LIGHT, scanned, write_scanned


@pytest.mark.slow
def test_mapping_adapting_and_opening_one_subject(page, api, tmp_path):
    training = write_scanned(tmp_path / "old", scanned("AB", n=25))
    new = write_scanned(tmp_path / "new", scanned("N", n=60), ("years", "gender"), ("2", "1"))
    cohorts = upload(api, *training, covariates=["age", "sex"]), upload(api, *new)
    assert [settled(api, cohort)["status"] for cohort in cohorts] == ["ready"] * 2
    settled(api, run := start(api, cohorts[0], **LIGHT))

    page.goto(f"{run}/further")
    page.get_by_label("Predict new subjects").select_option(cohorts[1][-16:])
    press(page, "Continue")
    page.get_by_label("Column for age").select_option("years")
    expect(page.get_by_label("Column for sex")).to_have_value("gender")
    page.get_by_label("gender 1 is sex").select_option("M")
    page.get_by_label("gender 2 is sex").select_option("F")
    page.get_by_label("From named controls").check()
    press(page, "Tick every fourth")
    page.get_by_label("Name of the model").fill("First <b>study")
    assert serious_faults(page) == []
    press(page, "Predict")

    heading(page, "Do the key features replicate?")
    expect(page.get_by_role("link", name="First <b>study")).to_have_attribute("href", run)
    expect(page.get_by_text("On 52 new subjects")).to_be_visible()
    expect(page.get_by_role("region", name="Replication")).to_contain_text("replicates")
    prediction = page.url[page.url.index("/runs/") :]
    report = write(
        tmp_path / "report.html", api.get(f"{prediction}/report.html?subjects=1").content
    )
    values = api.get(f"{prediction}/predictive-values?prevalence=0.02").json()["positive"]
    first = api.get(f"{prediction}/explanation?subject=N-7").json()[0]
    for address in (prediction, report.as_uri()):
        page.goto(address)
        page.get_by_label("Prevalence of group patient").fill("2")
        expect(page.locator("[data-call=positive]")).to_contain_text(f"{values['interval'][0]:.1%}")
        press(page, "N-7")
        rows = page.get_by_role("dialog").locator("tbody tr")
        expect(rows).to_have_count(10)
        expect(rows.first.locator("th")).to_have_text(first["feature"])
    assert serious_faults(page) == []
