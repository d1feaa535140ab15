"""One cohort, written in every form with any sizes, ids and stray files, reads back the same."""

import re
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elmscreen import read_cohort
from elmscreen.reading.features.ids import id_key
from support.cohorts import write
from support.forms import FORMS, Study, write_form

IDS = st.builds(
    lambda pattern, numbers: [pattern.format(number) for number in numbers],
    st.sampled_from(["{}", "{:07}", "P{:03}", "NDAR{}XY"]),
    st.lists(st.integers(1, 99_999), min_size=3, max_size=6, unique=True),
)
STRAYS = [".DS_Store", "__MACOSX/._a.txt", "README", "qc/plot.png", "run.log", "T1w.nii.gz", "x.m"]


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=6)
@given(
    study=st.builds(Study, IDS, st.integers(4, 9), st.integers(0, 99)),
    strays=st.sets(st.sampled_from(STRAYS)),
    packed=st.booleans(),
)
def test_every_form_reads_back_the_same(tmp_path_factory, form, study, strays, packed):
    folder, options = write_form(form, tmp_path_factory.mktemp("form"), study)
    for name in strays:
        write(folder / name, b"\0stray")
    cohort = read_cohort(
        shutil.make_archive(folder, "zip", folder) if packed else folder, **options
    )
    row_of = {id_key(re.sub("_.*", "", name)): row for row, name in enumerate(cohort.subjects)}
    rows = [row_of[id_key(subject)] for subject in study.ids]
    assert len(cohort.subjects) == len(rows)
    assert [cohort.labels[row] for row in rows] == study.labels
    np.testing.assert_allclose(cohort.X[rows], study.edges, atol=1e-9)
