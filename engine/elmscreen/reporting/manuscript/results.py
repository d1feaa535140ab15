"""The results section. Every number in it is the run's own."""

from collections import Counter
from collections.abc import Iterator

from elmscreen.data.atlases.names import capitalised, network_name
from elmscreen.data.tables import rows_of
from elmscreen.evaluation.summary import Figures, Summary
from elmscreen.evaluation.verdict import BASELINE_TITLES, predicts
from elmscreen.inference.results import ALPHA
from elmscreen.problems import counted
from elmscreen.reporting import variations
from elmscreen.reporting.figures.scene import Scene, View
from elmscreen.reporting.manuscript.displays import Displays
from elmscreen.reporting.manuscript.tables import number
from elmscreen.reporting.wording import (
    group_name,
    metric_name,
    p_equals,
    sample_size,
    target_name,
    with_interval,
)
from elmscreen.rounding import figure, percent, up_to_one

_NAMED = 3


def _series(items: list[str], word: str = "and") -> str:
    comma = "; " if any("," in item for item in items) else ", "
    last = f"; {word} " if comma == "; " else f" {word} "
    return comma.join(items[:-1]) + last + items[-1] if items[1:] else "".join(items)


def _headline(summary: Summary, held_out: Figures, displays: Displays) -> Iterator[str]:
    is_score, metric = summary["metric"] == "r2", summary["metric"]
    task = f"predict {target_name(summary)}" if is_score else "tell the groups apart"
    could = "could" if summary["verdict"]["above_chance"] else "could not be shown to"
    yield (
        f"In held-out participants, the model {could} {task} better than chance: "
        f"{metric_name(summary)} was {with_interval(held_out, summary)}, where chance gives "
        f"{figure(summary['chance'], metric, 1)}{displays.see('main')}."
    )
    if is_score:
        yield f"The mean absolute error was {number(held_out['mae'], ',.4g')}."
    else:
        whose = f"for {group_name(summary['positive'])}" if summary["positive"] else "on average"
        yield (
            f"The area under the ROC curve was {up_to_one(held_out['auc'] or 0)}; {whose}, "
            f"sensitivity was {percent(held_out['sensitivity'] or 0, 1)} and specificity "
            f"{percent(held_out['specificity'] or 0, 1)}."
        )
    if beyond := held_out.get("beyond_site"):
        estimate = with_interval({"r2": beyond["r2"], "interval": beyond["interval"]}, summary)
        yield f"Beyond the sites' own means, R² was {estimate}."
    if "p_value" in held_out:
        yield (
            f"Repeating the whole procedure on {counted(summary['n_permutations'], 'permutation')} "
            f"of the labels gave {p_equals(held_out['p_value'])}{displays.see('permutations')}."
        )


def _comparisons(summary: Summary, displays: Displays) -> Iterator[str]:
    metric = summary["metric"]
    if rivals := {name: its for name, its in summary["baselines"].items() if "all_f" in name}:
        name, best = max(rivals.items(), key=lambda rival: rival[1][metric])
        title = BASELINE_TITLES.get(name, name)
        yield (
            f"The best baseline, {title if title[1].isupper() else title[0].lower() + title[1:]}, "
            f"reached {with_interval(best, summary)}, with {p_equals(best['gain']['p_value'])} for "
            f"its difference from the model{displays.see(table='models')}."
        )
    confounds = [c for c in summary["confounds"] if predicts(c, summary["chance"])]
    for confound in confounds:
        after = "was" if confound["removed"] else "was not"
        yield (
            f"The variable {confound['name']} alone reached {with_interval(confound, summary)}; "
            f"its effect {after} removed from the features."
        )
    if not all(confound["removed"] for confound in confounds):
        adds = "added to" if summary["verdict"]["beyond_confounds"] else "added nothing clear to"
        yield f"The features {adds} what the confounds predicted, but findings may reflect these."


def _for_whom(scene: Scene, displays: Displays) -> Iterator[str]:
    summary, tables = scene.summary, scene.result.tables
    if calibration := summary.get("calibration"):
        parts = [
            f"the {name} was {number(its['value'])} (95% CI {number(its['interval'][0])} to "
            f"{number(its['interval'][1])})"
            for name, its in (
                ("calibration slope", calibration["slope"]),
                ("Brier score", calibration["brier"]),
            )
            if its
        ]
        if parts:
            yield f"{capitalised(_series(parts))}{displays.see('calibration')}."
    tests = {row["variable"]: row["p_differs"] for row in rows_of(tables.get("subgroups", {}))}
    for words, differs in (("differed", True), ("did not differ significantly", False)):
        if variables := [
            f"{name} ({p_equals(p)})"
            for name, p in tests.items()
            if p is not None and (p <= ALPHA) == differs
        ]:
            yield f"Performance {words} by {_series(variables, 'and' if differs else 'or')}."
    if cited := displays.see("subgroups", "sites"):
        yield f"Each subgroup's own estimate is shown separately{cited}."
    if curve := summary.get("learning_curve"):
        gain, what = curve["gain"], "R²" if summary["metric"] == "r2" else "the AUC"
        low, high = (number(end, ".3f") for end in gain["interval"])
        yield (
            f"The last doubling of the training sample changed {what} by "
            f"{number(gain['value'], '.3f')} (95% CI {low} to {high})"
            f"{displays.see('learning_curve')}."
        )


