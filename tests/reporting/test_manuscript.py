"""The Word file, read back and held against the run's own summary and tables."""

import io
import re

import docx
import pandas as pd
import pytest
from docx.enum.text import WD_COLOR_INDEX

from elmscreen import InputError
from elmscreen.analysis import Analysis
from elmscreen.reporting.figures.scene import Scene
from elmscreen.reporting.glossary import column_meaning, table_meaning
from elmscreen.reporting.manuscript.displays import Displays
from elmscreen.reporting.manuscript.results import results
from elmscreen.reporting.publication import Publication
from support.results import AWKWARD, result_of

pytestmark = pytest.mark.xdist_group("print")
KINDS = ["connectome", "three groups", "score", "forward", "noise"]
NUMBER = r"(?<![\w.])\N{MINUS SIGN}?\d[\d,]*(?:\.\d+)?"


@pytest.fixture(autouse=True)
def _coarse_pictures(monkeypatch):
    monkeypatch.setattr("elmscreen.reporting.printing.sheet.DPI", 72)


def document(kind, **how):
    content = Publication(result_of(kind), **how).file("manuscript.docx", AWKWARD[1])
    return docx.Document(io.BytesIO(content))


def table_with(file, title):
    rows = next(
        [[cell.text for cell in row.cells] for row in table.rows]
        for table in file.tables
        if title in [cell.text for cell in table.rows[0].cells]
    )
    return pd.DataFrame(rows[1:], columns=rows[0])


def value(text):
    return float(text.replace("\N{MINUS SIGN}", "-").replace(",", ""))


def expected_numbers(result):
    """In the order of the text, from the run's summary and tables alone."""
    summary, tables = result.summary, {n: pd.DataFrame(t) for n, t in result.tables.items()}
    metric, held, counts = summary["metric"], summary["held_out"], summary["findings"]
    unit = 1 if metric == "r2" else 100

    def estimate(figures):
        return [unit * number for number in (figures[metric], *figures["interval"])]

    yield from [len(summary["sites"])] * bool(summary["sites"])
    yield from [summary["n_subjects"], *summary["classes"].values()]
    yield from [*estimate(held), unit * summary["chance"]]
    if metric == "r2":
        yield held["mae"]
    else:
        yield from [held["auc"], 100 * held["sensitivity"], 100 * held["specificity"]]
    if summary["n_permutations"]:
        yield from [summary["n_permutations"], held["p_value"]]
    rivals = [its for name, its in summary["baselines"].items() if name.endswith("all_features")]
    best = max(rivals, key=lambda its: its[metric])
    yield from [*estimate(best), best["gain"]["p_value"]]
    for confound in summary["confounds"]:
        yield from estimate(confound) * (confound["interval"][0] > summary["chance"])
    for name in ("slope", "brier"):
        if its := (summary["calibration"] or {}).get(name):
            yield from [its["value"], *its["interval"]]
    if "subgroups" in tables:
        p = tables["subgroups"].drop_duplicates("variable").p_differs.dropna()
        yield from [*p[p <= 0.05], *p[p > 0.05]]
    if curve := summary["learning_curve"]:
        yield from [curve["gain"]["value"], *curve["gain"]["interval"]]

    features = tables["features"].sort_values("rank")
    yield from [len(features), sum(features.p_fwer <= 0.05), sum(features.p_fdr <= 0.05)]
    yield from [counts["n_pairs"]] * bool(counts["n_pairs"])
    yield features.screened.sum()
    if len(key := features[features.selected]):
        yield from [len(key), *key.direction.value_counts()]
        for row in key[:3].itertuples():
            yield from [row.effect_size, row.p_fwer][: 1 + (row.p_fwer <= 0.05)]
    if len(
        components := tables.get("components", pd.DataFrame({"p_fwer": []})).query("p_fwer <= 0.05")
    ):
        yield len(components)
        yield from components[["n_edges", "n_regions", "p_fwer"]][:3].to_numpy().ravel()
    if len(blocks := tables.get("networks", pd.DataFrame({"p_fwer": []})).query("p_fwer <= 0.05")):
        yield from [len(tables["networks"]), len(blocks)]
        blocks = blocks.sort_values("statistic", key=abs, ascending=False)
        yield from blocks[["statistic", "p_fwer"]][:3].to_numpy().ravel()
    if halves := summary["stability"]["halves"]:
        yield from [halves["n_shared"], halves["n_top"], halves["n_by_chance"]]


