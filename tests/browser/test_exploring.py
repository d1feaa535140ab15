"""The result page. What it shows is held against the run's own files."""

import io
import re
import struct
import zlib
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from elmscreen.data.atlases import atlas_regions
from elmscreen.data.atlases.names import network_name
from support.browser import drawn, heading, open_part, press, serious_faults, traces
from support.cohorts import lines, shifted, write, write_study
from support.rest import settled, start, upload

lobe_of = {region.name: network_name(region.lobe) for region in atlas_regions("aal90")}.get


def finished(api, *files, **options):
    settled(api, cohort := upload(api, *files, **options))
    settled(api, run := start(api, cohort, n_rounds=12))
    return run, pd.read_csv(io.BytesIO(api.get(f"{run}/features.csv").content))


@pytest.fixture(scope="module")
def connectome(api, tmp_path_factory):
    return finished(api, *write_study(tmp_path_factory.mktemp("aal"), n_regions=90), atlas="aal90")


def cells(page, table, column):
    region = page.get_by_role("region", name=table, exact=True)
    return region.locator(f"tbody td:nth-child({column})").all_inner_texts()


def points(page, label, role):
    return next(each for each in traces(page, label) if each.get("meta", {}).get("role") == role)


def test_one_threshold_drives_every_view_and_the_address_keeps_it(page, connectome):
    run, features = connectome
    page.goto(run)
    open_part(page, "Findings")
    expect(page.locator("output")).to_have_text(
        f"{features.selected.sum()} features: screened and confirmed"
    )
    requests = []
    page.on(
        "request",
        lambda each: (
            each.url.startswith("http") and "waiting" not in each.url and requests.append(each.url)
        ),
    )
    page.get_by_label("weight at least").focus()
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    kept = features[features.weight >= 2].sort_values("rank")
    expect(page.locator("output")).to_have_text(f"2 or more: {len(kept)} features, unconfirmed")

    [heatmap] = traces(page, "Connectome heatmap")
    matrix = pd.DataFrame(heatmap["z"], heatmap["y"], heatmap["x"])
    assert matrix.count().sum() == 2 * len(kept)
    assert [matrix.loc[row.region, row.other_region] for row in kept.itertuples()] == pytest.approx(
        (kept.weight / kept.weight.max()).tolist()
    )
    assert list(map(lobe_of, heatmap["y"])) == sorted(map(lobe_of, heatmap["y"]))
    for label, n_views in (
        ("Connectogram", 1),
        ("Glass brain", 3),
        ("3-D connectome: drag to rotate", 1),
    ):
        assert len(points(page, label, "midpoints")["x"]) == n_views * len(kept)
    [blocks] = traces(page, "Mean weight, lobe by lobe")
    ends = np.sort(features[["region", "other_region"]].map(lobe_of).to_numpy(), axis=1)
    means = features.weight.where(features.weight >= 2, 0).groupby(list(ends.T)).mean()
    pictured = pd.DataFrame(blocks["z"], blocks["y"], blocks["x"], float).fillna(0)
    assert [pictured.loc[pair] for pair in means.index] == pytest.approx(means.tolist(), rel=0.01)
    assert cells(page, "Features shown", 3) == list(map(str, kept.weight))
    assert sum(map(float, cells(page, "Regions shown", 4))) == pytest.approx(
        2 * kept.weight.sum() / 89, rel=0.01
    )
    expect(page.locator("tr[aria-current]")).to_contain_text("≥ 2")
    assert [url for url in requests if "/static/" not in url] == []

    page.get_by_label("Order by network or lobe").uncheck()
    page.get_by_label("Search").fill("frontal")
    press(page, "Cohen's d")
    page.goto(page.url)
    expect(page.get_by_label("Search")).to_have_value("frontal")
    found = kept[kept.feature.str.contains("Frontal")].effect_size.sort_values(ascending=False)
    shown = [
        float(text.replace("\N{MINUS SIGN}", "-")) for text in cells(page, "Features shown", 5)
    ]
    assert shown == pytest.approx(found.tolist(), abs=0.006)
    assert traces(page, "Connectome heatmap")[0]["y"] == [r.name for r in atlas_regions("aal90")]
    page.emulate_media(media="print")
    expect(page.get_by_text("Shown here: 2 or more")).to_contain_text("only matches of “frontal”")
    expect(page.get_by_text("Shown here: 2 or more")).to_be_visible()


@pytest.mark.parametrize(
    "chosen",
    ["key", *(pytest.param(name, marks=pytest.mark.slow) for name in ("fwer", "fdr", "top"))],
)
def test_the_reader_chooses_which_features_every_view_shows(page, connectome, chosen):
    run, features = connectome
    wanted = features[
        {
            "key": features.selected,
            "fwer": features.p_fwer <= 0.05,
            "fdr": features.p_fdr <= 0.05,
            "top": features.screened,
        }[chosen]
    ]
    page.goto(f"{run}?min=0")
    page.get_by_role("combobox", name="Show").select_option(chosen)
    page.reload()
    names = [name.replace(" \N{EN DASH} ", "--") for name in cells(page, "Features shown", 2)]
    assert names == wanted.sort_values("rank").feature.tolist()[:200]
    assert len(points(page, "Connectogram", "midpoints")["x"]) == min(len(wanted), 500) > 0


