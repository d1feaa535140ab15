"""One made-up cohort, written as each tool would write it.

A writer takes a folder and a `Study`, and returns the options that its form needs.
"""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
from scipy.io import savemat

from support.cohorts import lines, upper, write


@dataclass
class Study:
    ids: list
    n_regions: int
    seed: int = 0

    @cached_property
    def series(self):
        rng = np.random.default_rng(self.seed)
        lengths = 20 + 5 * np.arange(len(self.ids))
        return [rng.normal(size=(n, self.n_regions)) + rng.normal(size=(n, 1)) for n in lengths]

    @cached_property
    def matrices(self):
        return [np.corrcoef(series.T) for series in self.series]

    @property
    def edges(self):
        return np.array([upper(matrix) for matrix in self.matrices])

    @property
    def names(self):
        return [f"Area{chr(ord('A') + n)}" for n in range(self.n_regions)]

    @property
    def labels(self):
        return [("control", "patient")[n % 2] for n in range(len(self.ids))]

    def __iter__(self):
        return zip(self.ids, self.series, self.matrices, strict=True)


def tsv(*rows):
    return lines(*rows, sep="\t")


def named_matrix(names, matrix):
    return tsv(["Node", *names], *([name, *row] for name, row in zip(names, matrix, strict=True)))


def cells(items):
    cell = np.empty((1, len(items)), object)
    for index, item in enumerate(items):
        cell[0, index] = item
    return cell


def fisher(matrix):
    return np.arctanh(np.clip(matrix, -0.9993, 0.9993))


def each(pattern, content, **options):
    def writer(folder, study):
        for subject, series, matrix in study:
            write(folder / pattern.format(subject), content(series, matrix, study.names))
        return options

    return writer


def afni_matrices(names, kind="netcc", **matrices):
    text = f"# {len(names)}  # Number of network ROIs\n"
    text += f"# {len(matrices)}  # Number of {kind} matrices\n"
    if not names[0].isdigit():
        text += "# WITH_ROI_LABELS\n" + " \t".join(f"{name:>10}" for name in names) + "\n"
    text += " \t".join(f"{n + 1:>10}" for n in range(len(names))) + "\n"
    return text + "".join(f"# {title}\n" + tsv(*matrix) for title, matrix in matrices.items())


def roi_stats(series, _, names):
    titles = [f"{kind}_{n + 1}  " for n in range(len(names)) for kind in ("Mean", "NZMean")]
    rows = (np.column_stack([row, row**2]).ravel() for row in series)
    body = "".join(f"#rest.nii\t{t}[?]\n" + tsv(["\t\t", *row]) for t, row in enumerate(rows))
    return "#File\tSub-brick\n" + tsv(["\t\t#", *titles]) + body


def pairs(matrix, nodes):
    return [
        (nodes[a], nodes[b], matrix[a, b])
        for a, b in zip(*np.triu_indices(len(nodes), 1), strict=True)
    ]


def long_edge_list(folder, study):
    rows = [(subject, *pair) for subject, _, matrix in study for pair in pairs(matrix, study.names)]
    write(folder / "edges.csv", lines(("subject", "node1", "node2", "r"), *rows))


def xcpd(folder, study):
    for place, (subject, series, matrix) in enumerate(study):
        start = f"sub-{subject}/func/sub-{subject}_task-rest_acq-{'ab'[place % 2]}"
        for run, values in (("", matrix), ("_run-1", matrix / 2), ("_run-2", matrix / 3)):
            motion = [("0", "n/a"), *[("0", (place + 1) / 10 + len(run))] * 3]
            write(
                folder / f"{start}{run}_motion.tsv",
                tsv(("rot_x", "framewise_displacement"), *motion),
            )
            write(folder / f"{start}{run}_outliers.tsv", "framewise_displacement\n0\n1\n")
            stem = f"{start}{run}_space-fsLR_seg-Small_stat-"
            write(
                folder / f"{stem}pearsoncorrelation_relmat.tsv", named_matrix(study.names, values)
            )
            write(folder / f"{stem}pearsoncorrelation_desc-9volumes_relmat.tsv", "cut")
            write(folder / f"{stem}mean_timeseries.tsv", tsv(study.names, *series))
            write(folder / f"{stem}coverage_bold.tsv", "Node\tcoverage\nAreaA\t1\n")
        write(folder / f"sub-{subject}/log/20240101/xcp_d.toml", "[execution]")
        write(folder / f"sourcedata/freesurfer/sub-{subject}/stats/aseg.stats", "# cut")
    write(folder / "logs/CITATION.bib", "@article{}")
    write(folder / "atlases/atlas-Small/atlas-Small_dseg.tsv", "index\tlabel\n1\tAreaA\n")


