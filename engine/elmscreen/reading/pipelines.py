"""Pipelines write each person several times. This picks one file a scan, by the files' names."""

import re
from collections import defaultdict
from collections.abc import Sequence

from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading.file_names import split_names, variants_of
from elmscreen.reading.findings import Findings
from elmscreen.reading.grid import decode
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.sources import Source
from elmscreen.reading.vocabulary import find_name

_DPARSF = re.compile(r"(ROISignals|ROICorrelation_FisherZ|ROICorrelation|ROI_OrderKey)_(.+)")
_DPARSF_OTHER = re.compile(r"ROI_CenterOfMass_.+")
_CONN = re.compile(r"resultsROI_(?:Subject(\d+)_)?(Condition\d+)")
_BIDS = re.compile(r"sub-[^_]+(_[a-zA-Z]+-[^_]+)*_[a-zA-Z]+")
_BIDS_SCAN = re.compile(r"(?:^|_)((?:sub|ses|run|dir)-[^_]+)")
_BIDS_DATA = re.compile(r".*_(relmat|conmat|boldmap)|.*_(atlas|seg)-.*_timeseries")
_PREFERRED_SUFFIXES = (".mat", ".npy", ".npz", ".tsv", ".csv", ".txt")


def scan_stem(source: Source) -> str:
    """The file's name less what says only which output it is."""
    if dparsf := _DPARSF.fullmatch(source.stem):
        return dparsf[2]
    if _BIDS.fullmatch(source.stem) and _BIDS_DATA.fullmatch(source.stem):
        return "_".join(_BIDS_SCAN.findall(source.stem))
    return source.stem


def conn_position(source: Source) -> int | None:
    found = _CONN.fullmatch(source.stem)
    return int(found[1]) - 1 if found and found[1] else None


def is_time_series(source: Source) -> bool:
    """Whether the format fixes time on the rows."""
    named = source.stem.startswith("ROISignals_") and source.suffix == ".txt"
    return named or bool(_BIDS_DATA.fullmatch(source.stem) and source.stem.endswith("_timeseries"))


def _variant(source: Source) -> str | None:
    """Which of a known pipeline's outputs this is."""
    if dparsf := _DPARSF.fullmatch(source.stem):
        folder = source.folders[-1] if source.folders else ""
        return dparsf[1] + (f" in {folder}" if folder.startswith("ROISignals_") else "")
    if conn := _CONN.fullmatch(source.stem):
        return conn[2]
    if _BIDS.fullmatch(source.stem) and _BIDS_DATA.fullmatch(source.stem):
        return _BIDS_SCAN.sub("", source.stem).lstrip("_")
    return None


def _choose(variants: Sequence[str], options: CohortOptions) -> str:
    wanted = options.variant or ""
    if wanted and (exact := find_name(wanted, variants)):
        return exact
    left = [name for name in variants if wanted.casefold() in name.casefold()]
    series = options.kind == "timeseries" or options.connectivity not in (None, "pearson")
    for preferred in (
        lambda name: name.split(" in ")[0] == options.variable,
        lambda name: bool(re.search("^ROISignals|_timeseries$", name)) == series,
        lambda name: "FisherZ" not in name,
        lambda name: not name.endswith("_boldmap"),
    ):
        left = list(filter(preferred, left)) or left
    if len(left) == 1:
        return left[0]
    found = "several outputs for each person" if left else f"no output named {wanted}"
    cause = f"The files hold {found}: {listing(left or variants)}."
    choices = tuple(left or variants)
    raise InputError(Problem(cause, "Choose the one to read.", option="variant", choices=choices))


def ask_about_namesakes(variants: set[str | None]) -> None:
    if len(names := sorted(filter(None, variants))) > 1:
        cause = f"Files of the same subject id differ in {listing(names)}."
        fix = (
            "If these are different measures, choose the one to read. If they are different"
            " people, or scans of the same measure, say so with namesakes."
        )
        raise InputError(Problem(cause, fix, option="variant", choices=tuple(names[:100])))


