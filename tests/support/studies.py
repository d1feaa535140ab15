"""Made-up studies of several sites, in which the patients are older and move more."""

import numpy as np

from elmscreen.data.cohort import Cohort
from elmscreen.data.synthetic import planted_edges
from elmscreen.reading.selection.choice import chosen
from support.cohorts import lines, square, write

COLUMNS = ("id", "dx", "site", "age", "sex", "mean_fd")
SITES = ("North", "South", "West, upper", "North")


def people(y, rng):
    """The label table's rows."""
    age = np.round(rng.uniform(8, 19, y.size) + 1.5 * y, 1)
    motion = np.round(rng.gamma(4, 0.025 + 0.008 * y), 3)
    sex = rng.choice(["F", "M"], y.size)
    return [
        (f"s{n:03}", ("control", "patient")[y[n]], SITES[n % 4], age[n], sex[n], motion[n])
        for n in range(y.size)
    ]


def write_sites(folder, n=120, n_regions=10):
    """Matrices with a strong signal, and their label table."""
    X, y, _ = planted_edges(n, n_regions, n_planted=5, effect=2.5)
    rows = people(y, np.random.default_rng(0))
    for row, edges in zip(rows, X, strict=True):
        write(folder / "matrices" / f"{row[0]}.txt", square(edges))
    quoted = [(*row[:2], f'"{row[2]}"', *row[3:]) for row in rows]
    return folder / "matrices", write(folder / "labels.csv", lines(COLUMNS, *quoted))


def confounded(seed, n=80, n_features=30, strength=1.0, effect=0.0):
    """The features follow age, motion and site. The first follows the label by ``effect``."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % 2
    ids, labels, sites, age, sex, motion = zip(*people(y, rng), strict=True)
    causes = np.column_stack([age, motion, np.array(sites) == "North"])
    causes = (causes - causes.mean(axis=0)) / causes.std(axis=0)
    X = rng.normal(size=(n, n_features)) + strength * causes @ rng.normal(size=(3, n_features))
    X[:, 0] += effect * y
    table = {"age": list(map(float, age)), "mean_fd": list(map(float, motion))}
    return Cohort(
        X=X,
        subjects=list(ids),
        features=[f"f{column}" for column in range(n_features)],
        kind="table",
        labels=list(labels),
        positive="patient",
        sites=list(sites),
        demographics={"age": table["age"], "motion": table["mean_fd"]},
        trait_columns={"age": "age", "motion": "mean_fd"},
        phenotypes=table | {"sex": list(map(str, sex))},
    )


def matched(cohort, *match):
    return chosen(cohort, [], match or ["age", "mean_fd"])
