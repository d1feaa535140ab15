"""The shape of ``summary.json``. The REST interface's schema is made from these types."""

from typing import Any, Literal, NotRequired, TypedDict

type Metric = Literal["balanced_accuracy", "r2"]
type Interval = list[float]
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


class Halves(TypedDict):
    """How many of their `n_top` features two separate halves of the people share."""

    n_top: int
    n_shared: int
    n_by_chance: float


class Stability(TypedDict):
    """Of the folds' selections, and the weights' expected correlation with another seed's."""

    folds: StabilityIndex | None
    rounds: float | None
    halves: Halves | None


class FindingCounts(TypedDict):
    """How many of each kind are significant at 0.05; None where the cohort has none to test."""

    n_permutations: int
    n_subjects: int
    n_fwer: int
    n_fdr: int
    n_pairs: int
    n_components: int | None
    n_networks: int | None
    n_regions: int | None
    component_threshold: float


class Estimate(TypedDict):
    value: float
    interval: Interval


class Means(TypedDict):
    predicted: float
    observed: float


class Calibration(TypedDict):
    """A score has no Brier score, and more than two groups have no `slope` and no `means`.

    The slope is 1 where predictions are as sure as they should be, and less where they are surer.
    """

    brier: Estimate | None
    brier_of_guessing: float | None
    slope: Estimate | None
    means: Means | None


class PredictiveValues(TypedDict):
    """How often each prediction is right; null for one that nobody got."""

    prevalence: float
    positive: Estimate | None
    negative: Estimate | None


class LearningCurve(TypedDict):
    """`gain` is what the last doubling of the training people added to the AUC, or to R²."""

    trend: Literal["rising", "flat", "open"]
    gain: Estimate
    words: str


class ForWhom(TypedDict, total=False):
    """Each is null without the data for it, and absent before 0.3.0."""

    calibration: Calibration | None
    predictive_values: PredictiveValues | None
    learning_curve: LearningCurve | None


class Training(TypedDict):
    """The run that made a model."""

    version: str
    method: str
    preset: str
    seed: int
    n_subjects: int
    classes: dict[str, int]
    target: str | None
    held_out: float
    interval: Interval


class UsedModel(TypedDict):
    """`sha256` is that of model.npz. One from before 0.3.0 tells nothing of its `training`."""

    name: str
    sha256: str
    training: Training | None
    columns: dict[str, str]


class Adapted(TypedDict):
    """How the model was adapted, and to which sites; "" is a cohort that names none."""

    how: Literal["none", "unlabelled", "controls"]
    sites: list[str]
    n_controls: int


class Replication(TypedDict):
    """`together` is the effect in the mean of the key features, each signed as in training."""

    n_key: int
    n_same_sign: int
    n_replicated: int
    together: Estimate | None
    p_together: float | None
    words: list[str]


class Verdict(TypedDict):
    """`beyond_confounds` is null where no possible confound is known."""

    above_chance: bool
    beyond_confounds: bool | None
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
    vary: NotRequired[dict[str, list[Any]]]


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


class Summary(Described, Compared, MethodSummary, ForWhom):
    """A prediction has none of `preset` to `provenance`, and a screening none after those.

    `findings` is null in runs from before 0.3.0. `blend` has each member's share of the model.
    """

    version: str
    method: str
    complete: bool
    held_out: Figures | None
    verdict: Verdict
    preset: NotRequired[str]
    seed: NotRequired[int]
    n_unlabelled: NotRequired[int]
    n_screened: NotRequired[int]
    n_selected: NotRequired[int]
    findings: NotRequired[FindingCounts | None]
    blend: NotRequired[dict[str, float] | None]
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
    model: NotRequired[UsedModel]
    adaptation: NotRequired[Adapted]
    replication: NotRequired[Replication | None]
