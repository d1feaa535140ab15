"""The participants' table, against pandas and SciPy."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from elmscreen import participants_table
from elmscreen.data.imbalance import imbalance_advice
from support.studies import confounded, matched


def with_sex(cohort):
    sex = cohort.phenotypes["sex"]
    return replace(cohort, demographics=cohort.demographics | {"sex": sex})


def rows(cohort):
    json.dumps(table := participants_table(cohort), allow_nan=False)
    return pd.DataFrame(table).set_index(["characteristic", "level"])


def test_two_groups():
    cohort = with_sex(confounded(0, n=200))
    cohort.demographics["age"][0] = None
    table, people = rows(cohort), pd.DataFrame(cohort.demographics | {"dx": cohort.labels})
    patients, controls = (people[people.dx == name] for name in ("patient", "control"))
    a, b, age = patients.age.dropna(), controls.age.dropna(), table.loc["age", ""]
    assert (age.group_patient, age.n_missing) == (f"{a.mean():.1f} ({a.std():.1f})", 1)
    assert age.smd == pytest.approx((a.mean() - b.mean()) / np.sqrt((a.var() + b.var()) / 2))
    assert age.p_value == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)
    p, q = (patients.sex == "F").mean(), (controls.sex == "F").mean()
    assert table.group_control["sex", "F"] == f"{round(100 * q)} ({q:.0%})"
    assert table.smd["sex", "F"] == pytest.approx((p - q) / np.sqrt((p - p * p + q - q * q) / 2))
    expected = stats.chi2_contingency(pd.crosstab(people.dx, people.sex), correction=False)
    assert table.p_value["sex", ""] == pytest.approx(expected.pvalue)
    assert table.imbalanced[1:].tolist() == (table.smd[1:].abs() >= 0.1).tolist()


def test_matching_shows_before_and_after_and_people_count_once():
    cohort = with_sex(confounded(0, n=200))
    assert rows(matched(cohort)).smd_before.equals(rows(cohort).smd)
    twice = cohort.take([*range(200), *range(50)])
    assert rows(replace(twice, people=twice.subjects)).equals(rows(cohort))


def test_more_groups_and_a_score():
    cohort = with_sex(confounded(1, n=90))
    age = np.array(cohort.demographics["age"])
    three = rows(replace(cohort, labels=list("abc") * 30, positive=None)).loc["age", ""]
    assert three.p_value == pytest.approx(stats.f_oneway(*age.reshape(30, 3).T, equal_var=False)[1])
    score = age + cohort.X[:, 0]
    table = rows(replace(cohort, labels=list(map(str, score)), continuous=True, positive=None))
    r = np.corrcoef(age, score)[0, 1]
    assert table.smd["age", ""] == pytest.approx(2 * r / np.sqrt(1 - r * r))
    assert table.test["sex", ""] == "ANOVA"


@pytest.mark.parametrize("n", [1, 2, 3, 5])
@pytest.mark.parametrize("continuous", [False, True])
def test_the_smallest_cohorts_have_a_table(n, continuous):
    cohort = with_sex(confounded(0)).take(list(range(n)))
    cohort.demographics["motion"][:] = [0.5] * n
    cohort = replace(cohort, labels=list("12121"[:n]), continuous=continuous, positive=None)
    assert sum(map(int, rows(cohort).filter(like="group_").iloc[0])) == n


def test_only_what_chance_hardly_explains_is_a_warning():
    def advice(cohort):
        problems = imbalance_advice(cohort, participants_table(cohort))
        return {problem.severity: problem.items for problem in problems if problem.option}

    large = confounded(0, n=400)
    assert advice(large) == {"warning": ("age", "mean_fd")}
    assert advice(replace(large, covariates={"age": large.demographics["age"]})) == {
        "warning": ("mean_fd",)
    }
    assert advice(matched(large)) == {}
    rng, tiny = np.random.default_rng(0), large.take(list(range(16)))
    said = [advice(replace(tiny, labels=rng.permutation(tiny.labels).tolist())) for _ in range(40)]
    assert sum("warning" in one for one in said) <= 8 < 30 <= sum("note" in one for one in said)
