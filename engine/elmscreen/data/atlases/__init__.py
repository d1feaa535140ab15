"""Region names, label codes, lobes and centres of the built-in atlases.

AAL: Tzourio-Mazoyer et al. 2002. Desikan-Killiany: Desikan et al. 2006, in FreeSurfer's order,
left then right. Lobes are a convention, and follow the brainGraph package's. AAL's centres are
those that DPABI lists; Desikan's are the means of fsaverage5's mid-thickness vertices.
"""

import csv
from functools import cache
from importlib.resources import files

from elmscreen.data.cohort import Region

ATLASES = {"aal90": "AAL-90", "aal116": "AAL-116", "desikan68": "Desikan-Killiany"}


@cache
def _rows(atlas: str) -> list[dict[str, str]]:
    if atlas == "aal90":
        return _rows("aal116")[:90]
    return list(csv.DictReader((files(__name__) / f"{atlas}.csv").read_text("utf-8").splitlines()))


def atlas_regions(atlas: str) -> list[Region]:
    return [
        Region(row["name"], row["lobe"], *(float(row[axis]) for axis in "xyz"))
        for row in _rows(atlas)
    ]


def atlas_codes(atlas: str) -> list[str]:
    """The regions' values in the atlas image, which some pipelines use as column names."""
    return [row["code"] for row in _rows(atlas)]