@pytest.mark.parametrize("kind", KINDS)
def test_every_number_in_the_results_is_the_runs(kind):
    scene = Scene(result := result_of(kind))
    text = " ".join(results(scene, scene.view(), Displays([], [])).values())
    for fixed in ("95% CI", "rate of 5%", "group 0", "group 1", "group 2", "< ", *AWKWARD):
        text = text.replace(fixed, "")
    written, expected = re.findall(NUMBER, text), list(expected_numbers(result))
    assert len(written) == len(expected), text
    for words, number in zip(written, expected, strict=True):
        half_a_digit = 0.5001 * 10 ** -len(words.partition(".")[2])
        assert value(words) == pytest.approx(number, abs=half_a_digit), (words, text)


def test_the_manuscript_has_its_parts_and_cites_each_display_in_order():
    file, result = document("connectome"), result_of("connectome")
    paragraphs = [paragraph.text for paragraph in file.paragraphs]
    body = " ".join(paragraphs[: paragraphs.index("References")])
    captions = [p.text for p in file.paragraphs if p.style.name == "Caption"]
    for kind in ("Figure", "Table"):
        cited = list(dict.fromkeys(re.findall(rf"(?<!tary ){kind} \d+", body)))
        assert cited == [text.partition(".")[0] for text in captions if text.startswith(kind)]
    assert len(file.inline_shapes) == sum(text.startswith("Figure") for text in captions) > 4
    assert {round(shape.width.mm) for shape in file.inline_shapes} == {89, 183}
    authors = {
        tuple(cited) for cited in re.findall(r"([\w-]+)(?: et al\.| and \w+), (\d{4})", body)
    }
    listed = paragraphs[paragraphs.index("References") + 1 : paragraphs.index("Tables")]
    assert authors == {
        re.match(r"([\w-]+).*?\((\d{4})\)", text).groups() for text in listed if text
    }
    runs = [run for paragraph in file.paragraphs for run in paragraph.runs]
    gaps = " ".join(run.text for run in runs if run.font.highlight_color == WD_COLOR_INDEX.YELLOW)
    assert all(word in gaps for word in ("scanner", "preprocessing", "ethical"))
    assert "AAL-90 (Tzourio-Mazoyer et al., 2002)" in body

    key = pd.DataFrame(result.tables["features"]).query("selected").sort_values("rank")
    printed = table_with(file, "Connected with")
    assert list(map(value, printed["d"])) == pytest.approx(key.effect_size.tolist(), abs=0.0051)
    assert list(map(value, printed["p (FWE)"])) == pytest.approx(key.p_fwer.tolist(), rel=0.05)
    first = printed[(key.region == "Precentral_L").to_numpy()].iloc[0]
    assert list(first[:2]) == [
        "Left precentral gyrus",
        "\N{MINUS SIGN}40,\xa0\N{MINUS SIGN}6,\xa051",
    ]
    people = table_with(file, "Characteristic")
    assert people["Patient"].tolist() == [
        c or "" for c in result.tables["participants"]["group_patient"]
    ]
    assert "23a" in table_with(file, "Item")["Item"].tolist()


def test_users_text_stays_text_and_noise_gets_no_table_of_findings():
    file = document("noise")
    text = " ".join(paragraph.text for paragraph in file.paragraphs)
    assert (file.paragraphs[0].text, AWKWARD[0] in text) == (AWKWARD[1], True)
    assert "No test confirmed any" in text
    assert "Connected with" not in file.element.xml
    asked = table_with(document("noise", show="weight0"), "Connected with")
    assert {*AWKWARD[:3], "tab here "} <= {*asked["Region"]}


@pytest.mark.parametrize("kind", [*KINDS, "prediction", "varied"])
def test_the_workbook_explains_every_sheet_and_column(kind):
    for name, table in result_of(kind).tables.items():
        assert table_meaning(name)
        assert [column for column in table if not column_meaning(name, column)] == [], name


def test_saving_replaces_an_earlier_manuscript_but_never_an_edited_one(tmp_path):
    analysis, draft = Analysis(result_of("score")), tmp_path / "manuscript.docx"
    analysis.save(tmp_path, manuscript=True, columns=1)
    assert {path.name for path in (tmp_path / "figures").iterdir()} == {
        f"{name}.{kind}" for name in analysis.figures for kind in ("svg", "pdf", "png", "txt")
    }
    edited = docx.Document(draft)
    analysis.save(tmp_path)
    assert (draft.exists(), list((tmp_path / "figures").iterdir())) == (False, [])
    edited.save(draft)
    with pytest.raises(InputError, match="has been edited"):
        analysis.save(tmp_path, manuscript=True)
    analysis.save(tmp_path)
    assert draft.exists()
