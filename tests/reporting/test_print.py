"""Figures for print, measured as matplotlib sets them and read back from their files."""

import io
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from PIL import Image
from pypdf import PdfReader

from elmscreen import InputError
from elmscreen.data.atlases import atlas_regions
from elmscreen.data.atlases.names import full_name, short_name
from elmscreen.reporting.figures.catalogue import FIGURES, PICTURES
from elmscreen.reporting.printing.keys import spread
from elmscreen.reporting.printing.sheet import house_style
from elmscreen.reporting.publication import Publication
from elmscreen.reporting.report import result_view
from support.results import AWKWARD, result_of

pytestmark = pytest.mark.xdist_group("print")
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(autouse=True)
def _measured_as_drawn():
    with house_style():
        yield


def drawing(kind, name, **how):
    return Publication(result_of(kind), **how).drawing(name)


def labels(figure):
    """Each text, and the corners of its line of type in points from the top left."""
    renderer, canvas = RendererAgg(1, 1, 72), figure.sheet.figure
    canvas.set_dpi(72)
    texts = [text for axes in canvas.axes for text in axes.texts]
    for axes in canvas.axes[1:]:
        texts += [*axes.get_xticklabels(), *axes.get_yticklabels()]
    for text in filter(Text.get_text, texts):
        angle = text.get_rotation()
        text.set_rotation(0)
        box = text.get_window_extent(renderer)
        text.set_rotation(angle)
        y, half = (box.y0 + box.y1) / 2, 0.42 * text.get_fontsize()
        corners = [(box.x0, y - half), (box.x1, y - half), (box.x1, y + half), (box.x0, y + half)]
        turn = Affine2D().rotate_deg_around(
            *text.get_transform().transform(text.get_position()), angle
        )
        yield text, turn.transform(corners) * [1, -1] + [0, canvas.bbox.height]


def overlap(first, second):
    """Two rectangles are apart if their shadows are, along one of their sides."""
    sides = np.array([corners[n + 1] - corners[n] for corners in (first, second) for n in (0, 1)])
    a, b = first @ sides.T, second @ sides.T
    return bool(np.all((a.max(0) > b.min(0)) & (b.max(0) > a.min(0))))


def faults(figure):
    placed = list(labels(figure))
    for text, corners in placed:
        if text.get_fontsize() < 6:
            yield "small", text.get_text()
        if corners.min() < 0 or np.any(corners.max(0) > [figure.width, figure.height]):
            yield "cut off", text.get_text()
    boxes = [(text, c, *c.min(0), *c.max(0)) for text, c in placed]
    for (one, a, x0, y0, x1, y1), (other, b, u0, v0, u1, v1) in combinations(boxes, 2):
        if x0 < u1 and u0 < x1 and y0 < v1 and v0 < y1 and overlap(a, b):
            yield one.get_text(), other.get_text()
    if figure.height > 247 / 25.4 * 72:
        yield "taller than a page", figure.height


def words(figure):
    return [text.get_text() for text, _ in labels(figure)]


def test_no_label_is_small_cut_off_or_on_another_in_any_figure():
    seen = set()
    for kind in (
        "connectome",
        "three groups",
        "score",
        "forward",
        "awkward",
        "prediction",
        "varied",
    ):
        widths = [Publication(result_of(kind), columns=columns) for columns in (1, 2)]
        for name in widths[0].figures.keys() - (seen - {"main"}):
            for publication in widths[: 1 + (name in PICTURES)]:  # Width only eases a chart.
                figure = publication.drawing(name)
                assert list(faults(figure)) == [], (kind, name, publication.columns)
                assert any("n = " in text for text in words(figure)), name
        seen |= widths[0].figures.keys()
    assert seen == FIGURES.keys()


def test_the_check_sees_labels_that_collide():
    figure = drawing("score", "procedure")
    figure.sheet.text(50, 50, "across")
    figure.sheet.text(55, 55, "upright", rotation=80)
    assert ("across", "upright") in list(faults(figure))


def test_figures_name_every_region_the_sides_and_the_scale():
    regions = {region.name for region in atlas_regions("aal90")}
    key = {"Cohen's d", "Higher in patient", "Lower in patient"}
    assert regions | key | {"Frontal"} <= {*words(drawing("connectome", "heatmap"))}
    assert regions | key | {"Left", "Right"} <= {*words(drawing("connectome", "connectogram"))}
    assert key | {"L", "R"} <= {*words(drawing("connectome", "brain"))}
    auc = result_of("connectome").summary["held_out"]["auc"]
    assert f"held out: AUC {auc:.2f}" in " ".join(words(drawing("connectome", "roc")))
    assert "ELM, optimistic: AUC" in " ".join(words(drawing("forward", "paper_roc")))


