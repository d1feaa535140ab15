"""Figures, manuscript and workbook for 400 regions, against that cohort's default run.

./run python benchmarks/manuscript.py [N_SUBJECTS]
"""

import sys
from dataclasses import replace

import elmscreen
from elmscreen.data.atlases import atlas_regions
from elmscreen.data.features import edge_features
from elmscreen.data.synthetic import planted_edges
from elmscreen.reporting.exports import export
from elmscreen.reporting.publication import MANUSCRIPT, Publication
from timing import cpu_timed, heading, row


def main(n_subjects: int) -> None:
    features = edge_features(atlas_regions("schaefer400n7"))
    X, groups, _ = planted_edges(n_subjects, 400, 2400, effect=1.0)
    cohort = replace(
        elmscreen.example_cohort(n_subjects, 10),
        X=X,
        labels=[("control", "patient")[y] for y in groups],
        features=features.names,
        regions=features.regions,
        feature_regions=features.ends,
    )
    elmscreen.run(elmscreen.example_cohort(40, 10), n_rounds=2, progress=False)  # Loads kernels.
    seconds, analysis = cpu_timed(elmscreen.run, cohort, n_jobs=1, progress=False)
    heading("Step", "CPU seconds")
    row(f"Default run, {n_subjects} subjects x {len(features.names):,} connections", seconds)
    publication = Publication(analysis._result)
    names = [name for name in publication.file_names() if name != MANUSCRIPT]
    seconds, _ = cpu_timed(lambda: [publication.file(name, "") for name in names])
    row(f"All {len(publication.figures)} figures in three formats, with imports", seconds)
    row("manuscript.docx, after those", cpu_timed(publication.file, MANUSCRIPT, "")[0])
    row("tables.xlsx", cpu_timed(export, analysis._result, "tables.xlsx")[0])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 120)
