"""A whole analysis from Python."""

import io
from dataclasses import replace

import pandas as pd
import pytest
from pydantic import TypeAdapter

import elmscreen
from elmscreen.evaluation.summary import Summary
from support.cohorts import QUICK, everything, run, shifted, table_cohort, write


def test_it_gives_and_saves_what_the_command_writes(study, expected_files, tmp_path, capsys):
    result = elmscreen.run(elmscreen.read_cohort(study[0], labels=study[1]), **QUICK)
    assert "100%" in capsys.readouterr().err
    result.save(tmp_path)
    assert {name: (tmp_path / name).read_bytes() for name in expected_files} == expected_files
    written = pd.read_csv(io.BytesIO(expected_files["features.csv"]), dtype={"feature": str})
    columns = ["feature", "rank", "weight", "selected"]
    pd.testing.assert_frame_equal(result.features[columns], written[columns])


def test_a_notebook_shows_names_as_text_and_saving_spares_other_files(tmp_path):
    cohort = replace(table_cohort(*shifted(n_features=4)), features=["<b>x", "f", "g", "h"])
    result = elmscreen.run(cohort, progress=False, **QUICK)
    assert "&lt;b&gt;x" in result._repr_html_()
    mine = write(tmp_path / "features.csv", "mine")
    with pytest.raises(elmscreen.InputError, match="would replace"):
        result.save(tmp_path)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("settings", [{}, {"method": "sfs", "svm": True, "n_permutations": 2}])
def test_the_summarys_type_covers_all_of_it(settings):
    summary = run(everything(), **settings).summary
    assert TypeAdapter(Summary).validate_python(summary, extra="forbid") == summary
