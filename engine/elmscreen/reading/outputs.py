"""Pipelines write each person several times. This picks one file a scan, by the files' names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading.features.file_names import SUBJECT, split_names, variants_of
from elmscreen.reading.formats.interface import Output
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.sources import Source
from elmscreen.reading.vocabulary import find_name

_PREFERRED_SUFFIXES = (".mat", ".npy", ".npz", ".tsv", ".csv", ".txt")


@dataclass(frozen=True)
class Selection:
    """The files to parse."""

    sources: list[Source]
    undecided: dict[Source, str] = field(default_factory=dict)
    """The variants of files from no known pipeline, while the user has not chosen one."""


def _choose(variants: Mapping[str, Output], options: CohortOptions) -> str:
    wanted, names = options.variant or "", sorted(variants)
    if wanted and (exact := find_name(wanted, names)):
        return exact
    left = [name for name in names if wanted.casefold() in name.casefold()]
    series = options.kind == "timeseries" or options.connectivity not in (None, "pearson")

    def preference(name: str) -> tuple[bool, bool, int]:
        output = variants[name]
        return name.split(" in ")[0] != options.variable, output.time_series != series, output.rank

    best = min(map(preference, left), default=None)
    left = [name for name in left if preference(name) == best]
    if len(left) == 1:
        return left[0]
    held = "several outputs for each person" if left else f"no output named {wanted}"
    cause = f"The files hold {held}: {listing(left or names)}."
    choices = tuple(left or names)
    raise InputError(Problem(cause, "Choose the one to read.", option="variant", choices=choices))


def ask_about_namesakes(variants: set[str | None]) -> None:
    if len(names := sorted(filter(None, variants))) > 1:
        cause = f"Files of the same subject id differ in {listing(names)}."
        fix = (
            "If these are different measures, choose the one to read. If they are different"
            " people, or scans of the same measure, say so with namesakes."
        )
        raise InputError(Problem(cause, fix, option="variant", choices=tuple(names[:100])))


def _choose_plain_files(sources: list[Source], log: ProblemLog) -> Selection:
    options = log.options
    names = split_names(sources, options.variant)
    variants = variants_of(names)
    titles = sorted(set(variants.values()))
    log.offer("variant", titles)
    if not options.variant or not (variant := find_name(options.variant, titles)):
        return Selection(sources, undecided={} if options.namesakes else variants)
    _note_choice(variant, titles, log)
    have = {names[source].person for source in variants if variants[source] == variant}
    _lacking(variant, {name.person for name in names.values()} - have, log)
    return Selection([source for source in sources if variants.get(source, variant) == variant])


def _note_choice(variant: str, variants: list[str], log: ProblemLog) -> None:
    if others := [name for name in variants if name != variant]:
        cause, fix = f"Read {variant}.", f"The other outputs are {listing(others, 4)}."
        log.add(Problem(cause, fix, severity="note", option="variant", choices=(*variants[:200],)))


def _lacking(variant: str, people: set[str], log: ProblemLog) -> None:
    if lacking := sorted(people):
        cause = f"No {variant} file for {counted(len(lacking), 'subject')}: {listing(lacking)}."
        fix = "Add the files, or go on without these subjects."
        log.skippable(Problem(cause, fix, items=tuple(lacking)))


def _subjects(outputs: Iterable[Output]) -> set[str]:
    scans = filter(None, {output.scan for output in outputs})
    return {bids[1] if (bids := SUBJECT.search(scan)) else scan for scan in scans}


def _told_apart(outputs: Mapping[Source, Output], options: CohortOptions) -> dict[Source, Output]:
    """Two analyses may write the same names into different folders. Those are two variants."""
    by_variant: dict[str, list[Source]] = defaultdict(list)
    for source, output in outputs.items():
        by_variant[output.variant].append(source)
    told = dict(outputs)
    for variant, sources in by_variant.items():
        if not options.namesakes and len({source.base for source in sources}) < len(sources):
            for source, folder in variants_of(split_names(sources)).items():
                told[source] = outputs[source]._replace(variant=f"{variant} in {folder}")
    return told


def choose_files(
    others: Sequence[Source], outputs: Mapping[Source, Output], log: ProblemLog
) -> Selection:
    """One variant of a known pipeline's ``outputs``, and the ``others``, of no known pipeline."""
    if not outputs:
        return _choose_plain_files(_one_format(others, log), log)
    outputs = _told_apart(outputs, log.options)
    variants = {output.variant: output for output in outputs.values()}
    variant = _choose(variants, log.options)
    log.heed("variant")
    log.offer("variable", [variant.split(" in ")[0]])
    _note_choice(variant, sorted(variants), log)
    chosen = {source: output for source, output in outputs.items() if output.variant == variant}
    _lacking(variant, _subjects(outputs.values()) - _subjects(chosen.values()), log)
    return Selection(_one_format([*chosen, *others], log))


def _one_format(sources: Sequence[Source], log: ProblemLog) -> list[Source]:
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
    log.pass_over(copies)
    return list(kept.values())
