"""Cohorts as arrays, with the faults that make a test raise false alarms."""

from dataclasses import dataclass

import numpy as np

from elmscreen.data.subjects import Subjects
from elmscreen.inference.findings import compute_findings


@dataclass(frozen=True)
class Scenario:
    sizes: tuple[int, ...] = (30, 30)
    """People in each group. With one group, the label is a skewed score."""
    n_regions: int = 20
    confounded: bool = False
    """Three sites and an age, which go with the label and move the features."""
    scans: str = ""
    """``same``: up to four a person, more in the first group. ``paired``: one of each label.
    ``mixed``: up to four, and a third of the scans change label."""
    spread: float = 1
    """Of the first group, or of the highest scores, over the rest."""
    spread_share: float = 1
    """The share of the features that have that spread."""
    skewed: bool = False
    missing: bool = False
    """30% of the first group's values and 5% of the rest; a tenth of the features are constant."""

    def draw(self, rng, effect=0.0, n_planted=5):
        """Keyword arguments of `compute_findings`. The first features rise with the label."""
        n_people, ends = sum(self.sizes), np.column_stack(np.triu_indices(self.n_regions, 1))
        group = np.repeat(np.arange(len(self.sizes)), self.sizes)
        n_scans = {"": 1, "paired": 2}.get(self.scans) or rng.integers(1, np.where(group, 3, 5))
        person = np.repeat(np.arange(n_people), n_scans)
        label, continuous = group[person], len(self.sizes) == 1
        if continuous:
            label = rng.exponential(size=n_people)[person]
        elif self.scans == "paired":
            label = np.arange(person.size) % 2
        elif self.scans == "mixed":
            label = np.where(rng.random(person.size) < 1 / 3, 1 - label, label)
        first = label > 2 if continuous else label == 0

        X = self._noise(person.size, ends, rng)
        if self.scans:
            X = 0.6 * X + 0.8 * self._noise(n_people, ends, rng)[person]
        X[np.ix_(first, rng.random(len(ends)) < self.spread_share)] *= self.spread
        X[:, :n_planted] += effect * label[:, None]
        site, covariates = np.zeros(person.size, int), None
        if self.confounded:
            leaning = np.bincount(person, first) / np.bincount(person)
            site = np.minimum(3 * rng.random(n_people) + 0.7 * leaning, 2).astype(int)[person]
            age = (40 + 10 * rng.normal(size=n_people) + 7 * leaning)[person]
            X += 2 * rng.normal(size=(3, len(ends)))[site]
            X += np.outer(age / 10, rng.normal(size=len(ends)))
            covariates = np.column_stack([age, 2 * age + 1, age**2])
        if self.missing:
            X[:, -len(ends) // 10 :] = 7.3
            X[rng.random(X.shape) < np.where(first, 0.3, 0.05)[:, None]] = np.nan
        return {
            "X": X,
            "subjects": Subjects.of(label, person, site, continuous=continuous),
            "covariates": covariates,
            "feature_regions": ends,
            "networks": np.arange(self.n_regions) * 4 // self.n_regions,
        }

    def _noise(self, n, ends, rng):
        """Mean 0 and variance 1. Edges that share a region are correlated."""
        noise = rng.normal(size=(n, self.n_regions))[:, ends].sum(axis=-1) * 0.2**0.5
        noise += 0.6**0.5 * rng.normal(size=noise.shape)
        # Two features are nearly copies, so that there is a suppressor to try.
        noise[:, 7] = 0.95 * noise[:, 6] + (1 - 0.95**2) ** 0.5 * rng.normal(size=n)
        if not self.skewed:
            return noise
        return (np.exp(0.75 * noise - 0.75**2 / 2) - 1) / np.expm1(0.75**2) ** 0.5

    def findings(self, seed, effect=0.0, n_permutations=499):
        rng = np.random.default_rng(seed)
        return compute_findings(**self.draw(rng, effect), rng=rng, n_permutations=n_permutations)


def false_alarms(findings):
    """On noise: whether there is a confirmed feature, a discovery, a component, a block, a hub."""
    parts = (findings.components, findings.blocks, findings.hubs)
    return [
        findings.confirmed().any(),
        (findings.features.p_fdr <= 0.05).any(),
        *((part.p_fwer <= 0.05).any() for part in parts),
    ]
