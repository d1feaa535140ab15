"""Archives, pickles, and input past the limits."""

import gzip
import io
import pickle
import tarfile
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from elmscreen import InputError, read_cohort
from elmscreen.reading import limits
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.read import read_sources
from elmscreen.reading.sources import Source
from support.cohorts import errors, lines, random_matrices, write, zipped

MATRIX = lines(*random_matrices(1)[0]).encode()


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, Path):
                info.type, info.linkname, content = tarfile.SYMTYPE, str(content), b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def test_the_limits_are_above_real_use():
    assert limits.MOST_UPLOAD_BYTES >= 2 * 10**9
    assert limits.MOST_FILES >= 20_000
    assert limits.MOST_FEATURES >= 500_000


def test_nested_archives_of_each_kind(tmp_path):
    inner = {"a.zip": zipped({"s1.txt": MATRIX}), "b.tgz": tarred({"s2.txt": MATRIX})}
    path = write(tmp_path / "all.zip", zipped(inner | {"s3.txt.gz": gzip.compress(MATRIX)}))
    assert read_cohort(path).subjects == ["s1", "s2", "s3"]


def test_archives_nested_too_deep(tmp_path):
    content = zipped({"s.txt": MATRIX})
    for _ in range(limits.MOST_ARCHIVE_DEPTH):
        content = zipped({"inner.zip": content})
    assert "nesting" in errors(write(tmp_path / "a.zip", content), skip_unreadable=True)[0].cause


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("MOST_UNPACKED_BYTES", "a.zip", zipped({f"{n}.txt": bytes(900) for n in range(9)})),
        ("MOST_UNPACKED_BYTES", "a.tgz", tarred({"a.png": bytes(9000)})),
        ("MOST_FILE_BYTES", "a.txt.gz", gzip.compress(bytes(9000))),
        ("MOST_FILES", "a.zip", zipped({f"{n}.txt": "" for n in range(5001)})),
        ("MOST_FEATURES", "a.txt", lines(*random_matrices(1, 101)[0])),
        (
            "MOST_FEATURES",
            "a.csv",
            lines(["id", *(f"f{n}" for n in range(5001))], *[["s", *range(5001)]] * 2),
        ),
        ("MOST_VALUES", "a.csv", lines(["id", "a", "b"], *([f"s{n}", 1, 2] for n in range(3000)))),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit, name, content):
    monkeypatch.setattr(limits, limit, 5000)
    [problem] = errors(write(tmp_path / name, content), skip_unreadable=True)
    assert "over the limit of 5,000" in problem.cause


def test_a_huge_declared_array_is_refused_before_it_is_made(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        )
    with h5py.File(tmp_path / "b.mat", "w") as file:
        file.create_dataset("fc", (10**6, 10**6), float, chunks=(100, 100))
    assert all("Too large" in errors(path)[0].cause for path in tmp_path.iterdir())


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar.gz", tarred)])
def test_paths_in_archives_lead_nowhere(tmp_path, monkeypatch, name, pack):
    path = write(tmp_path / "in" / name, pack({"../s1.txt": MATRIX, f"{tmp_path}/s2.txt": MATRIX}))
    monkeypatch.chdir(path.parent)
    assert read_cohort(path).subjects == ["s1", "s2"]
    assert list(tmp_path.rglob("*.*")) == [path]


def test_links_in_archives_and_in_hdf5_are_not_followed(tmp_path):
    private = write(tmp_path / "private.txt", MATRIX)
    assert "link" in errors(write(tmp_path / "a.tgz", tarred({"s.txt": private})))[0].cause
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["fc"] = random_matrices(1)[0]
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file["linked"] = h5py.ExternalLink(tmp_path / "other.h5", "fc")
        file.create_dataset("raw", (4, 4), np.uint8, external=[(str(private), 0, 16)])
    assert "holds no matrix" in errors(tmp_path / "a.mat")[0].cause


def test_no_pickle_is_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    write(tmp_path / "in" / "a.pkl", pickle.dumps(Trap()))
    np.save(tmp_path / "in" / "b.npy", np.array([Trap()]))
    np.savez(tmp_path / "in" / "c.npz", fc=np.array([Trap()]))
    found = "\n".join(
        str(problem) for problem in errors(tmp_path / "in") if "ickle" in problem.cause
    )
    assert all(name in found for name in ("a.pkl", "b.npy", "c.npz"))
    assert not (tmp_path / "sprung").exists()


CELLS = st.sampled_from(
    [
        "",
        "id",
        "dx",
        "site",
        "a",
        "s1",
        "s2",
        "0",
        "1",
        "2",
        "1,5",
        "NA",
        '"',
        "#",
        "lh_x_area",
        "lh.aparc.area",
        "1--2",
    ]
)
GRIDS = st.builds(
    lambda rows, sep: lines(*rows, sep=sep).encode(),
    st.lists(st.lists(CELLS, max_size=4), max_size=5),
    st.sampled_from(",;\t "),
)


@pytest.mark.parametrize("suffix", [".csv", ".stats", ".mat"])
@given(st.lists(GRIDS | st.binary(max_size=60), min_size=1, max_size=3), st.booleans())
def test_any_bytes_give_a_cohort_or_a_message(suffix, contents, with_labels):
    sources = [
        Source(
            f"s{n}/lh.aparc{suffix}" if suffix == ".stats" else f"s{n}{suffix}",
            len(data),
            lambda data=data: io.BytesIO(data),
        )
        for n, data in enumerate(contents)
    ]
    try:
        cohort = read_sources(
            sources, CohortOptions(labels=sources[0].name if with_labels else None)
        )
    except InputError as error:
        assert str(error)
    else:
        assert cohort.X.shape == (len(cohort.subjects), len(cohort.features)) > (0, 0)


def test_a_stray_cell_far_from_the_table_costs_nothing(tmp_path):
    book = openpyxl.Workbook()
    for row in [("id", "a", "b"), *((f"s{n}", n, 0.5) for n in range(5))]:
        book.active.append(row)
    book.active["XFD1048576"] = "x"  # Filled in, the sheet would take 500 GB.
    book.save(tmp_path / "t.xlsx")
    assert read_cohort(tmp_path / "t.xlsx").X.tolist() == [[n, 0.5] for n in range(5)]


@pytest.mark.parametrize(
    "table", ["id,{}\ns1,1\ns2,2\n", "id,f\n{},1\ns2,2\n", "{},b,c\n1,.1,.2\n.1,1,.3\n.2,.3,1\n"]
)
def test_a_very_long_name_is_refused(tmp_path, table):
    [problem] = errors(write(tmp_path / "t.csv", table.format("x" * 20_000)))
    assert "20,000 characters, over the limit of 300" in problem.cause
    assert len(str(problem)) < 300
