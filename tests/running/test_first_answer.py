import pytest

from support.cohorts import plan_of, shifted, table_cohort


@pytest.mark.parametrize(("effect", "said"), [(2.5, "confirms 4 features: f"), (0, "No feature")])
def test_the_figure_and_the_findings_come_before_the_rounds(effect, said):
    plan, results = plan_of(table_cohort(*shifted(effect=effect)), n_folds=2), {}
    stages = []
    while (stage := plan.next_stage(results)).units:
        stages.append(stage)
        results |= {u.key: plan.compute(u.key, results, lambda _: None) for u in stage.units}
    assert not stages[0].answer
    assert all(unit.key.startswith("rounds") for unit in stages[1].units)
    figure, findings = stages[1].answer
    assert figure == plan.reduce(results).summary["verdict"]["details"][0]
    assert said in findings
