"""The methods text's sentences on what the features are, and on who was left out."""

from collections import Counter
from itertools import pairwise

from elmscreen.data.atlases import BUILT_IN, atlas_aliases, atlas_regions
from elmscreen.data.atlases.names import measure_name
from elmscreen.data.cohort import Cohort
from elmscreen.problems import counted, listing
from elmscreen.prose import Prose
from elmscreen.running import references

_REPEATS = {
    "average": "Each person's scans were averaged.",
    "first": "Only each person's first scan was used.",
}


def reason_of(step: str, kind: str) -> str:
    """Why a step of the flow left subjects out. A rule says whom it lets in."""
    return f"not meeting {step}" if kind == "rule" else step[:1].lower() + step[1:]


def describe_exclusions(prose: Prose, cohort: Cohort, n_unlabelled: int) -> None:
    """``cohort`` has lost the subjects without a label since its flow's last step."""
    removed = [
        f"{before['n_left'] - step['n_left']:,} ({reason_of(step['step'], step['kind'])})"
        for before, step in pairwise(cohort.flow)
        if step["n_left"] < before["n_left"]
    ]
    removed += [f"{n_unlabelled:,} (no label)"] * bool(n_unlabelled)
    first = cohort.flow[0]["n_left"] if cohort.flow else len(cohort.subjects) + n_unlabelled
    if removed:
        prose.say(
            f"Of {counted(first, 'subject')} with data, we left out {', then '.join(removed)}."
        )
    if rules := cohort.options.get("where"):
        prose.say(f"To be included, a subject had to meet: {'; '.join(rules)}.")
    if merged := [group for group in cohort.options.get("groups", []) if "=" in group]:
        prose.say(f"Groups were formed from the labels as {', '.join(merged)}.")
    if words := _REPEATS.get(cohort.options.get("repeats", "")):
        prose.say(words)


def _atlases(cohort: Cohort) -> list[str]:
    """The built-in ones that have the cohort's regions, whether named or recognised."""
    if (named := cohort.options.get("atlas")) in BUILT_IN and cohort.kind != "freesurfer":
        return [named]
    names, atlases = {region.name for region in cohort.regions}, []
    for atlas, (_, size) in sorted(BUILT_IN.items(), key=lambda item: -item[1].size):
        # FreeSurfer's versions differ in which deep structures they list.
        least = size // 4 if atlas == "aseg45" else size
        if least <= len(names):
            shared = names & {*(r.name for r in atlas_regions(atlas)), *atlas_aliases(atlas)}
            if len(shared) >= least:
                atlases.append(atlas)
                names -= shared
    return atlases


def _regions(prose: Prose, cohort: Cohort) -> None:
    cited = [
        f"{BUILT_IN[atlas].title} ({prose.cite(reference)})"
        for atlas in _atlases(cohort)
        for start, reference in references.ATLASES.items()
        if atlas.startswith(start)
    ]
    regions = counted(len(cohort.regions), "region")
    if cited:
        prose.say(f"The {regions} came from {' and from '.join(cited)}.")
    elif own := cohort.options.get("atlas"):
        prose.say(f"The {regions} were those of the atlas file {str(own).rpartition('/')[2]}.")
    else:
        prose.say(f"There were {regions}, of an atlas that the data did not name.")


def _connectivity(prose: Prose, cohort: Cohort, n_edges: int) -> None:
    kind = cohort.options.get("connectivity", "pearson")
    what = "as given in each subject's matrix"
    if cohort.kind == "timeseries" or kind != "pearson":
        name = "partial" if kind == "partial" else "Pearson"
        shrinkage = "no shrinkage"
        if kind != "pearson":
            shrinkage = f"Ledoit-Wolf shrinkage ({prose.cite(references.SHRINKAGE)})"
        what = f"the {name} correlation between two regions' time series, with {shrinkage}"
    prose.say(f"Each of the {counted(n_edges, 'connection')} was {what}.")
    if cohort.options.get("fisher_z"):
        prose.say("Correlations were analysed as Fisher's z.")
    if triangle := cohort.options.get("triangle"):
        part = "mean of the two triangles" if triangle == "mean" else f"{triangle} triangle"
        prose.say(f"Of asymmetric matrices, the {part} was taken.")
    if cohort.tangent_regions:
        prose.say(
            "The matrices were mapped to the tangent space at the training people's mean "
            f"({prose.cite(references.TANGENT)})."
        )


def describe_features(prose: Prose, cohort: Cohort) -> None:
    ends = [] if cohort.feature_regions is None else cohort.feature_regions.tolist()
    measures = Counter(
        measure_name(name.removeprefix(f"{cohort.regions[a].name}_"))
        for name, (a, b) in zip(cohort.features, ends, strict=False)
        if a >= 0 > b
    )
    n_edges = sum(b >= 0 for _, b in ends)
    if cohort.regions:
        _regions(prose, cohort)
    if n_edges:
        _connectivity(prose, cohort, n_edges)
    if measures:
        kinds = listing((f"{name} ({counted(n, 'region')})" for name, n in measures.items()), 12)
        prose.say(f"The regional measures were {kinds}.")
    if n_others := len(cohort.features) - n_edges - measures.total():
        further = "further " * bool(cohort.regions)
        prose.say(f"We took {counted(n_others, further + 'feature')} as given in the data.")