def _choose_plain_files(
    sources: list[Source], findings: Findings
) -> tuple[list[Source], dict[Source, str]]:
    options = findings.options
    names = split_names(sources, options.variant)
    variants = variants_of(names)
    titles = sorted(set(variants.values()))
    findings.offer("variant", titles)
    if not options.variant or not (variant := find_name(options.variant, titles)):
        return sources, {} if options.namesakes else variants
    findings.note(f"Read {variant}; passed over {listing(t for t in titles if t != variant)}.")
    have = {names[source].person for source in variants if variants[source] == variant}
    _lacking(variant, {name.person for name in names.values()} - have, findings)
    return [source for source in sources if variants.get(source, variant) == variant], {}


def _lacking(variant: str, people: set[str], findings: Findings) -> None:
    if lacking := sorted(people):
        cause = f"No {variant} file for {counted(len(lacking), 'subject')}: {listing(lacking)}."
        fix = "Add the files, or go on without these subjects."
        findings.skippable(Problem(cause, fix, items=tuple(lacking)))


def choose_files(
    sources: Sequence[Source], findings: Findings
) -> tuple[list[Source], dict[Source, str]]:
    """The files to read, one output a scan; and their kinds, where the choice is still open."""
    by_variant: dict[str, list[Source]] = defaultdict(list)
    others = []
    for source in sources:
        if variant := _variant(source):
            if not variant.startswith("ROI_OrderKey"):
                by_variant[variant].append(source)
        elif not _DPARSF_OTHER.fullmatch(source.stem):
            others.append(source)
    if not by_variant:
        return _choose_plain_files(_one_format(others, findings), findings)
    others = [source for source in others if not re.match(r"(sub|atlas|seg)-", source.stem)]
    variant = _choose(sorted(by_variant), findings.options)
    findings.heed("variant")
    findings.offer("variable", [variant.split(" in ")[0]])
    chosen = by_variant.pop(variant)
    findings.note(f"Read {variant}; passed over {listing(by_variant) or 'no other output'}.")
    if any(map(_CONN.fullmatch, (source.stem for source in chosen))):
        chosen = [source for source in chosen if conn_position(source) is None] or chosen
    else:
        everyone = {
            scan_stem(source).split("_ses-")[0] for s in by_variant.values() for source in s
        }
        have = {scan_stem(source).split("_ses-")[0] for source in chosen}
        people = {name.split("_run-")[0] for name in have}
        lacking = {name for name in everyone - have if name.split("_run-")[0] not in people}
        _lacking(variant, lacking, findings)
    return _one_format(chosen + others, findings), {}


def _one_format(sources: Sequence[Source], findings: Findings) -> list[Source]:
    """Of files that differ only in their format, the one that is quickest to read exactly."""
    rank = {suffix: place for place, suffix in enumerate(_PREFERRED_SUFFIXES)}
    kept: dict[tuple[str, ...], Source] = {}
    copies = []
    for source in sorted(sources, key=lambda source: rank.get(source.suffix, len(rank))):
        known = source.suffix in (*rank, ".pconn.nii", ".ptseries.nii", ".1d", ".xlsx")
        key = (*source.folders, source.stem if known else source.base)
        if key in kept and kept[key].suffix != source.suffix:
            copies.append(source.name)
        else:
            kept[key if key not in kept else (*key, str(len(kept)))] = source
    if copies:
        cause = f"Passed over as copies in another format: {listing(copies, 3)}."
        findings.note(cause, copies)
    return list(kept.values())


def order_keys(sources: Sequence[Source], findings: Findings) -> dict[tuple[str, ...], list[str]]:
    """DPARSF's record of which region each column is, by (folders..., scan).

    A region that lies outside one subject's brain mask has no column there, which shifts the rest.
    """
    keys = {}
    for source in sources:
        if source.stem.startswith("ROI_OrderKey_"):
            with findings.reading(source.name):
                text = decode(source.name, source.read(), findings)
                header, *rows = (line.split("\t") for line in text.splitlines())
                if header[1:2] == ["Label in Mask"]:
                    pairs = [
                        (re.split(r"[\\/]", row[2].strip())[-1], row[1].strip())
                        for row in rows
                        if len(row) > 2
                    ]
                    one_mask = len({mask for mask, _ in pairs}) == 1
                    names = [
                        label if one_mask else f"{mask}:{label}".rstrip(":")
                        for mask, label in pairs
                    ]
                    keys[(*source.folders, scan_stem(source))] = names
    return keys