def halfpipe(folder, study):
    for place, (subject, series, matrix) in enumerate(study):
        start = f"sub-{subject}/func/task-rest/sub-{subject}_task-rest_feature-corr_atlas-small_"
        write(folder / f"{start}desc-correlation_matrix.tsv", matrix)
        write(folder / f"{start}desc-covariance_matrix.tsv", np.cov(series.T))
        write(folder / f"{start}timeseries.tsv", series)
        write(folder / f"{start}timeseries.json", json.dumps({"FDMean": (place + 1) / 10}))
        write(folder / f"{start}desc-design_matrix.tsv", series)
    write(folder / "reports/reportvals.txt", "sub task fd_mean\n01 rest 0.1\n")
    write(folder / "nipype/wf/_report/command.txt", "3dTproject")


def cpac(folder, study):
    for place, (subject, series, matrix) in enumerate(study):
        start = f"output/pipeline_a/sub-{subject}/ses-1/func/sub-{subject}_ses-1_task-rest_"
        write(folder / f"{start}atlas-X_reg-36P_desc-PearsonNilearn_correlations.tsv", matrix)
        write(folder / f"{start}atlas-X_reg-36P_desc-PartialNilearn_correlations.tsv", matrix / 2)
        write(folder / f"{start}atlas-X_reg-36P_desc-Mean_timeseries.1D", series)
        write(folder / f"{start}desc-FDPower_motion.1D", lines([(place + 1) / 5], [0]))
        write(folder / f"{start}desc-movementParameters_motion.1D", series)
        write(folder / f"log/pipeline_a/sub-{subject}_ses-1/subject_info.txt", "done")


def qsirecon(folder, study):
    for subject, _, matrix in study:
        (path := folder / f"sub-{subject}/dwi").mkdir(parents=True)
        content = {"command": "tck2connectome"}
        for atlas, size in (("Small", study.n_regions), ("Tiny", 3)):
            content[f"atlas_{atlas}_region_labels"] = np.array(study.names[:size])
            content[f"atlas_{atlas}_region_ids"] = np.arange(size)
            content[f"atlas_{atlas}_radius2_count_connectivity"] = matrix[:size, :size]
            content[f"atlas_{atlas}_radius2_meanlength_connectivity"] = 9 * matrix[:size, :size]
        savemat(path / f"sub-{subject}_space-ACPC_connectivity.mat", content)
    return {"variable": "Small_radius2_count"}


def conn_series(folder, study):
    (path := folder / "results/preprocessing").mkdir(parents=True)
    names = cells(["Grey Matter", "White Matter", "CSF", *study.names, "Effect of rest"])
    for number, series in enumerate(study.series, 1):
        both = np.vstack([series, series[:4] ** 2])
        data = cells([both[:, :1], both[:, :3], both[:, :2], *both.T[:, :, None], both[:, :1]])
        weights = cells([(np.arange(len(both)) < len(series))[:, None] * 1.0])
        content = {"data": data, "names": names}
        savemat(path / f"ROI_Subject{number:03}_Condition000.mat", content)
        content["conditionweights"] = weights
        savemat(path / f"ROI_Subject{number:03}_Condition001.mat", content)
        savemat(path / f"DATA_Subject{number:03}_Condition001.mat", {"V": 1})
    write(path / "_list_conditions.txt", "Condition001 = rest")
    savemat(folder / "conn_project.mat", {"CONN_x": {"name": "x"}})
    return {"subject_order": write(folder.parent / "order.txt", "\n".join(study.ids))}


def dparsf(folder, study):
    for subject, series, matrix in study:
        write(folder / f"ROISignals_FunImg/ROISignals_{subject}.txt", series)
        write(folder / f"ROISignals_FunImg/ROICorrelation_{subject}.txt", matrix)
        write(folder / f"ROISignals_FunImg/ROICorrelation_FisherZ_{subject}.txt", fisher(matrix))


