"""Whether one analysis's findings hold in another. It works on the tables that a result stores."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from elmscreen.data.tables import Table
from elmscreen.inference.results import ALPHA
from elmscreen.problems import counted

_NAMED_BY = {
    "network": ("networks", "network", "other_network"),
    "region": ("regions", "region"),
    "pair": ("pairs", "feature", "other_feature", "kind"),
    "feature": ("features", "feature"),
}
"""Each kind's table, and the columns that identify a row."""


@dataclass(frozen=True)
class Finding:
    """Significant family-wise."""

    kind: str
    names: tuple[str | None, ...]
    """What identifies its row; of a component, its edges."""
    title: str
    is_positive: bool


@dataclass(frozen=True)
class Outcome:
    """Of a finding in one analysis. The figures are None where that has no such row."""

    statistic: float | None = None
    p_fwer: float | None = None
    holds: bool = False
    """Significant family-wise, with the same sign."""


def _title(kind: str, names: tuple[str | None, ...]) -> str:
    if kind == "pair":
        return f"{names[0]} with {names[1]} ({names[2]})"
    if kind == "network" and names[1] is not None:
        return f"Within {names[0]}" if names[0] == names[1] else f"{names[0]} to {names[1]}"
    return str(names[0])


def _rows(
    tables: Mapping[str, Table], kind: str
) -> Iterator[tuple[tuple[str | None, ...], float, float]]:
    name, *columns = _NAMED_BY[kind]
    if "statistic" in (table := tables.get(name, {})):
        names = zip(*(table[column] for column in columns), strict=True)
        rows = zip(names, table["statistic"], table["p_fwer"], strict=True)
        yield from (row for row in rows if row[2] is not None)


def _components(tables: Mapping[str, Table]) -> Iterator[Finding]:
    if "components" not in tables:
        return
    table, features = tables["components"], tables["features"]
    for number, direction, p in zip(
        table["component"], table["direction"], table["p_fwer"], strict=True
    ):
        if p <= ALPHA:
            rows = [row for row, n in enumerate(features["component"]) if n == number]
            edges = tuple(features["feature"][row] for row in rows)
            title = ", ".join(filter(None, [counted(len(rows), "connection"), direction]))
            yield Finding("component", edges, title, features["statistic"][rows[0]] > 0)


def findings_in(tables: Mapping[str, Table]) -> list[Finding]:
    """From components down to single features, the strongest of each kind first."""
    findings = list(_components(tables))
    for kind in _NAMED_BY:
        rows = [row for row in _rows(tables, kind) if row[2] <= ALPHA]
        rows.sort(key=lambda row: -abs(row[1]))
        findings += [Finding(kind, names, _title(kind, names), t > 0) for names, t, _ in rows]
    return findings


def _component_outcome(
    edges: set[str | None], positive: bool, tables: Mapping[str, Table]
) -> Outcome:
    """Components have no names, so its counterpart is one that has at least half of its edges."""
    if "components" not in tables:
        return Outcome()
    features, components = tables["features"], tables["components"]
    rows = zip(features["feature"], features["component"], features["statistic"], strict=True)
    counts = Counter(n for name, n, t in rows if n and name in edges and (t > 0) == positive)
    p_of = dict(zip(components["component"], components["p_fwer"], strict=True))
    p = min((p_of[n] for n, count in counts.items() if 2 * count >= len(edges)), default=None)
    return Outcome(None, p, p is not None and p <= ALPHA)


def outcomes_in(
    tables: Mapping[str, Table], findings: Sequence[Finding], *, mirrored: bool = False
) -> list[Outcome]:
    """``mirrored``: of the same two groups, these tables take the other as the positive class."""
    tests = {
        kind: {names: (t, p) for names, t, p in _rows(tables, kind)}
        for kind in {finding.kind for finding in findings} - {"component"}
    }

    def outcome(finding: Finding) -> Outcome:
        positive = finding.is_positive != mirrored
        if finding.kind == "component":
            return _component_outcome(set(finding.names), positive, tables)
        if (test := tests[finding.kind].get(finding.names)) is None:
            return Outcome()
        same_sign = finding.kind == "pair" or (test[0] > 0) == positive
        return Outcome(*test, same_sign and test[1] <= ALPHA)

    return list(map(outcome, findings))