def _key_features(scene: Scene, displays: Displays) -> Iterator[str]:
    summary, features, key = scene.summary, scene.features, scene.views["key"]
    screened = counted(summary["n_screened"], scene.noun)
    if not key.rows.size:
        yield f"No test confirmed any of the {screened} that the screening kept."
        return
    cited = displays.see("main", table="key")
    yield f"Of the {screened} that the screening kept, tests confirmed {key.rows.size:,}{cited}."
    if len(scene.directions) > 1:
        counts = Counter(scene.directions[side] for side in scene.sides[key.rows])
        ways = [f"{n:,} {way[0].lower()}{way[1:]}" for way, n in counts.most_common()]
        ways = [way.replace(" rises", " rising").replace(" falls", " falling") for way in ways]
        yield f"These comprised {_series(ways)}."
    letter = "d" if summary["classes"] else "r"
    leading = [
        f"{scene.label(row, full=True)} ({letter} = {number(scene.effects[row])}, "
        + (f"family-wise {p_equals(p)})" if p <= ALPHA else "confirmed in a pair)")
        for row in key.rows[:_NAMED].tolist()
        for p in [features["p_fwer"][row]]
    ]
    yield f"The highest-ranked {'were' if leading[1:] else 'was'}: {_series(leading)}."


def _sets(scene: Scene, displays: Displays) -> Iterator[str]:
    tables = scene.result.tables
    if "components" in tables:
        components = [
            f"{counted(row['n_edges'], 'connection')} among {row['n_regions']:,} regions "
            f"({', '.join(filter(None, [scene.way_of(row), p_equals(row['p_fwer'])]))})"
            for row in rows_of(tables["components"])
            if row["p_fwer"] <= ALPHA
        ]
        number_of = counted(len(components), "significant component")
        yield (
            f"The network-based statistic gave {number_of}{displays.see('components')}, "
            f"{'the largest ' * (len(components) > _NAMED)}of {_series(components[:_NAMED])}."
            if components
            else "The network-based statistic gave no significant component."
        )
    blocks = rows_of(tables.get("networks", {}))
    if significant := [row for row in blocks if row["p_fwer"] <= ALPHA]:
        significant.sort(key=lambda row: -abs(row["statistic"]))
        statistic = "F" if len(scene.summary["classes"]) > 2 else "t"
        named = [
            "\N{EN DASH}".join(network_name(n) for n in (row["network"], row["other_network"]) if n)
            + f" ({statistic} = {number(row['statistic'])}, {p_equals(row['p_fwer'])})"
            for row in significant[:_NAMED]
        ]
        yield (
            f"Of {counted(len(blocks), 'block')} of networks or lobes, {len(significant):,} "
            f"{'were' if significant[1:] else 'was'} significant{displays.see('networks')}"
            f"{', most strongly' * (len(significant) > _NAMED)}: {_series(named)}."
        )
    elif blocks:
        yield "No block of networks or lobes was significant."


def _findings(scene: Scene, view: View, displays: Displays) -> Iterator[str]:
    summary = scene.summary
    if not (counts := summary["findings"]):
        yield f"The screening kept {counted(summary['n_screened'], scene.noun)}; none was tested."
    else:
        yield (
            f"Of {counted(summary['n_features'], scene.noun)}, {counts['n_fwer']:,} reached "
            f"significance after family-wise correction, and {counts['n_fdr']:,} at a false "
            "discovery rate of 5%."
        )
        if counts["n_pairs"]:
            yield f"In addition, {counted(counts['n_pairs'], 'pair')} mattered only jointly."
        yield from _key_features(scene, displays)
    if scene.is_worth_showing(view):
        table = view.name if view is not scene.view() else ""
        if cited := displays.see("heatmap", "cortex", "subcortex", table=table):
            yield f"The {view.words if table else view.in_short} are shown in {cited[2:-1]}."
    yield from _sets(scene, displays)
    if halves := summary["stability"]["halves"]:
        yield (
            f"Two separate halves of the participants, each screened alone, shared "
            f"{halves['n_shared']} of their top {halves['n_top']} {scene.noun}s, where chance "
            f"gives {halves['n_by_chance']:.2g}."
        )


def results(scene: Scene, view: View, displays: Displays) -> dict[str, str]:
    """Paragraphs, by their headings."""
    summary = scene.summary
    sites = f" from {len(summary['sites'])} sites" * (len(summary["sites"]) > 1)
    flow = ["flow"] * any(scene.result.tables.get("flow", {}).get("n_removed", []))
    cited = displays.see(*flow, table="participants")
    who = f"The analysed sample{sites} was {sample_size(summary)}{cited}."
    performance = [
        *_headline(summary, summary["held_out"] or {}, displays),
        *_comparisons(summary, displays),
        *_for_whom(scene, displays),
    ]
    paragraphs = {
        "Participants": who,
        "Performance": " ".join(performance),
        "Findings": " ".join(_findings(scene, view, displays)),
    }
    if sentences := variations.sentences(scene.result):
        sentences[0] = f"{sentences[0][:-1]}{displays.see('variations')}."
        paragraphs["Sensitivity analyses"] = " ".join(sentences)
    return paragraphs