@pytest.mark.slow
def test_a_rounds_mask_and_an_edges_values(page, api, connectome):
    run, features = connectome
    masks = np.load(io.BytesIO(api.get(f"{run}/masks.npz").content))["masks"]
    page.goto(f"{run}?round=3")
    expect(page.locator("output")).to_contain_text(f"Round 3 kept {masks[2].sum()}")
    names = [name.replace(" \N{EN DASH} ", "--") for name in cells(page, "Features shown", 2)]
    assert sorted(names) == sorted(features.feature[masks[2]])

    page.get_by_role("combobox", name="Show").select_option("top")
    drawn(page, "The highest-ranked features").locator(".point path").first.click(force=True)
    ranked = features[features.screened].sort_values("rank")
    best = ranked[ranked.effect_size > 0].iloc[0]
    heading(page, f"{best.region} \N{EN DASH} {best.other_region}")
    controls, patients = traces(page, "Values by group")
    assert (len(controls["y"]), patients["name"]) == (20, "patient")
    assert np.sign(np.mean(patients["y"]) - np.mean(controls["y"])) == np.sign(best.effect_size)
    assert serious_faults(page) == []
    page.keyboard.press("Escape")
    page.get_by_role("region", name="Regions shown").get_by_role(
        "button", name=best.region, exact=True
    ).press("Enter")
    expect(drawn(page, "Values by group")).to_contain_text("Mean of its connections")
    assert "region=" in page.url


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


def test_a_result_opens_on_one_screen_and_leads_to_print(page, api, connectome, tmp_path):
    run, features = connectome
    page.set_viewport_size({"width": 1366, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.goto(run)
    best = features[features.selected].sort_values("rank").iloc[0]
    first = page.get_by_role("link", name=f"{best.region} \N{EN DASH} {best.other_region}")
    picture = page.get_by_role("group", name="The key connections").locator(".canvas")
    for part in (page.locator(".verdict"), first, picture):
        expect(part).to_be_in_viewport(ratio=1)
    assert len(points(page, "The key connections", "midpoints")["x"]) == features.selected.sum()
    assert (serious_faults(page), page.locator("[data-explorer]").count()) == ([], 0)

    first.click()
    heading(page, f"{best.region} \N{EN DASH} {best.other_region}")
    page.keyboard.press("Escape")
    page.get_by_label("weight at least").fill("2")
    words = f"{(features.weight >= 2).sum()} connections of weight 2 or more, unconfirmed"
    svg = saved(page, drawn(page, "Connectogram").get_by_label("Save as SVG"))
    assert words in ElementTree.fromstring(svg).itertext()
    assert serious_faults(page) == []
    page.set_viewport_size({"width": 375, "height": 700})
    open_part(page, "Manuscript and files")
    page.get_by_label("Width of the figures").select_option("1")
    assert words in saved(page, page.get_by_label("Heatmap by network: Caption")).decode()
    assert (serious_faults(page), page.evaluate("document.documentElement.scrollWidth")) == (
        [],
        375,
    )

    # A report has no server, and saves what it shows, on white.
    page.goto(write(tmp_path / "r.html", api.get(f"{run}/report.html").content).as_uri())
    svg, png = (
        saved(page, drawn(page, "Glass brain").get_by_label(f"Save as {kind}"))
        for kind in ("SVG", "PNG")
    )
    assert b"fill: rgb(255, 255, 255)" in svg
    assert struct.unpack(">4sIIBI", png[37:54]) == (
        b"pHYs",
        11811,
        11811,
        1,
        zlib.crc32(png[37:50]),
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.slow
def test_cortical_maps_and_comparing_runs(page, api, tmp_path):
    names = [
        f"{r.name}_{measure}"
        for measure in ("thickness", "area")
        for r in atlas_regions("desikan68")
    ]
    X, y = shifted((20, 20), len(names), effect=4)
    rows = ((f"s{n}", y[n], *each) for n, each in enumerate(X + 9))
    write(tmp_path / "t.csv", lines(("id", "dx", *names), *rows))
    run, features = finished(api, tmp_path)
    page.goto(f"{run}?min=3")
    fills = [each for each in traces(page, "Cortex: thickness") if each["meta"]["role"] == "fill"]
    assert len(fills) == features.feature[features.weight >= 3].str.endswith("thickness").sum() > 0
    assert (
        len(
            {
                re.sub("<br>.*", "", text)
                for text in points(page, "Cortex: surface area", "points")["text"]
            }
        )
        == 68
    )

    open_part(page, "Go further")
    page.get_by_text("Add rounds, or run again").click()
    page.get_by_role("spinbutton", name="Rounds").fill("20")
    press(page, "Start the copy")
    heading(page, "The verdict in full")
    open_part(page, "Findings")
    expect(page.get_by_text("number of the 20 rounds")).to_be_visible()
    page.get_by_role("heading", level=1).get_by_role("link").click()
    expect(boxes := page.get_by_role("checkbox", name="Compare")).to_have_count(2)
    for box in boxes.all():
        box.check()
    press(page, "Compare the ticked runs")
    expect(page.get_by_role("region", name="Settings that differ").locator("tbody")).to_have_text(
        "Rounds2012"
    )
    expect(page.get_by_role("region", name="Key features in common")).to_contain_text(
        f"{features.selected.sum()} (100%)"
    )
    assert serious_faults(page) == []


def test_markup_in_names_stays_text_in_figures_and_tables(page, api, tmp_path):
    name = '<a href="/x">b</a> & <b>c'
    X, y = shifted((10, 10), 4, effect=5)
    write(
        tmp_path / "t.tsv",
        lines(
            ("id", "dx", name, *"fgh"),
            *((f"s{n}", y[n], *each) for n, each in enumerate(X)),
            sep="\t",
        ),
    )
    page.goto(f"{finished(api, tmp_path)[0]}?min=0")
    expect(
        drawn(page, "The highest-ranked features").locator(".ytick", has_text=name)
    ).to_have_count(1)
    assert name in cells(page, "Features shown", 2)
