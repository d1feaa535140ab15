"""Figures and the manuscript, through REST and the command."""

import pytest
from sqlalchemy import select

from elmscreen.data.cohort import Cohort
from elmscreen.reporting.publication import Publication
from elmscreen_cli.main import main
from elmscreen_store.models import ColumnBlock
from elmscreen_web.services import exporting
from support.cohorts import QUICK_FLAGS
from support.rest import start


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_the_site_and_the_command_draw_the_same(api, drain, cohort, study, tmp_path, monkeypatch):
    few = [f"figures/{name}" for name in ("heatmap.svg", "roc.pdf")]
    monkeypatch.setattr(Publication, "file_names", lambda self: few)
    run = start(api, cohort)
    assert api.get(f"{run}/figures/roc.svg").status_code == 409
    drain()
    command = ["run", str(study[0]), "--labels", str(study[1]), "--out", str(tmp_path / "out")]
    assert main([*command, "--show", "everything"]) == 2
    assert (
        main([*command, *QUICK_FLAGS, "--manuscript", "--show", "fdr", "--figure-columns", "1"])
        == 0
    )
    contents = api.get(f"{run}/figures").json()
    assert ("heatmap" in contents["figures"], "brain" in contents["figures"]) == (True, False)
    assert "fdr" in contents["views"]

    def fetch(name):
        return api.get(f"{run}/figures/{name}", params={"show": "fdr", "columns": 1})

    for name, kind in {"heatmap.svg": "image/svg+xml", "roc.pdf": "application/pdf"}.items():
        assert fetch(name).headers["content-type"] == kind
        assert fetch(name).content == (tmp_path / "out/figures" / name).read_bytes()
    assert api.get(f"{run}/figures/heatmap.svg").content != fetch("heatmap.svg").content
    refused = {
        "brain.svg": 404,
        "roc.gif": 404,
        "roc.svg?show=round99": 422,
        "roc.svg?columns=3": 422,
    }
    assert {name: api.get(f"{run}/figures/{name}").status_code for name in refused} == refused
    monkeypatch.setattr(exporting, "load_result", None)
    assert fetch("roc.pdf").status_code == 200


def test_a_stored_block_of_features_does_not_repeat_the_label_table(database, cohort):
    with database.transaction() as session:
        blocks = list(map(Cohort.from_bytes, session.scalars(select(ColumnBlock.data))))
    assert blocks and not any(block.phenotypes for block in blocks)