def people_as_folders(folder, study):
    for subject, series, matrix in study:
        write(folder / subject / "fc.txt", matrix)
        write(folder / subject / "sc.txt", 100 * matrix)
        write(folder / subject / "signals.txt", series)
    return {"variant": "fc"}


def groups_as_folders(folder, study):
    for (subject, _, matrix), label in zip(study, study.labels, strict=True):
        write(folder / label / f"{subject}.txt", matrix)
    return {"labels": None}


def stack(folder, study):
    np.savez(folder / "all.npz", fc=study.matrices, subject_ids=study.ids)


def feature_rows(study):
    return [
        [subject, *edges] for subject, edges in zip(study.ids, study.edges.tolist(), strict=True)
    ]


def feature_header(study):
    return ["id", *(f"f{n}" for n in range(study.edges.shape[1]))]


def units_row(folder, study):
    units = ["", *["mm"] * study.edges.shape[1]]
    write(folder / "t.csv", lines(feature_header(study), units, *feature_rows(study)))


def header_levels(folder, study):
    levels = [
        (f"net{n // 4}", n // 2 % 2, ("lh", "rh")[n % 2]) for n in range(study.edges.shape[1])
    ]
    columns = pd.MultiIndex.from_tuples(levels, names=["network", "node", "hemi"])
    pd.DataFrame(study.edges, pd.Index(study.ids, name="id"), columns).to_csv(folder / "t.csv")


def workbook(folder, study):
    book = openpyxl.Workbook()
    for row in [feature_header(study), *feature_rows(study)]:
        book.active.append(row)
    book.save(folder / "t.xlsx")


def spss(folder, study):
    table = pd.DataFrame(feature_rows(study), columns=feature_header(study))
    pyreadstat.write_sav(table, folder / "t.sav")


FORMS = {
    "matrices": each("{}.txt", lambda series, matrix, names: matrix),
    "named matrices": each("{}_fc.tsv", lambda _, matrix, names: named_matrix(names, matrix)),
    "time series": each("{}.csv", lambda series, matrix, names: series),
    "netcc": each("{}_000.netcc", lambda _, m, names: afni_matrices(names, CC=m, FZ=fisher(m))),
    "grid": each(
        "{}/o.pr_000.grid",
        lambda _, m, names: afni_matrices(["1"] * len(names), "grid", NT=9 * m, FA=m),
        variable="FA",
    ),
    "netts": each(
        "{}_000.netts", lambda series, *_: tsv(*([n + 1, *row] for n, row in enumerate(series.T)))
    ),
    "3dROIstats": each("{}_stats.1D", roi_stats),
    "edge list": each("{}.ssv", lambda _, m, n: lines(*pairs(m, range(1, len(n) + 1)), sep=" ")),
    "edge list from 0, shuffled": each(
        "{}.csv", lambda _, m, n: lines(*sorted(pairs(m, range(len(n))), key=lambda pair: pair[2]))
    ),
    "edge list with titles": each(
        "{}.csv", lambda _, m, names: lines(("Source", "Target", "Weight"), *pairs(m, names))
    ),
    "edge list of names": each("{}.tsv", lambda _, m, names: tsv(*pairs(m, names))),
    "NetworkX": each(
        "{}.edgelist",
        lambda _, m, names: "".join(f"{a} {b} {{'weight': {w}}}\n" for a, b, w in pairs(m, names)),
    ),
    "Pajek": each(
        "{}.net",
        lambda _, m, n: f"*Vertices {len(n)}\n*Edges\n" + tsv(*pairs(m, range(1, len(n) + 1))),
    ),
    "one edge list for all": long_edge_list,
    "XCP-D": xcpd,
    "HALFpipe": halfpipe,
    "C-PAC": cpac,
    "QSIRecon": qsirecon,
    "CONN time series": conn_series,
    "DPARSF": dparsf,
    "people as folders": people_as_folders,
    "groups as folders": groups_as_folders,
    "stack": stack,
    "row of units": units_row,
    "header of several rows": header_levels,
    "Excel": workbook,
    "SPSS": spss,
}


def write_form(form, root, study):
    """The folder, and the options to read it with."""
    (folder := root / "data").mkdir(parents=True)
    rows = list(zip(study.ids, study.labels, strict=True))
    labels = write(root / "labels.csv", lines(("id", "dx"), *rows[::-1]))
    return folder, {"labels": labels} | (FORMS[form](folder, study) or {})
