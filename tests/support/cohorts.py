"""Small made-up cohorts, in memory and as files."""

import io
import zipfile

import numpy as np

from elmscreen import InputError, read_cohort
from elmscreen.data.cohort import Cohort
from elmscreen.data.synthetic import planted_edges
from elmscreen.evaluation.metrics import skill
from elmscreen.reading.features.series import connect
from elmscreen.running.execution import execute
from elmscreen.running.spec import specify_run

QUICK = {"n_rounds": 6, "n_hidden": 100, "n_candidates": 20, "device": "cpu"}
QUICK_SFS = {"n_permutations": 0, "svm": False}
QUICK_FLAGS = [word for name, value in QUICK.items() for word in ("--set", f"{name}={value}")]


def table_cohort(X, y, **more):
    return Cohort(
        X=np.array(X, float),
        subjects=[f"s{row}" for row in range(len(X))],
        features=[f"f{column}" for column in range(X.shape[1])],
        kind="table",
        labels=[str(label) for label in y],
        **{"positive": "1" if len(set(y)) == 2 else None, **more},
    )


def shifted(sizes=(30, 30), n_features=40, effect=1.5, seed=0):
    """Class k is shifted in features 2k and 2k + 1."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(y.size, n_features))
    X[np.arange(y.size), 2 * y] += effect
    X[np.arange(y.size), 2 * y + 1] += effect
    return X, y


def everything(tangent=False):
    """A cohort with missing values, sites, repeated people and covariates."""
    rng = np.random.default_rng(0)
    X, y = shifted((24, 24), n_features=28)
    if tangent:
        series = (rng.normal(size=(30, 3)) @ rng.normal(size=(3, 8)) for _ in y)
        X = np.array([upper(connect(one, "tangent")) for one in series])
    else:
        X[rng.random(X.shape) < 0.05] = np.nan
    return table_cohort(
        X,
        y,
        sites=[f"site {row // 2 % 3}" for row in range(48)],
        people=[f"p{row // 2}" for row in range(48)],
        covariates={"age": rng.normal(40, 9, 48).tolist(), "sex": ["F", "M", None] * 16},
        tangent_regions=8 * tangent,
    )


def plan_of(cohort, method="kfs", preset="default", seed=0, **settings):
    quick = QUICK if method == "kfs" else QUICK_SFS
    return specify_run(cohort.describe(), method, preset, seed, quick | settings).plan(cohort)


def unit_results(plan, wanted=lambda key: True):
    results = {}
    while units := [unit for unit in plan.next_stage(results).units if wanted(unit.key)]:
        results |= {unit.key: plan.compute(unit.key, results, lambda share: None) for unit in units}
    return results


def headline_scores(plan, results, s):
    units = plan.units
    if units.settings.model == "blend":
        X, split = units.samples.features(results, s), units.samples.splits[s]
        return plan.blender.fit(units.study, X, split, s, lambda: None).scores
    sample = units.samples.get(results, s)
    return units.final_elm.scores(sample, units.screen(sample, lambda share: None))


def headline(cohort, **settings):
    """The held-out figure alone, without a run's other results."""
    plan = plan_of(cohort, **settings)
    study = plan.units.study
    scores = [headline_scores(plan, {}, s) for s in plan.units.samples.fold_numbers]
    return skill(study.subjects.correctness(study.gather(scores)), study.subjects)


def run(cohort, n_jobs=1, **settings):
    return execute(plan_of(cohort, **settings), n_jobs)


def square(edges, diagonal=1.0):
    size = round((2 * len(edges)) ** 0.5 + 0.5)
    half = np.zeros((size, size))
    half[np.triu_indices(size, 1)] = edges
    matrix = half + half.T
    np.fill_diagonal(matrix, diagonal)
    return matrix


def upper(matrix):
    return matrix[np.triu_indices(len(matrix), 1)]


def random_matrices(n, size=6, seed=0):
    edges = np.random.default_rng(seed).uniform(-0.9, 0.9, (n, size * (size - 1) // 2)).round(4)
    return np.array([square(row) for row in edges])


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        np.savetxt(path, content, delimiter="," if path.suffix == ".csv" else "\t")
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def lines(*rows, sep=","):
    return "".join(sep.join(map(str, row)) + "\n" for row in rows)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_study(folder, n=40, n_regions=10, names=("control", "patient")):
    """A folder of matrices with a strong signal, and a label table in reverse order."""
    X, y, _ = planted_edges(n, n_regions, n_planted=5, effect=2.5)
    for index, edges in enumerate(X):
        write(folder / "matrices" / f"sub-{index + 1:02}.txt", square(edges))
    rows = [(f"sub-{index + 1:02}", names[label], 20 + index) for index, label in enumerate(y)]
    labels = write(folder / "labels.csv", lines(("id", "diagnosis", "age"), *rows[::-1]))
    return folder / "matrices", labels


def errors(*paths, **options):
    """The errors that reading raises."""
    try:
        read_cohort(*paths, **options)
    except InputError as error:
        return [problem for problem in error.problems if problem.severity == "error"]
    raise AssertionError("The files were read without an error.")


def asked(*paths, **options):
    """The options that reading asks for."""
    return [problem.option for problem in errors(*paths, **options)]


def said(cohort):
    return "\n".join(map(str, cohort.problems))


def value(cohort, subject, feature):
    return cohort.X[cohort.subjects.index(subject), cohort.features.index(feature)]
