"""The order of the manuscript."""

from collections.abc import Callable

from elmscreen.evaluation.summary import Summary
from elmscreen.reporting.figures.catalogue import figures_of
from elmscreen.reporting.figures.scene import Scene, View
from elmscreen.reporting.manuscript import tables, tripod
from elmscreen.reporting.manuscript.displays import Displays
from elmscreen.reporting.manuscript.results import results
from elmscreen.reporting.manuscript.word import Document, Gap, PrintedTable
from elmscreen.reporting.printing.drawing import Drawing
from elmscreen.running.paragraphs import paragraphs_of

_GAPS = {
    "Participants": "recruitment, setting and dates; how the outcome was assessed; ethical "
    "approval and consent",
    "Features": "scanner and sequence; image preprocessing, its software, and quality control",
}


def _tables(scene: Scene, view: View) -> dict[str, PrintedTable]:
    summary = scene.summary
    printed = {"models": tables.models(summary), "settings": tables.settings(summary)}
    if table := scene.result.tables.get("participants"):
        printed["participants"] = tables.participants(table)
    for shown in (scene.view(), view):
        if scene.is_worth_showing(shown):
            printed[shown.name] = tables.findings(scene, shown)
    return printed


def _methods(document: Document, summary: Summary) -> None:
    document.heading("Methods")
    paragraphs = paragraphs_of(summary["methods"]["text"])
    for heading, text in paragraphs.items():
        if heading:
            document.heading(heading, 2)
        document.paragraph([text, *([" ", Gap(_GAPS[heading])] if heading in _GAPS else [])])
    for heading, gap in _GAPS.items():
        if heading not in paragraphs:
            document.paragraph(Gap(gap))


def manuscript(title: str, scene: Scene, view: View, drawing: Callable[[str], Drawing]) -> bytes:
    """``title`` names the cohort."""
    summary, printed = scene.summary, _tables(scene, view)
    displays = Displays(figures_of(scene), printed)
    document = Document(title)
    document.heading(title, 0)
    document.paragraph(Gap("title, abstract, introduction and discussion"))
    _methods(document, summary)
    document.heading("Results")
    for heading, text in results(scene, view, displays).items():
        document.heading(heading, 2)
        document.paragraph(text)
    document.heading("Reporting and availability")
    document.paragraph(
        [
            "Supplementary Table 1 lists all settings and software, and Supplementary Table 2 the "
            "items of TRIPOD+AI (Collins et al., 2024). ",
            Gap("availability of the data and the model; funding; competing interests"),
        ]
    )
    supplement = [printed["settings"], tripod.checklist(summary, displays)]
    document.heading("References")
    for reference in sorted([*summary["methods"]["references"], tripod.GUIDELINE]):
        document.paragraph(reference)

    document.begin_displays()
    document.heading("Tables")
    for name, label in displays.cited["Table"].items():
        document.table(label, printed[name])
    document.begin_displays()
    for name, label in displays.cited["Figure"].items():
        figure = drawing(name)
        document.figure(label, figure.content("png"), figure.width, figure.title, figure.caption)
    document.begin_displays()
    document.heading("Supplement")
    for n, table in enumerate(supplement, 1):
        document.table(f"Supplementary Table {n}", table)
    return document.content()
