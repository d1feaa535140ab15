"""A run that is killed goes on from the units that it kept."""

import signal
import subprocess
from dataclasses import replace

import pytest

import elmscreen
from elmscreen.running.checkpoint import UNITS_FOLDER
from elmscreen.running.plan import ScreeningPlan
from elmscreen_cli.main import main
from support.cohorts import QUICK, QUICK_FLAGS, QUICK_SFS, shifted, table_cohort
from support.processes import COMMAND, wait_for


@pytest.fixture
def computed(monkeypatch):
    """The keys of the units that are computed in this process."""
    keys = []
    compute = ScreeningPlan.compute

    def recorded(plan, key, *rest):
        keys.append(key)
        return compute(plan, key, *rest)

    monkeypatch.setattr(ScreeningPlan, "compute", recorded)
    return keys


def test_the_command_goes_on_after_a_kill(tmp_path, study, expected_files, computed):
    words = ["run", str(study[0]), "--labels", str(study[1]), *QUICK_FLAGS, "--workers", "1"]
    words += ["--out", str(out := tmp_path / "out")]
    with subprocess.Popen([*COMMAND, *words], stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: list(out.rglob("*.npz")))
        process.kill()
    assert process.returncode == -signal.SIGKILL
    kept = {path.stem.replace("%2F", "/") for path in (out / UNITS_FOLDER).rglob("*.npz")}
    (out / "features.csv").write_text("As if the kill had come while saving.")

    assert main(words) == 0
    assert kept and computed and kept.isdisjoint(computed)
    assert {name: (out / name).read_bytes() for name in expected_files} == expected_files
    assert not (out / UNITS_FOLDER).exists()


@pytest.mark.parametrize(("method", "settings"), [("kfs", QUICK), ("sfs", QUICK_SFS)])
def test_only_whole_units_of_the_same_data_and_settings_count(tmp_path, computed, method, settings):
    def run(cohort, **changes):
        computed.clear()
        options = settings | {"n_folds": 2, "progress": False, "checkpoint": tmp_path} | changes
        return elmscreen.run(cohort, method, **options).summary

    cohort = table_cohort(*shifted((10, 10), n_features=6))
    summary = run(cohort)
    n_units = len(computed)
    first, second, *_ = sorted(tmp_path.rglob("*.npz"))
    first.write_bytes(b"")
    second.write_bytes(second.read_bytes()[:-30])
    other_cohorts = [
        replace(cohort, X=cohort.X + 1),
        replace(cohort, demographics={"age": [*range(20)]}),
    ]
    for other, changes in [(cohort, {"seed": 1}), *((other, {}) for other in other_cohorts)]:
        run(other, **changes)
        assert len(computed) >= n_units
    assert run(cohort) == summary
    assert len(computed) == 2
