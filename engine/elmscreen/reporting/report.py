"""A run's result as the result page and the stand-alone report both show it."""

from base64 import b64encode
from collections.abc import Collection
from typing import Any

from elmscreen.reporting.exports import file_names
from elmscreen.reporting.figures import explorer
from elmscreen.reporting.figures.catalogue import CHARTS, charts_of, figures_of
from elmscreen.reporting.figures.charts import plotted
from elmscreen.reporting.figures.scene import Scene
from elmscreen.reporting.figures.style import Figure
from elmscreen.reporting.parts import FURTHER, OVERVIEW, parts_of
from elmscreen.reporting.rendering import STATIC, plotly_js, render
from elmscreen.reporting.settings import settings_in_words
from elmscreen.running.result import PREDICTION, Result

_LEADING = 6
_SCRIPTS = ("api", "save", "plots", "tables", "views", "scene", "explorer", "whom")


def _leading(scene: Scene) -> list[dict[str, Any]]:
    """The best-ranked key features or, with none, the best-ranked."""
    return [
        {name: column[row] for name, column in scene.features.items()}
        | {"index": row, "label": scene.label(row), "full_name": scene.label(row, full=True)}
        | {"way": scene.direction(row) or ""}
        for row in scene.view().rows[:_LEADING].tolist()
    ]


def _of_features(scene: Scene, parts: Collection[str], plots: dict[str, Figure]) -> dict[str, Any]:
    view: dict[str, Any] = {"views": scene.views, "default_view": scene.view()}
    if OVERVIEW in parts or "findings" in parts:
        plots |= explorer.pictures(scene)
    if OVERVIEW in parts:
        view |= {"leading": _leading(scene), "glance": explorer.glance(scene)}
        view["main_picture"] = explorer.main_picture(scene)
    if "findings" in parts:
        view["explorer"] = explorer.explorer(scene)
        view["n_masks"] = min(scene.summary["n_rounds"], explorer.MOST_MASKS)
    if "manuscript" in parts:
        view |= {
            "figures": figures_of(scene),
            "settings_in_words": settings_in_words(scene.summary),
        }
    return view


def result_view(result: Result, parts: Collection[str], *, subjects: bool) -> dict[str, Any]:
    """What these parts show. Without ``subjects``, nothing in it describes a single subject."""
    summary = result.summary
    wanted = tuple(name for name in CHARTS if subjects or name != "predictions")
    plots = {name: plotted(chart) for name, chart in charts_of(result, wanted).items()}
    view: dict[str, Any] = {
        "summary": summary,
        "tables": result.tables,
        "metric": summary["metric"],
        "subjects": subjects,
        "settings": summary.get("settings"),
        "plots": plots,
    }
    if summary["method"] == PREDICTION or "manuscript" in parts:
        view["files"] = file_names(result)
    if summary["method"] != PREDICTION and {*parts} & {OVERVIEW, "findings", "manuscript"}:
        view |= _of_features(Scene(result), parts, plots)
    if "thresholds" in plots:
        explorer.mark_shown(plots["thresholds"])
    for name, plot in plots.items():
        plot["layout"].setdefault("meta", {})["print"] = name.partition(":")[0]
    return view


def standalone_report(name: str, result: Result, *, subjects: bool = False) -> bytes:
    """One HTML file that opens offline. An import map holds its scripts."""
    modules = {name: b64encode((STATIC / f"{name}.js").read_bytes()).decode() for name in _SCRIPTS}
    assets = {
        "style": (STATIC / "site.css").read_text("utf-8"),
        "plotly": plotly_js().read_text("utf-8"),
        "imports": {
            f"elmscreen/{name}.js": f"data:text/javascript;base64,{code}"
            for name, code in modules.items()
        },
    }
    parts = {part: title for part, title in parts_of(result.summary).items() if part != FURTHER}
    view = result_view(result, parts, subjects=subjects)
    return render("report.html", name=name, assets=assets, parts=parts, **view).encode()


def notebook_view(result: Result) -> str:
    return render("notebook.html", summary=result.summary, leading=_leading(Scene(result)))
