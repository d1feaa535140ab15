"""The shape of ``summary.json``. The REST interface's schema is made from these types."""

from typing import Any, Literal, NotRequired, TypeAlias

from typing_extensions import TypedDict

Metric: TypeAlias = Literal["balanced_accuracy", "r2"]
Interval: TypeAlias = list[float]
"""The two ends of a 95% interval."""

OPTIMISTIC = "Optimistic: the features were chosen on the subjects that test them."


class BeyondSite(TypedDict):
    """R² once scores and predictions have each lost their site's mean."""

    r2: float
    interval: Interval


class Figures(TypedDict, total=False):
    """Groups have `balanced_accuracy` to `recall`; a score has `r2` to `beyond_site`."""

    interval: Interval
    p_value: float
    balanced_accuracy: float
    accuracy: float
    auc: float | None
    sensitivity: float | None
    specificity: float | None
    recall: dict[str, float]
    r2: float
    mae: float
    beyond_site: BeyondSite


class Gain(TypedDict):
    """One model's paired lead over another, in the run's metric."""

    mean: float
    interval: Interval
    p_value: float


class Baseline(Figures):
    """Another model on the same folds, with the headline's lead over it."""

    gain: Gain


class Confound(Figures):
    """One possible confound as the only predictor."""

    name: str
    removed: bool


class PaperProtocol(Figures, total=False):
    """The publication's own validation, which tests on the subjects that chose the features."""

    note: str
    svm_linear: Figures
    svm_rbf: Figures
    svm_test: str
    n_selected: int
    n_candidates: int
    n_permutations: int


class StabilityIndex(TypedDict):
    index: float
    interval: Interval


class Stability(TypedDict):
    """Of the folds' selections, and the weights' expected correlation with another seed's."""

    folds: StabilityIndex | None
    rounds: float | None


class Verdict(TypedDict):
    above_chance: bool
    headline: str
    details: list[str]


class Methods(TypedDict):
    """Written by the run, from what it did."""

    text: str
    references: list[str]


class Provenance(TypedDict):
    data_sha256: str
    cohort_options: dict[str, Any]
    versions: dict[str, str]
    machine: str


class Described(TypedDict):
    """The cohort, as far as a result tells of it."""

    kind: str
    synthetic: bool
    n_subjects: int
    n_people: int
    n_features: int
    n_missing: int
    classes: dict[str, int]
    positive: str | None
    sites: dict[str, int]
    covariates: list[str]
    metric: Metric
    chance: float
    target: str | None


class Compared(TypedDict, total=False):
    baselines: dict[str, Baseline]
    confounds: list[Confound]
    added_to_covariates: Gain | None


class MethodSummary(TypedDict, total=False):
    paper_protocol: PaperProtocol
    rounds: dict[str, float]


class Summary(Described, Compared, MethodSummary):
    """A prediction has none of `preset` to `provenance`, and a screening none after those."""

    version: str
    method: str
    complete: bool
    held_out: Figures | None
    verdict: Verdict
    preset: NotRequired[str]
    seed: NotRequired[int]
    n_unlabelled: NotRequired[int]
    n_selected: NotRequired[int]
    n_significant: NotRequired[int]
    n_rounds: NotRequired[int]
    n_permutations: NotRequired[int]
    stability: NotRequired[Stability]
    settings: NotRequired[dict[str, Any]]
    methods: NotRequired[Methods]
    provenance: NotRequired[Provenance]
    n_in_training: NotRequired[int]
    n_validated: NotRequired[int]
    problems: NotRequired[list[dict[str, Any]]]
