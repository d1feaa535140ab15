"""The main figure: the findings, if there are any, and the accuracy, in lettered panels."""

from collections.abc import Callable
from functools import partial
from string import ascii_lowercase

from elmscreen.reporting.figures.catalogue import charts_of, pictures_of
from elmscreen.reporting.figures.charts import Chart, Forest
from elmscreen.reporting.figures.scene import Scene, View
from elmscreen.reporting.printing.charts import draw_chart, draw_features, draw_forest
from elmscreen.reporting.printing.connectogram import draw_connectogram
from elmscreen.reporting.printing.glass import draw_brain
from elmscreen.reporting.printing.matrices import draw_networks
from elmscreen.reporting.printing.sheet import Frame
from elmscreen.reporting.printing.surfaces import draw_cortex, draw_subcortex

type Panel = Callable[[Frame], str]
type Row = list[tuple[float, list[Panel]]]
"""Columns, each with its share of the width and its panels from the top down."""

_MOST_NETWORKS = 12


def draw_any(frame: Frame, chart: Chart | Forest, largest: float = 330) -> str:
    return (
        draw_chart(frame, chart, largest) if isinstance(chart, Chart) else draw_forest(frame, chart)
    )


def _layout(scene: Scene, view: View, is_wide: bool) -> list[Row]:
    """One column has room for two panels."""

    def panel(draw: Callable[..., str], **options: object) -> Panel:
        return partial(draw, scene=scene, view=view, **options)

    has, charts = pictures_of(scene), charts_of(scene.result, ("roc", "predictions", "models"))
    accuracy, *models = (partial(draw_any, chart=chart) for chart in charts.values())
    if not scene.is_worth_showing(view):
        return [[(2, [accuracy]), (3, [*models])] if is_wide else [(1, [accuracy, *models])]]
    first = panel(draw_connectogram if scene.linked else draw_features)
    if "cortex" in has and not scene.linked:
        first = panel(draw_cortex, is_panel=True)
    if not is_wide:
        return [[(1, [first, accuracy])]]
    if scene.linked:
        few = "networks" in has and len({r["lobe"] for r in scene.linked}) <= _MOST_NETWORKS
        brain: Row = [(1, [panel(draw_brain, with_bar=False, tallest=150)])]
        beside = [panel(draw_networks)] * few + [accuracy]
        return [[(2.1, [first]), (1, beside)], *[brain] * ("brain" in has)]
    if "cortex" in has:
        deep = [panel(draw_subcortex, with_bar=False)] * ("subcortex" in has)
        small = partial(accuracy, largest=130 if deep else 180)
        return [[(1, [first])], [(1, [*deep, small]), (1, [panel(draw_features)])]]
    return [[(3, [first]), (2, [accuracy])]]


def draw_main(frame: Frame, scene: Scene, view: View) -> str:
    rows, captions = _layout(scene, view, frame.is_wide), list[str]()
    for row in rows:
        columns = frame.columns([share for share, _ in row], gap=14)
        for column, (_, panels) in zip(columns, row, strict=True):
            for panel in panels:
                letter = ascii_lowercase[len(captions)]
                column.write(letter, 9, weight="bold")
                captions.append(f"({letter}) {panel(column)}")
                column.take(4)
        frame.go_below(columns)
    before, words, after = " ".join(captions).partition(view.words)
    return before + words + after.replace(view.words, view.in_short)
