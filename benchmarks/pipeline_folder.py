"""A whole XCP-D folder of 500 subjects and 10 atlases, against its wanted files alone."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from elmscreen import read_cohort
from elmscreen.data.atlases import atlas_regions
from timing import heading, row, timed

N_SUBJECTS = 500
ATLASES = [f"4S{size}56Parcels" for size in range(1, 11)]
PER_ATLAS = [
    "den-91k_stat-coverage_boldmap.pscalar.nii",
    "den-91k_stat-mean_timeseries.ptseries.nii",
    "den-91k_stat-pearsoncorrelation_boldmap.pconn.nii",
    "stat-alff_bold.tsv",
    "stat-coverage_bold.tsv",
    "stat-mean_timeseries.json",
    "stat-mean_timeseries.tsv",
    "stat-pearsoncorrelation_relmat.json",
    "stat-pearsoncorrelation_relmat.tsv",
    "stat-reho_bold.tsv",
]
PER_SCAN = ["design.tsv", "outliers.tsv", "motion.tsv", "desc-denoised_bold.dtseries.nii"]


def write_folders(whole: Path, wanted: Path, size: int) -> None:
    """The files that are not wanted are empty, as they are never opened."""
    rng = np.random.default_rng(0)
    names = [region.name for region in atlas_regions(f"4s{size}")]
    wanted.mkdir()
    for subject in (f"sub-{number:04}" for number in range(N_SUBJECTS)):
        (folder := whole / subject / "func").mkdir(parents=True)
        start = f"{subject}_task-rest_"
        endings = [f"space-fsLR_seg-{atlas}_{end}" for atlas in ATLASES for end in PER_ATLAS]
        for ending in endings + PER_SCAN:
            (folder / f"{start}{ending}").touch()
        (folder / f"{start}space-fsLR_desc-linc_qc.tsv").write_text(f"mean_fd\n{rng.random()}\n")
        matrix = np.corrcoef(rng.normal(size=(size, 200))).tolist()
        rows = [["Node", *names], *([n, *map(repr, r)] for n, r in zip(names, matrix, strict=True))]
        path = folder / f"{start}space-fsLR_seg-4S{size}Parcels_{PER_ATLAS[-2]}"
        path.write_text("".join("\t".join(cells) + "\n" for cells in rows))
        (wanted / path.name).hardlink_to(path)
    (whole / "dataset_description.json").write_text(json.dumps({"Name": "XCP-D"}))


def main() -> None:
    heading("atlas read", "files", "whole folder, s", "wanted files, s", "ratio")
    for size in (156, 256):
        with tempfile.TemporaryDirectory() as name:
            whole, wanted = Path(name, "xcp_d"), Path(name, "wanted")
            write_folders(whole, wanted, size)
            all_time, cohort = timed(partial(read_cohort, whole, variant=f"4S{size}Parcels"), 3)
            alone_time, alone = timed(partial(read_cohort, wanted), 3)
            np.testing.assert_array_equal(cohort.X, alone.X)
            n_files = sum(path.is_file() for path in whole.rglob("*"))
            row(f"4S{size}", f"{n_files:,}", all_time, alone_time, all_time / alone_time)


if __name__ == "__main__":
    main()
