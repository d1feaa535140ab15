"""REST, the command and Python give one replication."""

import pytest

from elmscreen import load_model, predict, predictive_values
from elmscreen.reporting.exports import all_files
from elmscreen_cli.main import main
from support.cohorts import write
from support.rest import created, start, upload
from support.sites import LIGHT, controls_of, scanned, write_scanned


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_every_interface_replicates_alike(api, drain, tmp_path, capsys):
    training = write_scanned(tmp_path / "old", scanned("AB", n=25))
    new = scanned("N")
    folder, labels = write_scanned(tmp_path / "new", new, ("years", "gender"), ("2", "1"))
    cohorts = upload(api, *training, covariates=["age", "sex"]), upload(api, folder, labels)
    drain()
    run = start(api, cohorts[0], **LIGHT)
    drain()
    options = {
        "columns": {"age": "years", "sex": "gender"},
        "recode": {"sex": {"1": "M", "2": "F"}},
        "controls": controls_of(new, 8),
    }
    ids = {"run_id": run[-16:], "cohort_id": cohorts[1][-16:]}
    prediction = created(api.post("/runs/predict", json=ids | options))
    unmapped = created(api.post("/runs/predict", json=ids))
    drain()
    assert "Map one of its columns to age" in api.get(unmapped).json()["error"]

    file = write(tmp_path / "Study/model.npz", api.get(f"{run}/model.npz").content)
    model = load_model(file)
    result = predict(model, model.read_cohort(folder, labels=labels), **options, model_name="Study")
    named = write(tmp_path / "controls.txt", "\n".join(options["controls"]))
    command = ["predict", file, folder, "--labels", labels, "--out", tmp_path / "p.csv"]
    command += ["--map", "age=years", "--map", "sex=gender", "--controls", named]
    command += ["--recode", "sex:1=M", "--recode", "sex:2=F", "--report"]
    assert main([*map(str, command), str(file.parent)]) == 2
    assert main([*map(str, command), str(out := tmp_path / "out")]) == 0
    files = all_files(result)
    assert {"replication.csv", "calibration.csv", "subgroups.csv"} < files.keys()
    for name in (name for name in files if name.endswith(".csv")):
        assert api.get(f"{prediction}/{name}").content == (out / name).read_bytes() == files[name]
    assert api.get(prediction).json()["summary"]["model"] == result.summary["model"]

    capsys.readouterr()
    assert main(["show", str(out), "--prevalence", "0.02", "--subject", "N-3"]) == 0
    shown, values = capsys.readouterr().out, predictive_values(result.summary, 0.02)
    assert api.get(f"{prediction}/predictive-values?prevalence=0.02").json() == values
    assert f"(95% interval {values['positive']['interval'][0]:.1%} to" in shown
    rows = api.get(f"{prediction}/explanation?subject=N-3").json()
    assert [row["feature"] for row in rows] == [
        line.split()[0] for line in shown.splitlines()[-10:]
    ]
    assert api.get(f"{run}/explanation?subject=N-3").status_code == 404
    assert api.get(f"{run}/predictive-values?prevalence=2").status_code == 422
    for wrong in (["--prevalence", "2"], ["--subject", "nobody"]):
        assert main(["show", str(out), *wrong]) == 2
    assert main(["show", str(folder)]) == 2
