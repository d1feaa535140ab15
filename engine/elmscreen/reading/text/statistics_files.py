"""Tables from SPSS, Stata and SAS, with their value labels."""

import io

from elmscreen.reading import limits
from elmscreen.reading.text.workbooks import Rows, cell_text

_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
SUFFIXES = tuple(_READERS)


def statistics_rows(name: str, data: bytes) -> Rows:
    """Codes become their labels where each has one. A scale labelled at its ends stays numbers."""
    import pyreadstat

    read = getattr(pyreadstat, _READERS[name[name.rindex(".") :].lower()])
    about = read(io.BytesIO(data), metadataonly=True, output_format="dict")[1]
    n_cells = (about.number_rows or 0) * about.number_columns
    limits.check(n_cells, limits.MOST_VALUES, "the number of cells", name)
    columns, about = read(io.BytesIO(data), output_format="dict")
    texts = []
    for title, values in columns.items():
        cells = ["" if value != value else cell_text(value) for value in values]
        labels = about.variable_value_labels.get(title, {})
        words = {"": ""} | {cell_text(code): label for code, label in labels.items()}
        texts.append([title, *([words[c] for c in cells] if words.keys() >= {*cells} else cells)])
    return list(enumerate(map(list, zip(*texts, strict=True)), 1))
