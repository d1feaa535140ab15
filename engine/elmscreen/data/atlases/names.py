"""Regions, networks and measures in an anatomist's words. Unknown names stay as they are."""

import re
from functools import cache

from elmscreen.data.atlases import atlas_regions

_SIDES = {"l": "Left", "r": "Right"}
_AAL = {
    "Rolandic_Oper": "Rolandic operculum",
    "Supp_Motor_Area": "supplementary motor area",
    "Olfactory": "olfactory cortex",
    "Rectus": "gyrus rectus",
    "Calcarine": "calcarine cortex",
    "Heschl": "Heschl's gyrus",
    "Frontal_Sup_Medial": "superior frontal gyrus, medial part",
    "Frontal_Med_Orb": "superior frontal gyrus, medial orbital part",
    "Parietal_Sup": "superior parietal lobule",
    "Parietal_Inf": "inferior parietal lobule",
    "Temporal_Pole_Sup": "temporal pole, superior part",
    "Temporal_Pole_Mid": "temporal pole, middle part",
}
_AAL_NO_GYRI = "Insula Hippocampus Amygdala Cuneus Precuneus Caudate Putamen Pallidum Thalamus"
_AAL_PLACES = {
    "Sup": "superior",
    "Mid": "middle",
    "Inf": "inferior",
    "Ant": "anterior",
    "Post": "posterior",
}
_AAL_PARTS = {"Orb": "orbital", "Oper": "opercular", "Tri": "triangular"}
_ROMAN = {"1": "I", "2": "II", "3": "III", "4": "IV", "5": "V", "6": "VI", "7": "VII"}
_ROMAN |= {"7b": "VIIb", "8": "VIII", "9": "IX", "10": "X"}
_DESIKAN_PREFIXES = re.compile(
    "(caudal|rostral|anterior|posterior|middle|inferior|superior|lateral|medial|isthmus|pars"
    "|transverse|(?:frontal|temporal)(?=pole))"
)
_ASEG = {
    "Inf-Lat-Vent": "inferior lateral ventricle",
    "Thalamus-Proper": "thalamus",
    "Accumbens-area": "accumbens",
    "VentralDC": "ventral diencephalon",
    "Brain-Stem": "brainstem",
    "CSF": "cerebrospinal fluid",
    "WM-hypointensities": "white-matter hypointensities",
    "non-WM-hypointensities": "other hypointensities",
}
_YEO = {
    "Vis": "Visual",
    "VisCent": "Central visual",
    "VisPeri": "Peripheral visual",
    "SomMot": "Somatomotor",
    "DorsAttn": "Dorsal attention",
    "SalVentAttn": "Ventral attention",
    "Limbic": "Limbic",
    "Cont": "Control",
    "Default": "Default",
    "TempPar": "Temporoparietal",
}
_SCHAEFER = re.compile(r"(?:1?7Networks_)?([LR])H_([A-Za-z]+)_(\w+)")
_MEASURES = {
    "area": "surface area",
    "meancurv": "mean curvature",
    "gauscurv": "Gaussian curvature",
    "curvind": "curvature index",
    "foldind": "folding index",
    "thicknessstd": "SD of thickness",
}
_ABBREVIATIONS = {
    r"^(L|R)(eft|ight) ": r"\1 ",
    r"(?<!Heschl's)(?<!cerebellar) (gyrus|cortex|division|part|lobule)\b": "",
    r"\b(sup|inf|ant|post|mid|lat|med)(erior|dle|eral|ial)\b": r"\1.",
    r"temporooccipital|temporal occipital": "temp.-occ.",
    r", pars (tri|op)\w+": r", \1.",
    r"banks of the sup. temporal sulcus": "banks of STS",
    r"supplementary motor": "suppl. motor",
}


