"""A plain Word document, with a journal's kind of tables."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from docx.table import _Cell
from docx.text.paragraph import Paragraph

from elmscreen.reporting.archives import undated
from elmscreen.reporting.wording import printable

_PAGE, _TEXT_MARGIN, _DISPLAY_MARGIN = (210, 297), 24, 13
"""Millimetres. Tables and figures have narrow margins, so that two columns fit unscaled."""
_STYLES = {"Normal": 11, "Title": 16, "Heading 1": 13, "Heading 2": 11, "Caption": 9}


class Gap(str):
    """What only the authors know."""


type Text = str | Sequence[str]
"""Pieces of one paragraph or cell, among which may be a `Gap`."""


@dataclass(frozen=True)
class PrintedTable:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Text]]
    widths: Sequence[float]
    """Relative to each other."""
    note: str = ""
    n_words: int = 1
    """So many columns are flush left, and the rest flush right."""


def _write(paragraph: Paragraph, text: Text) -> None:
    for piece in [text] if isinstance(text, str) else text:
        is_gap = isinstance(piece, Gap)
        run = paragraph.add_run(printable(f"[Authors: {piece}]" if is_gap else piece))
        run.font.highlight_color = WD_COLOR_INDEX.YELLOW if is_gap else None


def _rule(cell: _Cell, *sides: str) -> None:
    borders = OxmlElement("w:tcBorders")
    for side in sides:
        borders.append(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"}))
    cell._tc.get_or_add_tcPr().append(borders)


class Document:
    def __init__(self, title: str) -> None:
        self._file = file = docx.Document()
        properties = file.core_properties
        properties.title, properties.author = printable(title)[:200], ""
        properties.comments = "Written by ELMscreen"
        page = file.sections[0]
        page.page_width, page.page_height = map(Mm, _PAGE)
        page.left_margin = page.right_margin = page.top_margin = Mm(_TEXT_MARGIN)
        number = OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"})
        page.footer.paragraphs[0]._p.append(number)
        page.footer.paragraphs[0].alignment, page.footer_distance = WD_ALIGN_PARAGRAPH.CENTER, Mm(7)
        for name, size in _STYLES.items():
            font = file.styles[name].font
            font.size, font.color.rgb, font.bold = Pt(size), RGBColor(0, 0, 0), "Head" in name
            font.element.rPr._remove_rFonts()  # The theme's fonts would win over a named one.
            font.name = "Arial"
        self._cell = file.styles.add_style("Table Text", file.styles["Normal"].type)
        self._cell.base_style, self._cell.font.size = file.styles["Normal"], Pt(8)
        spacing = self._cell.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(1.5), Pt(1.5), 1

    def heading(self, text: str, level: int = 1) -> None:
        self._file.add_heading(printable(text), level)

    def paragraph(self, text: Text) -> None:
        _write(self._file.add_paragraph(), text)

    def begin_displays(self) -> None:
        """A new page, for tables and figures."""
        page = self._file.add_section()
        page.left_margin = page.right_margin = Mm(_DISPLAY_MARGIN)
        page.top_margin = page.bottom_margin = Mm(_DISPLAY_MARGIN + 1)

    def _caption(self, label: str, text: str) -> Paragraph:
        paragraph = self._file.add_paragraph(style="Caption")
        paragraph.add_run(f"{label}. ").bold = True
        _write(paragraph, text)
        paragraph.paragraph_format.keep_together = True
        return paragraph

    def table(self, label: str, content: PrintedTable) -> None:
        above = self._caption(label, content.caption).paragraph_format
        above.keep_with_next, above.space_before, above.space_after = True, Pt(14), Pt(4)
        table = self._file.add_table(0, len(content.header))
        table.autofit = False
        unit = (_PAGE[0] - 2 * _DISPLAY_MARGIN) / sum(content.widths)
        for column, width in zip(table.columns, content.widths, strict=True):
            column.width = Mm(unit * width)
        for n, texts in enumerate([content.header, *content.rows]):
            row = table.add_row()
            for name in ("cantSplit", "tblHeader")[: 1 + (n == 0)]:
                row._tr.get_or_add_trPr().append(OxmlElement(f"w:{name}"))
            for place, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
                [paragraph] = cell.paragraphs
                paragraph._p.style = self._cell.style_id  # By name, each would search all styles.
                _write(paragraph, text)
                if place >= content.n_words:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                if n == 0:
                    paragraph.runs[0].bold = paragraph.paragraph_format.keep_with_next = True
                    _rule(cell, "top", "bottom")
                elif n == len(content.rows):
                    _rule(cell, "bottom")
        _write(self._file.add_paragraph(style=self._cell), content.note)

    def figure(self, label: str, png: bytes, width: float, title: str, caption: str) -> None:
        """``width`` is in points."""
        paragraph = self._file.add_paragraph()
        picture = paragraph.add_run().add_picture(io.BytesIO(png), Pt(width))
        picture._inline.docPr.set("descr", title)
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        paragraph.paragraph_format.keep_with_next, paragraph.paragraph_format.line_spacing = True, 1
        self._caption(label, caption)

    def content(self) -> bytes:
        self._file.save(file := io.BytesIO())
        return undated(file.getvalue())
