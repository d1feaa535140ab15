"""A small study on disk that has all that a grid can vary: time series, sites, age and motion."""

import numpy as np

from support.cohorts import lines, write

QUICK = {"n_rounds": 2, "n_hidden": 30, "n_folds": 3, "n_feature_permutations": 99}


def write_sited_study(folder, n=48, n_regions=6):
    """Regions 1 and 2 are coupled in patients. So are 3 and 4 with age, and patients are older."""
    rng = np.random.default_rng(0)
    rows = []
    for number in range(n):
        patient, site = number % 2, number // 2 % 2
        age = 20 + 8 * patient + rng.uniform(0, 14)
        series = rng.normal(size=(80, n_regions))
        series[:, 1] += 0.9 * patient * series[:, 0]
        series[:, 3] += (age - 31) / 10 * series[:, 2]
        write(folder / "series" / f"sub-{number:02}.csv", series)
        motion = 0.3 if number % 5 == 0 else 0.1
        group = ("control", "patient")[patient]
        rows.append((f"sub-{number:02}", group, "AB"[site], round(age, 1), motion + number / 1000))
    header = ("id", "diagnosis", "site", "age", "mean_fd")
    return folder / "series", write(folder / "labels.csv", lines(header, *rows))