def _aal(name: str) -> str:
    stem, side = (name[:-2], _SIDES[name[-1].lower()]) if name[-2:] in ("_L", "_R") else (name, "")
    first, *rest = stem.split("_")
    if stem in _AAL:
        words = _AAL[stem]
    elif stem in _AAL_NO_GYRI.split() or rest == ["Lobule"]:
        words = stem.replace("_", " ").lower()
    elif first in ("Cerebelum", "Vermis"):
        kind = "crus" if "Crus" in stem else "lobule"
        numbers = "\N{EN DASH}".join(_ROMAN[n.removeprefix("Crus")] for n in rest)
        words = f"{'vermis' if first == 'Vermis' else 'cerebellum'}, {kind} {numbers}"
    else:
        place = [_AAL_PLACES[word] for word in rest[:1]]
        words = " ".join([*place, "cingulate" if first == "Cingulum" else first.lower(), "gyrus"])
        words += "".join(f", {_AAL_PARTS[word]} part" for word in rest[1:])
    return f"{side} {words}"


def _desikan(name: str) -> str:
    words = _DESIKAN_PREFIXES.sub(r"\1 ", name[3:])
    words = words.replace("bankssts", "banks of the superior temporal sulcus")
    return f"{_SIDES[name[0]]} {words}"


def _aseg(name: str) -> str:
    side, stem = re.findall("(Left|Right|)-?(.*)", name)[0]
    words = _ASEG.get(stem) or re.sub("[-_]", " ", stem.replace("CC_", "corpus callosum, ")).lower()
    return f"{side} {words.replace('cerebellum ', 'cerebellar ')}"


def _harvard_oxford(name: str) -> str:
    words = re.sub(r"Juxtapositional.*formerly_|_\(includes.*|\)", "", name).replace("_", " ")
    words = re.sub(r" (\w+ division|\w+ part|pars \w+)$", r",\g<0>", words).lower()
    return words.replace("heschl", "Heschl").replace("precuneous cortex", "precuneus")


@cache
def _full_names() -> dict[str, str]:
    spell = {"aal116": _aal, "desikan68": _desikan, "aseg45": _aseg}
    spell["harvardoxford111"] = _harvard_oxford
    names = {r.name: how(r.name) for atlas, how in spell.items() for r in atlas_regions(atlas)}
    names |= {name: _aseg(name) for name in ("Left-Thalamus-Proper", "Right-Thalamus-Proper")}
    return {name: capitalised(words.strip()) for name, words in names.items()}


@cache
def _aal_names() -> frozenset[str]:
    return frozenset(region.name for region in atlas_regions("aal116"))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def network_name(lobe: str) -> str:
    """
    >>> network_name("DorsAttnB"), network_name("Frontal"), network_name("")
    ('Dorsal attention B', 'Frontal', 'Other')
    """
    if lobe[:-1] in _YEO and lobe[-1] in "ABC":
        return f"{_YEO[lobe[:-1]]} {lobe[-1]}"
    return (_YEO | {"SCGM": "Subcortical", "": "Other"}).get(lobe, lobe)


def _schaefer(name: str) -> tuple[str, str, str] | None:
    """Side, network and parcel."""
    if (match := _SCHAEFER.fullmatch(name)) and match[2].rstrip("ABC") in _YEO:
        return match[1], match[2], match[3].replace("_", " ")
    return None


def full_name(name: str) -> str:
    """For tables and text.

    >>> full_name("Frontal_Inf_Tri_L")
    'Left inferior frontal gyrus, triangular part'
    """
    if parts := _schaefer(name):
        side, network, parcel = parts
        words = network_name(network)
        return f"{_SIDES[side.lower()]} {words[0].lower()}{words[1:]} network, parcel {parcel}"
    return _full_names().get(name, name)


def short_name(name: str) -> str:
    """For pictures. AAL's own labels are short, and known to readers.

    >>> short_name("Left_Superior_Temporal_Gyrus_posterior_division")
    'L sup. temporal, post.'
    """
    if parts := _schaefer(name):
        return " ".join(parts)
    if name in _aal_names() or name not in _full_names():
        return name
    words = _full_names()[name]
    for long, short in _ABBREVIATIONS.items():
        words = re.sub(long, short, words)
    return words


def measure_name(measure: str) -> str:
    return _MEASURES.get(measure, measure)
