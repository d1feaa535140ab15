"""QSIRecon's and QSIPrep's .mat files: several weightings for each atlas, and region names."""

from elmscreen.reading.features.frames import Frame
from elmscreen.reading.features.variables import texts_of
from elmscreen.reading.formats.interface import File, Format

_LABELS = "_region_labels"


class QsiRecon(Format):
    def parse(self, file: File) -> list[Frame] | None:
        if file.source.suffix != ".mat":
            return None
        variables = file.variables
        atlases = [name.removesuffix(_LABELS) for name in variables if name.endswith(_LABELS)]
        atlas_of = {
            name: atlas
            for atlas in sorted(atlases, key=len)
            for name in variables
            if name.startswith(f"{atlas}_") and name.endswith("_connectivity")
        }
        if not atlas_of:
            return None
        name = file.choose(list(atlas_of))
        matrix, regions = variables[name], texts_of(variables[atlas_of[name] + _LABELS])
        if isinstance(matrix, list):
            return None
        names = regions if len(regions) == len(matrix) else None
        return [Frame(file.source.name, matrix.astype(float), names, names)]


FORMAT = QsiRecon()