def test_a_cell_lies_at_its_regions_names_in_the_colour_of_its_direction():
    figure = drawing("connectome", "heatmap", show="fdr")
    image = np.asarray(Image.open(io.BytesIO(figure.content("png"))).convert("RGB"), int)
    row_of = {t.get_text(): c[:, 1].mean() for t, c in labels(figure) if not t.get_rotation()}
    features = pd.DataFrame(result_of("connectome").tables["features"])
    shown = features[features.p_fdr <= 0.05]
    for region in ("Precentral_L", "Temporal_Inf_R", "Insula_L"):
        effects = shown.effect_size[(shown.region == region) | (shown.other_region == region)]
        red, _, blue = image[round(row_of[region] * 300 / 72)].T
        pitch = figure.sheet.canvas.collections[0].get_paths()[0].get_extents().width * 300 / 72
        counts = [np.sum(a > b + 40) / pitch for a, b in ((red, blue), (blue, red))]
        assert counts == pytest.approx([sum(effects > 0), sum(effects < 0)], abs=0.8)
    assert f"{len(shown)} connections significant at a false discovery rate" in figure.caption


def test_left_is_on_the_left():
    ring = {t.get_text(): c[:, 0].mean() for t, c in labels(drawing("connectome", "connectogram"))}
    assert ring["Left"] < ring["Insula_L"] < 183 / 25.4 * 36 < ring["Insula_R"] < ring["Right"]
    deep = drawing("three groups", "subcortex")
    [shapes] = [c for c in deep.sheet.canvas.collections if len(c.get_paths()) == 15]
    [filled] = np.flatnonzero(shapes.get_facecolors()[:, :3].sum(axis=1) < 3)
    x = shapes.get_paths()[filled].vertices[:, 0].mean()
    sides = [(abs(c[:, 0].mean() - x), t.get_text()) for t, c in labels(deep)]
    assert min(side for side in sides if side[1] in ("Left", "Right"))[1] == "Left"


def test_files_have_the_size_and_users_text_stays_text():
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        figure = drawing("awkward", "heatmap", columns=1)
        svg, pdf, png = (figure.content(kind) for kind in ("svg", "pdf", "png"))
        assert matplotlib.rcParams["font.size"] == 30
    root = ElementTree.fromstring(svg)
    texts = {text.text for text in root.iter(f"{SVG}text")}
    assert {*AWKWARD[:3], AWKWARD[4], "tab here "} <= texts
    assert (root.find(f".//{SVG}image"), root.find(f".//{SVG}b")) == (None, None)
    [page] = PdfReader(io.BytesIO(pdf)).pages
    assert all(name in page.extract_text() for name in AWKWARD[:3])
    image = Image.open(io.BytesIO(png))
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    inches = float(root.get("width")[:-2]) / 72, page.mediabox.width / 72, image.width / 300
    assert inches == pytest.approx([89 / 25.4] * 3, abs=0.005)
    assert drawing("awkward", "heatmap", columns=1).content("svg") == svg


def test_without_findings_the_ranking_says_so_and_stays_out_of_the_main_figure():
    assert result_of("noise").summary["n_selected"] == 0
    assert "unconfirmed ranking" in " ".join(words(drawing("noise", "connectogram")))
    assert "ring" not in drawing("noise", "main").caption.split()
    for name in ("connectogram", "heatmap", "brain", "features", "regions", "lobes"):
        empty = drawing("noise", name, show="key")
        assert (list(faults(empty)), "0 key connections" in empty.caption) == ([], True)


@pytest.mark.parametrize("show", ["component9", "weight5", "round0", "round5", "all", "$"])
def test_a_view_that_the_run_lacks_is_refused(show):
    with pytest.raises(InputError, match=r"weight0 to weight[1-4], round1 to round4"):
        Publication(result_of("awkward"), show)


def test_the_screens_figures_are_plotlys_and_each_has_its_print():
    for kind in ("connectome", "three groups", "score", "forward"):
        plots = result_view(result_of(kind), ["findings"], subjects=True)["plots"]
        for name, plot in plots.items():
            assert plot["layout"]["meta"]["print"] in Publication(result_of(kind)).figures
            if not name.startswith("brain"):
                go.Figure(plot)


def test_a_result_without_a_later_table_has_fewer_figures():
    result = result_of("awkward")
    tables = {name: result.tables[name] for name in ("features", "regions", "predictions", "roc")}
    figures = Publication(replace(result, tables=tables)).figures
    assert ("heatmap" in figures, "flow" in figures, "networks" in figures) == (True, False, False)


@given(st.lists(st.floats(0, 100), min_size=1, max_size=15))
def test_spread_labels_keep_their_order_their_distance_and_the_bounds(wanted):
    places = spread(np.sort(wanted), 0, 100, 6)
    assert np.all(np.diff(places) > 6 - 1e-9)
    assert -1e-9 < places[0] <= places[-1] < 100 + 1e-9


@pytest.mark.parametrize("atlas", ["aal116", "harvardoxford111", "desikan68", "schaefer400n17"])
def test_plain_names_stay_distinct_and_on_their_side(atlas):
    regions = [region for region in atlas_regions(atlas) if region.x is not None]
    for name in (full_name, short_name):
        assert len({name(region.name) for region in regions}) == len(regions)
    for region in regions:
        assert "_" not in (words := full_name(region.name))
        assert words.startswith(("Vermis", "Left" if region.x < 0 else "Right"))


def test_a_run_without_figures_loads_nothing_that_draws_them():
    code = (
        "import sys, elmscreen.analysis, elmscreen_web.app;"
        "print({'matplotlib', 'nilearn', 'docx'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
