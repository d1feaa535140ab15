"""A run's final model, with its preprocessing, and the ``model.npz`` file that holds it."""

import hashlib
import os
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from elmscreen.arrays import Array, Arrays, json_array, json_value, prefixed, under, unpack
from elmscreen.data.atlases import ATLASES
from elmscreen.data.cohort import Cohort
from elmscreen.evaluation.held_out import predicted
from elmscreen.evaluation.study import Study
from elmscreen.prediction.fingerprints import Fingerprints
from elmscreen.prediction.predictors import Predictor, predictor_from
from elmscreen.prediction.profile import Profile
from elmscreen.prediction.record import KeyFeatures, Record
from elmscreen.prediction.requirements import Requirements
from elmscreen.preprocessing import tangent
from elmscreen.preprocessing.curves import Curves
from elmscreen.preprocessing.nuisance import UNSEEN, Column, Nuisance, design_of
from elmscreen.problems import InputError, Problem
from elmscreen.reading.vocabulary import find_name, same_word

FORMAT_VERSION = 3

_READING = ("connectivity", "fisher_z", "measures", "triangle", "edge_order")
_PARTS: dict[str, Any] = {"profile": Profile, "record": Record, "key": KeyFeatures}


@dataclass(frozen=True)
class Model:
    needs: Requirements
    classes: list[str]
    """Empty for a continuous target."""
    positive: str | None
    sites: list[str]
    columns: list[Column]
    reading: dict[str, Any]
    """The cohort options with which new subjects' files give the same features."""
    whitening: Array
    """The tangent space's reference; empty for other features."""
    predictor: Predictor
    site_offsets: Array
    """Added to a score: one for each of ``sites``, then 0 for any other."""
    training: Fingerprints
    profile: Profile | None = None
    """None before format 3, as are ``record`` and ``key``."""
    record: Record | None = None
    key: KeyFeatures | None = None
    sha256: str = ""
    """Of the file that it was read from."""

    @classmethod
    def of(
        cls, study: Study, inputs: Array, whitening: Array, predictor: Predictor, views: list[Array]
    ) -> Self:
        """``predictor`` was fitted on everyone's ``views``, and is given the features ``inputs``.

        A site of one person is forgotten, since its mean would be that person's values.
        """
        cohort, subjects = study.cohort, study.subjects
        sizes = [
            np.unique(subjects.person[subjects.site == n]).size for n in range(len(study.sites))
        ]
        lone = np.flatnonzero(np.array(sizes) == 1)
        reading = {name: cohort.options[name] for name in _READING if name in cohort.options}
        reading |= {n: c for n, c in cohort.columns.items() if n in ("label_column", "site_column")}
        if (atlas := find_name(cohort.options.get("atlas", ""), ATLASES)) is not None:
            reading["atlas"] = atlas
        return cls(
            Requirements.of(cohort, inputs),
            study.classes,
            cohort.positive,
            np.delete(study.sites, lone).tolist(),
            study.columns,
            reading | {"covariates": list(cohort.covariates)},
            whitening,
            predictor.without_sites(lone),
            np.delete(study.site_offsets(study.everyone), lone),
            Fingerprints.of(cohort),
            Profile.of(views, study.training(study.everyone)),
        )

    def read_cohort(self, paths: Any, /, **options: Any) -> Cohort:
        """`elmscreen.read_cohort`, with the training cohort's options where none is given.

        New subjects need have no label, site or other column that those options name.
        """
        from elmscreen.reading.read import read_cohort

        given = {name: value for name, value in options.items() if value not in (None, [], False)}
        # What to try in turn for each option that is not given.
        tries = {name: [value] for name, value in self.reading.items()}
        tries["label_column"] = [*tries.get("label_column", []), None, "none"]
        while True:
            guesses = {name: left[0] for name, left in tries.items() if left and name not in given}
            try:
                return read_cohort(paths, **guesses, **given)
            except InputError as error:
                errors = {p.option for p in error.problems if p.severity == "error"}
                if not (refused := guesses.keys() & errors):
                    raise
                for name in refused:
                    tries[name].pop(0)

    def site_numbers(self, cohort: Cohort) -> Array:
        known = {same_word(name): number for number, name in enumerate(self.sites)}
        sites = cohort.sites or [""] * len(cohort.subjects)
        return np.array([known.get(same_word(name), UNSEEN) for name in sites])

    def inputs(self, cohort: Cohort) -> tuple[Array, Nuisance]:
        """The features that the predictor takes. They and the covariates are matched by name."""
        places, covariates = self.needs.match(cohort)
        X = cohort.X[:, places]
        if self.whitening.size:
            X = tangent.embed(X, self.whitening)
        design = design_of(covariates, self.columns, len(X))
        return X, Nuisance(self.site_numbers(cohort), len(self.sites), design)

    def covariate_terms(self, nuisance: Nuisance) -> Array:
        """(subjects, terms): the covariates, with the curves that training found them to need."""
        return self.predictor.preprocessors[0].curves.expand(nuisance.design)

    def scores_of(self, views: list[Array], site: Array | int = UNSEEN) -> Array:
        outputs = self.predictor.outputs(views) + self.site_offsets[site, None]
        return np.hstack([-outputs, outputs]) if len(self.classes) == 2 else outputs

    def scores(self, cohort: Cohort) -> Array:
        """(subjects, classes), the largest being the decision; or (subjects, 1) of values."""
        X, nuisance = self.inputs(cohort)
        views = self.predictor.views(self.predictor.forms(X), nuisance)
        return self.scores_of(views, nuisance.site)

    def predict(self, cohort: Cohort) -> list[Any]:
        """Each subject's class, or value."""
        return predicted(self.scores(cohort), self.classes)["prediction"]

    def to_arrays(self) -> dict[str, Array]:
        prints = dict(vars(self.training))
        names = {
            n: getattr(self, n) for n in ("classes", "positive", "sites", "columns", "reading")
        }
        parts = {name: part for name in _PARTS if (part := getattr(self, name))}
        return {
            "format_version": np.array(FORMAT_VERSION),
            "names": json_array(
                names | {"needs": vars(self.needs), "probes": prints.pop("probes")}
            ),
            "whitening": self.whitening,
            "site_offsets": self.site_offsets,
            **self.predictor.to_arrays(),
            **prints,
            **{f"{n}.{k}": a for n, part in parts.items() for k, a in part.to_arrays().items()},
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        names = json_value(arrays["names"])
        prints = {
            name: arrays[name] for name in ("id_hashes", "probe_mean", "projection", "prints")
        }
        parts = {
            name: kind.from_arrays(part)
            for name, kind in _PARTS.items()
            if (part := under(f"{name}.", arrays))
        }
        return cls(
            Requirements(**names["needs"]),
            names["classes"],
            names["positive"],
            names["sites"],
            [Column(*column) for column in names["columns"]],
            names["reading"],
            arrays["whitening"],
            predictor_from(arrays),
            arrays["site_offsets"],
            Fingerprints(probes=names["probes"], **prints),
            **parts,
        )


def _upgraded(arrays: dict[str, Array], version: int) -> dict[str, Array]:
    """The arrays of an earlier format, as the present one has them."""
    if version < 2:
        arrays["coarse"] = np.array(False)
    if version < 3:
        arrays["site_offsets"] = np.zeros(len(arrays["shift"]))
        arrays |= prefixed("curve_", vars(Curves()))
    return arrays


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a run's saved model.

    Parameters
    ----------
    path : str or path
        A ``model.npz``, or the folder that holds it.

    Returns
    -------
    Model
        For `predict`. Its ``scores(cohort)`` has shape (n_subjects, n_classes).

    Examples
    --------
    >>> import tempfile
    >>> from elmscreen import example_cohort, load_model, run
    >>> result = run(example_cohort(40, 20), n_rounds=5, n_hidden=100, progress=False)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     result.save(folder)
    ...     load_model(folder).classes
    ['control', 'patient']
    """
    file = Path(path) / "model.npz" if Path(path).is_dir() else Path(path)
    return parse_model(file.read_bytes(), str(file))


def parse_model(content: bytes, file: str | None = None) -> Model:
    try:
        arrays = unpack(content)
        if (version := int(arrays["format_version"])) <= FORMAT_VERSION:
            model = Model.from_arrays(_upgraded(arrays, version))
            return replace(model, sha256=hashlib.sha256(content).hexdigest())
        cause, fix = f"The model's format ({version}) is newer than this ELMscreen.", "Upgrade."
    except ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile:
        cause, fix = "This is no model file, or a damaged one.", "Give a run's model.npz."
    raise InputError(Problem(cause, fix, file))
