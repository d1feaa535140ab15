"""The small cases in the test data's layouts/, each through the command that it comes with."""

import csv
import shlex

import numpy as np
import pytest

from elmscreen_cli.main import main
from support.layouts import LAYOUTS, assert_expected


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_its_values(data, tmp_path, monkeypatch, name):
    monkeypatch.chdir(folder := data / "layouts" / name)
    words = shlex.split((folder / "command.txt").read_text())[1:-1]
    assert not main([*words, str(tmp_path / "out.csv")])
    _, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    subjects, labels = ([row[place] for row in rows] for place in (0, 1))
    assert_expected(folder, subjects, labels, np.array([row[2:] for row in rows], float))
