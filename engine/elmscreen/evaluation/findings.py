"""A study's tests of what differs, and the tables of their components, networks and pairs."""

from collections.abc import Mapping
from typing import TypedDict

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import OnProgress
from elmscreen.data.cohort import Cohort
from elmscreen.data.tables import Table, as_table
from elmscreen.evaluation.study import Study
from elmscreen.evaluation.summary import FindingCounts
from elmscreen.inference.findings import compute_findings
from elmscreen.inference.results import ALPHA, Findings, SetTests


class ComponentTable(TypedDict):
    """Largest first. ``component`` is the number that features.csv gives its edges."""

    component: list[int]
    direction: list[str | None]
    n_edges: list[int]
    n_regions: list[int]
    p_fwer: list[float]


class NetworkTable(TypedDict):
    """Blocks of edges between two networks or lobes; then, with no other, each one's measures."""

    network: list[str]
    other_network: list[str | None]
    n_edges: list[int]
    n_features: list[int]
    statistic: list[float]
    p_fwer: list[float]


class PairTable(TypedDict):
    feature: list[str]
    other_feature: list[str]
    kind: list[str]
    statistic: list[float]
    p_fwer: list[float]


def _networks(cohort: Cohort) -> list[str]:
    return sorted({region.lobe for region in cohort.regions} - {""})


def findings_of(study: Study, X: Array, on_progress: OnProgress) -> Findings:
    """Sites are respected even where the models leave them in."""
    cohort, design = study.cohort, study.nuisance.design
    if design.size:
        design = study.preprocessor(X, study.everyone.train, "none").curves.expand(design)
    number = {name: n for n, name in enumerate(_networks(cohort))}
    return compute_findings(
        X,
        study.subjects,
        rng=stream(study.seed, Purpose.FINDINGS),
        covariates=study.with_matched_numbers(design),
        positive=1 if study.positive is None else study.positive,
        feature_regions=cohort.feature_regions,
        networks=np.array([number.get(region.lobe, -1) for region in cohort.regions], int),
        n_permutations=study.design.n_feature_permutations,
        on_progress=on_progress,
    )


def _side_by_side(of_edges: SetTests, of_measures: SetTests) -> tuple[list[float], list[float]]:
    """Their statistics and p-values. Where a cohort has both kinds, they share one error rate."""
    both = of_edges, of_measures
    p_values = np.concatenate([tests.p_fwer for tests in both])
    p_values *= sum(bool(tests.p_fwer.size) for tests in both)
    statistics = np.concatenate([tests.statistic for tests in both])
    return statistics.round(4).tolist(), np.minimum(p_values, 1).tolist()


def region_tests(findings: Findings) -> dict[int, tuple[float, float]]:
    """Each region's statistic and p-value: of its edges or its measures, whichever says more."""
    regions = [*findings.hubs.sets.tolist(), *findings.regions.sets.tolist()]
    rows = zip(regions, *_side_by_side(findings.hubs, findings.regions), strict=True)
    return {region: (t, p) for region, t, p in sorted(rows, key=lambda row: -row[2])}


def _components(study: Study, findings: Findings, ends: Array) -> ComponentTable:
    components = findings.components
    numbers = range(components.n_edges.size)
    words = {1: "rises with the target", -1: "falls with the target"}
    if study.classes:
        words = {1: f"higher in {study.cohort.positive}", -1: f"lower in {study.cohort.positive}"}
    return {
        "component": [n + 1 for n in numbers],
        "direction": list(map(words.get, components.direction.tolist())),
        "n_edges": components.n_edges.tolist(),
        "n_regions": [np.unique(ends[components.of_feature == n]).size for n in numbers],
        "p_fwer": components.p_fwer.tolist(),
    }


def _network_table(names: list[str], findings: Findings) -> NetworkTable:
    blocks, lobes = findings.blocks, findings.lobes
    first, second = blocks.sets.reshape(-1, 2).T
    statistics, p_values = _side_by_side(blocks, lobes)
    return {
        "network": [names[n] for n in (*first, *lobes.sets)],
        "other_network": [*(names[n] for n in second), *[None] * len(lobes.sets)],
        "n_edges": [*blocks.n_features.tolist(), *[0] * len(lobes.sets)],
        "n_features": [*blocks.n_features.tolist(), *lobes.n_features.tolist()],
        "statistic": statistics,
        "p_fwer": p_values,
    }


def _pairs(names: list[str], findings: Findings) -> PairTable:
    pairs = findings.pairs
    return {
        "feature": [names[n] for n in pairs.features[:, 0]],
        "other_feature": [names[n] for n in pairs.features[:, 1]],
        "kind": np.where(pairs.suppressor, "suppressor", "interaction").tolist(),
        "statistic": pairs.statistic.round(4).tolist(),
        "p_fwer": pairs.p_fwer.tolist(),
    }


def finding_tables(study: Study, findings: Findings) -> dict[str, Table]:
    cohort, ends = study.cohort, study.cohort.feature_regions
    tables = {"pairs": as_table(_pairs(cohort.features, findings))}
    if ends is not None and (ends[:, 1] >= 0).any():
        tables["components"] = as_table(_components(study, findings, ends))
    if findings.blocks.p_fwer.size or findings.lobes.p_fwer.size:
        tables["networks"] = as_table(_network_table(_networks(cohort), findings))
    return tables


def finding_counts(study: Study, findings: Findings, tables: Mapping[str, Table]) -> FindingCounts:
    def n_significant(name: str, column: str = "p_fwer") -> int:
        return sum(p is not None and p <= ALPHA for p in tables[name][column])

    return {
        "n_permutations": study.design.n_feature_permutations,
        "n_subjects": int(findings.tested.sum()),
        "n_fwer": n_significant("features"),
        "n_fdr": n_significant("features", "p_fdr"),
        "n_pairs": n_significant("pairs"),
        "n_components": n_significant("components") if "components" in tables else None,
        "n_networks": n_significant("networks") if "networks" in tables else None,
        "n_regions": n_significant("regions") if "regions" in tables else None,
        "component_threshold": float(findings.components.threshold),
    }
