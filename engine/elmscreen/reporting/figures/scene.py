"""A result's features as the pictures need them, and the views that a reader can choose."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.atlases.names import full_name, measure_name, network_name, short_name
from elmscreen.data.tables import rows_of
from elmscreen.inference.results import ALPHA
from elmscreen.problems import InputError, Problem, counted
from elmscreen.reporting.figures import scales
from elmscreen.reporting.figures.anatomy import Region, centre_of, outlines_of
from elmscreen.reporting.wording import group_name, target_name
from elmscreen.running.result import Result, feature_ends

VIEW_PATTERN = r"^(key|fwer|fdr|top|(component|weight|round)(0|[1-9][0-9]{0,4}))$"
MOST_LINES = 500
MOST_BARS = 20
_MOST_MAPS = 12
_MOST_DIRECTIONS = 4


def check_view(name: str | None) -> None:
    """As far as can be told without a result."""
    if name is not None and not re.fullmatch(VIEW_PATTERN, name):
        fix = "Choose from: key, fwer, fdr, top, componentN, weightN, roundN."
        raise InputError(Problem(f"There is no view {name[:40]!r}.", fix))


@dataclass(frozen=True)
class View:
    name: str
    rows: Array
    """Of the table of features, best rank first."""
    words: str
    """What they are, with their number."""
    is_tested: bool

    @property
    def in_short(self) -> str:
        """For where it is named again."""
        return re.sub(r" \(.*|:.*", "", self.words)

    @property
    def by_weight(self) -> bool:
        return self.name.startswith(("weight", "round"))


class Scene:
    def __init__(self, result: Result) -> None:
        self.result, self.summary = result, result.summary
        self.features = result.tables["features"]
        self.order = np.argsort(self.features["rank"])
        self.weights = np.array(self.features["weight"])
        self.effects = np.array(self.features["effect_size"], float)
        self.ends = feature_ends(result.tables)
        self.is_edge = self.ends[:, 1] >= 0
        self.regions: list[Region] = [
            row
            | centre_of(row)
            | {"index": n, "label": short_name(row["region"]), "network": network_name(row["lobe"])}
            for n, row in enumerate(rows_of(result.tables.get("regions", {})))
        ]
        self.linked = [self.regions[n] for n in np.unique(self.ends[self.is_edge])]
        """The regions that have connections."""
        self.noun = "connection" if self.is_edge.all() else "feature"

    @cached_property
    def measures(self) -> dict[int, str]:
        """What each feature of a single region measures."""
        names, first = self.features["feature"], self.ends[:, 0]
        return {
            row: measure_name(names[row].removeprefix(f"{self.regions[first[row]]['region']}_"))
            for row in np.flatnonzero((first >= 0) & ~self.is_edge).tolist()
        }

    def maps(self, surface: str) -> list[str]:
        """The measures that can be drawn on the ``cortex`` or the ``subcortex``."""
        outlined = {r["index"] for r in self.regions if outlines_of(r, surface)}
        drawn = Counter(m for row, m in self.measures.items() if self.ends[row, 0] in outlined)
        # A few shared names do not make another atlas Desikan's.
        least = 20 if surface == "cortex" else 2
        return [measure for measure, n in drawn.items() if n >= least][:_MOST_MAPS]

    def label(self, row: int, *, full: bool = False) -> str:
        """A feature, in an anatomist's words where its regions are known."""
        name: str = self.features["feature"][row]
        regions = [self.regions[end]["region"] for end in self.ends[row] if end >= 0]
        words = list(map(full_name if full else short_name, regions))
        if len(words) == 2:
            return " \N{EN DASH} ".join(words)
        if words == regions or not name.startswith(f"{regions[0]}_"):
            return words[0] if [name] == regions else name
        return f"{words[0]}: {self.measures[row]}"

    @cached_property
    def directions(self) -> list[str]:
        """With too many groups to tell apart by colour, one that has no name."""
        classes = self.summary["classes"]
        if not classes:
            return [f"{word} with {target_name(self.summary)}" for word in ("Rises", "Falls")]
        if len(classes) == 2:
            positive = group_name(str(self.summary["positive"]))
            return [f"{word} in {positive}" for word in ("Higher", "Lower")]
        if len(classes) > _MOST_DIRECTIONS:
            return [""]
        return [f"Highest in {group_name(label)}" for label in classes]

    @cached_property
    def sides(self) -> Array:
        """Each feature's place in `directions`."""
        if len(self.directions) <= 2:
            return (self.effects < 0).astype(int)
        place = {f"higher in {label}": n for n, label in enumerate(self.summary["classes"])}
        return np.array([place.get(words, 0) for words in self.features["direction"]])

    @property
    def effect_name(self) -> str:
        n_classes = len(self.summary["classes"])
        others = ", highest against lowest group" * (n_classes > 2)
        return f"Cohen's d{others}" if n_classes else "Pearson's r"

    @cached_property
    def effect_scale(self) -> scales.Scale:
        """The same in every view, so that two figures of one run can be compared."""
        if len(self.directions) == 1:
            return scales.plain_scale(self.effect_name, self.effects)
        if len(self.directions) == 2:
            return scales.signed_scale(self.effect_name, self.effects, *self.directions)
        return scales.grouped_scale(self.effect_name, self.effects, self.sides, self.directions)

    @cached_property
    def weight_scale(self) -> scales.Scale:
        return scales.weight_scale(self.weights, self.summary["n_rounds"])

    def fill_scale(self, view: View) -> scales.Scale:
        """Of cells and surfaces. Lines always show the direction."""
        return self.weight_scale if view.by_weight else self.effect_scale

    def _view(self, name: str, members: Array, words: str, is_tested: bool) -> View:
        rows = self.order[members[self.order]]
        before, _, after = words.partition("#")
        return View(name, rows, counted(rows.size, before + self.noun) + after, is_tested)

    @cached_property
    def views(self) -> dict[str, View]:
        """Those with a name of their own."""
        column = {
            name: np.array(self.features.get(name, []), float) for name in ("p_fwer", "p_fdr")
        }
        views = []
        if self.summary["findings"]:
            words = "key # (screened, and confirmed at a family-wise error of 5%)"
            views.append(self._view("key", np.array(self.features["selected"]), words, True))
        for name, words in (
            ("fwer", "# significant at a family-wise error of 5%"),
            ("fdr", "# significant at a false discovery rate of 5%"),
        ):
            if column[f"p_{name}"].size:
                views.append(self._view(name, column[f"p_{name}"] <= ALPHA, words, True))
        words = "top-ranked #: an unconfirmed ranking, not findings"
        views.append(self._view("top", np.array(self.features["screened"]), words, False))
        for row in rows_of(self.result.tables.get("components", {})):
            if row["p_fwer"] <= ALPHA:
                n = row["component"]
                members = np.array(self.features["component"]) == n
                words = f"# of component {n}, significant as a whole"
                views.append(self._view(f"component{n}", members, words, True))
        return {view.name: view for view in views}

    def view(self, name: str | None = None) -> View:
        """By default the key features or, with none, the ranking."""
        if name is None:
            name = "key" if self.summary["findings"] and self.summary["n_selected"] else "top"
        if name in self.views:
            return self.views[name]
        match = re.fullmatch(VIEW_PATTERN, name)
        kind, n = (match[2], int(match[3] or 0)) if match else ("", 0)
        if kind == "weight" and n <= self.weights.max():
            return self._view(
                name, self.weights >= n, f"# of weight {n} or more, unconfirmed", False
            )
        if kind == "round" and 1 <= n <= self.summary["n_rounds"]:
            members = np.asarray(self.result.masks)[n - 1]
            return self._view(name, members, f"# kept by round {n}, unconfirmed", False)
        fix = (
            f"Choose from: {', '.join(self.views)}, weight0 to weight{self.weights.max()}, "
            f"round1 to round{self.summary['n_rounds']}."
        )
        raise InputError(Problem(f"This result has no view {name[:40]!r}.", fix, option="show"))

    def is_worth_showing(self, view: View) -> bool:
        """In a manuscript, an untested ranking gets a place only if the reader has asked for it."""
        return bool(view.rows.size) and (view.is_tested or view is not self.view())

    def direction(self, row: int) -> str | None:
        """In the words of the pictures' keys, where they have any."""
        words: str | None = self.features["direction"][row]
        return words and (self.directions[self.sides[row]] or words)

    def way_of(self, component: dict[str, Any]) -> str:
        """A component's direction; none with more than two groups."""
        if not (words := component["direction"]):
            return ""
        way = self.directions[not words.startswith(("higher", "rises"))]
        return way[0].lower() + way[1:]

    def edges(self, view: View) -> Array:
        rows: Array = view.rows[self.is_edge[view.rows]]
        return rows

    def by_region(self, rows: Array, values: Array | None = None) -> Array:
        """For each region, the number of these features, or the sum of their ``values``."""
        both = None if values is None else np.repeat(values[rows], 2)
        return np.bincount(self.ends[rows].ravel() + 1, both, len(self.regions) + 1)[1:]
