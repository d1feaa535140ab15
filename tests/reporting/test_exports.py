import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import loadmat
from sklearn.metrics import confusion_matrix

from elmscreen import read_cohort
from elmscreen.reporting.exports import all_files
from elmscreen.reporting.report import standalone_report
from support.cohorts import lines, run, shifted, table_cohort, write, write_study


def test_brainnet_and_matlab_files_hold_the_weights(tmp_path):
    folder, labels = write_study(tmp_path, n_regions=5)
    rows = [(f"region {n}", "Frontal" if n else "Insula", n, -n, 0.5) for n in range(5)]
    atlas = write(tmp_path / "atlas.csv", lines(("name", "lobe", "X", "Y", "Z"), *rows))
    result = run(read_cohort(folder, labels=labels, atlas=atlas))
    files, features = all_files(result), pd.DataFrame(result.tables["features"])
    edges, upper = np.loadtxt(io.BytesIO(files["brainnet.edge"])), np.triu_indices(5, 1)
    assert (
        edges[upper].tolist()
        == edges.T[upper].tolist()
        == (features.weight * features.selected).tolist()
    )
    assert (
        np.loadtxt(io.BytesIO(files["brainnet.node"]), usecols=4).tolist()
        == edges.sum(axis=0).tolist()
    )
    again = read_cohort(folder, atlas=write(tmp_path / "again.node", files["brainnet.node"]))
    assert [(r.name, r.x, r.y, r.z) for r in again.regions][3] == ("region_3", 3, -3, 0.5)

    matlab = loadmat(io.BytesIO(files["masks.mat"]), squeeze_me=True)
    for name, array in np.load(io.BytesIO(files["masks.npz"])).items():
        assert matlab[name].tolist() == array.tolist()
    assert matlab["weight_matrix"][upper].tolist() == result.masks.sum(axis=0).tolist()


def test_the_workbook_has_every_table_and_no_formula():
    names = ["=1+1", "{=A1}", "http://example.org", "007"]
    result = run(replace(table_cohort(*shifted(n_features=4)), features=names), n_repeats=2)
    book = openpyxl.load_workbook(io.BytesIO(all_files(result)["tables.xlsx"]))
    assert (book.sheetnames[0], set(book.sheetnames[1:])) == ("About", set(result.tables))
    assert [(c.value, c.data_type, c.hyperlink) for c in book["features"]["A"][1:]] == [
        (n, "s", None) for n in names
    ]
    about = [cell for row in book["About"].values for cell in row]
    assert {result.summary["verdict"]["headline"], "Hidden nodes", "Sheet features"} <= {*about}
    for name, table in result.tables.items():
        header, *rows = book[name].values
        assert list(header) == list(table)
        for cells, column in zip(zip(*rows, strict=True), table.values(), strict=False):
            assert list(cells) == pytest.approx([cell if cell != "" else None for cell in column])
    columns = {own[0]: list(own[1:]) for own in book["predictions"].iter_cols(values_only=True)}
    assert columns["score_1"] == pytest.approx(result.tables["predictions"]["score_1"])
    expected = confusion_matrix(columns["label"], columns["prediction"])
    assert [row[1:] for row in book["confusion"].values][1:] == list(map(tuple, expected))


def test_the_report_names_subjects_only_if_asked(study):
    result = run(read_cohort(study[0], labels=study[1], exclude=["sub-03"]))
    assert b"sub-0" not in standalone_report("", result)
    assert b"sub-07" in standalone_report("", result, subjects=True)
