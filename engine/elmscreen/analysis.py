"""A whole analysis from Python. The command ``elmscreen run`` is a thin layer over it."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from elmscreen.compute.machine import memory_bytes, worker_count
from elmscreen.data.cohort import Cohort
from elmscreen.evaluation.summary import Summary
from elmscreen.prediction.model import Model, parse_model
from elmscreen.reporting import comparison, variations
from elmscreen.reporting.folder import prepare_folder, write_folder, write_publication
from elmscreen.reporting.publication import Publication
from elmscreen.reporting.report import notebook_view
from elmscreen.reporting.saved import saved_result
from elmscreen.running.checkpoint import CheckpointedPlan
from elmscreen.running.execution import Plan, execute
from elmscreen.running.result import Result
from elmscreen.running.spec import check_memory, specify_run
from elmscreen.running.variations.axes import axes_of
from elmscreen.running.variations.grid import Grid
from elmscreen.running.variations.plan import GridPlan

if TYPE_CHECKING:
    import pandas as pd

    from elmscreen.reporting.printing.drawing import Drawing

_BAR = "{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


class Analysis:
    """The result of `run`. A notebook shows its verdict and leading features."""

    def __init__(self, result: Result) -> None:
        self._result = result

    @property
    def summary(self) -> Summary:
        """As ``summary.json``."""
        return self._result.summary

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, named as its CSV file is."""
        import pandas as pd

        return {name: pd.DataFrame(table) for name, table in self._result.tables.items()}

    @property
    def features(self) -> pd.DataFrame:
        """One row for each feature, in the cohort's order, as ``features.csv``."""
        return self.tables["features"]

    @cached_property
    def model(self) -> Model:
        """For `predict`."""
        return parse_model(self._result.model or b"")

    @property
    def figures(self) -> dict[str, str]:
        """The names that `figure` takes for this result, with their titles."""
        return Publication(self._result).figures

    def figure(self, name: str, *, show: str | None = None, columns: int | None = None) -> Drawing:
        """A figure for print, with ``caption`` and ``save(path)``. A notebook shows it.

        Parameters
        ----------
        name : str
            One of `figures`, such as "main", "heatmap", "connectogram", "brain" or "roc".
        show : str, optional
            The features: "key", "fwer", "fdr", "top", "component1", "weight5" (that weight or more)
            or "round1". By default the key features or, with none, the top-ranked.
        columns : {1, 2}, optional
            89 or 183 mm wide; by default what suits the figure.
        """
        return Publication(self._result, show, columns).drawing(name)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        title: str | None = None,
        subjects: bool = False,
        manuscript: bool = False,
        show: str | None = None,
        columns: int | None = None,
    ) -> None:
        """Write what ``elmscreen run --out`` does. Only an earlier result is ever replaced.

        Parameters
        ----------
        folder : str or path
        title : str, optional
            Of the report; by default the folder's name.
        subjects : bool, default=False
            List each subject's prediction in the report.
        manuscript : bool, default=False
            Also write ``manuscript.docx``, and every figure into ``figures``.
        show, columns : optional
            For those, as in `figure`.
        """
        path = Path(folder)
        title = title or path.resolve().name
        prepare_folder(path, manuscript=manuscript)
        write_folder(self._result, path, title, subjects=subjects)
        if manuscript:
            write_publication(Publication(self._result, show, columns), path, title)

    def __repr__(self) -> str:
        verdict = self.summary["verdict"]
        return "\n".join(
            [verdict["headline"], *verdict["details"], *variations.sentences(self._result)]
        )

    def _repr_html_(self) -> str:
        return notebook_view(self._result)


def run(
    cohort: Cohort,
    method: str = "kfs",
    preset: str = "default",
    seed: int = 0,
    *,
    n_jobs: int | None = None,
    progress: bool = True,
    checkpoint: str | os.PathLike[str] | None = None,
    vary: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Analysis:
    """Screen a cohort's features, and measure on held-out subjects how well they predict.

    Parameters
    ----------
    cohort : Cohort
        From `read_cohort`, with ``X`` of shape (n_subjects, n_features) and labels.
    method : {"kfs", "sfs"}, default="kfs"
    preset : {"default", "paper"}, default="default"
    seed : int, default=0
    n_jobs : int, optional
        Cores to use; by default all that this process is allotted. It does not change the result.
    progress : bool, default=True
        Show a progress bar.
    checkpoint : str or path, optional
        A folder in which to keep finished work. The same call then goes on from it after a kill.
        Saving the result into that folder removes the work.
    vary : dict, optional
        Also run every combination of these values of settings and cohort options, as in
        ``{"covariates": ["none", "age+sex"], "site_correction": ["means", "combat"]}``, and compare
        each with the main analysis in ``tables["variations"]``. See docs/variations.md.
    **settings
        The run settings of docs/reference.md, such as ``n_rounds`` and ``n_permutations``.

    Returns
    -------
    Analysis
        With ``summary``, ``features`` (a DataFrame of n_features rows), ``tables``, ``model`` and
        ``save(folder)``.

    Raises
    ------
    InputError
        If the settings are wrong, or the cohort cannot answer the question.

    Examples
    --------
    >>> import elmscreen
    >>> cohort = elmscreen.example_cohort(n_subjects=40, n_regions=20)
    >>> result = elmscreen.run(cohort, n_rounds=5, n_hidden=100, progress=False)
    >>> result.summary["n_subjects"], len(result.features)
    (40, 190)
    """
    description = cohort.describe()
    spec = specify_run(description, method, preset, seed, settings)
    grid = Grid(axes, spec, description, cohort.options) if (axes := axes_of(vary or {})) else None
    needed, available = (grid or spec.costs(description)).peak_bytes, memory_bytes()
    check_memory(needed, available, "this machine")
    n_threads = max(1, min(worker_count(None if n_jobs == -1 else n_jobs), available // needed))
    plan: Plan = GridPlan(cohort, grid, cohort.reread) if grid else spec.plan(cohort)
    if checkpoint is not None:
        plan = CheckpointedPlan(cohort, spec, Path(checkpoint), plan)
    with tqdm(total=1, bar_format=_BAR, disable=not progress) as bar:
        result = execute(plan, n_threads, lambda share: bar.update(share - bar.n))
        bar.update(1 - bar.n)
    return Analysis(result)


def compare(*runs: Analysis | str | os.PathLike[str]) -> comparison.Comparison:
    """Say how runs differ, test each against the first, and list the findings that they share.

    Parameters
    ----------
    *runs : Analysis, str or path
        Two to eight results of `run`, or the folders that they were saved in.

    Returns
    -------
    Comparison
        With ``in_words``, ``paired`` (of length n_runs), ``findings`` and ``ranks``. Printing it
        gives a summary.

    Examples
    --------
    >>> import elmscreen
    >>> cohort = elmscreen.example_cohort(n_subjects=40, n_regions=20)
    >>> one, other = (elmscreen.run(cohort, seed=n, n_rounds=2, progress=False) for n in (0, 1))
    >>> elmscreen.compare(one, other).paired[1].n_shared
    40
    """
    return comparison.compare(
        [run._result if isinstance(run, Analysis) else saved_result(Path(run)) for run in runs]
    )
