"""The models that a reader would have tried on all features, for the same folds as the headline.

Each takes standardised training and test rows, and gives the test rows' scores: (rows, classes),
the largest being the decision, or (rows, 1) of predicted values. All weigh the training subjects
as the headline does.
"""

import numpy as np
from scipy.special import stdtrit

from elmscreen.arrays import Array
from elmscreen.compute.devices import place, product
from elmscreen.data.subjects import Subjects
from elmscreen.learners.ridge import Regression, RidgePath, inner_folds, row_products
from elmscreen.learners.svm.solver import class_scores

RIDGES = np.logspace(-4, 3, 15)
"""As multiples of the kernel's mean diagonal."""
SVM_COSTS = (0.3, 3.0, 30.0)
"""Over the kernel's mean diagonal."""
CPM_P = 0.01

_SVM_FOLDS, _SVM_TUNING_PEOPLE = 3, 600
_MOST_KERNEL_ROWS = 2500
_SVR_MARGIN = 0.1
"""In standard deviations of the target."""


def _scores(outputs: Array, subjects: Subjects, regression: Regression) -> Array:
    """From outputs whose weighted mean in training is 0."""
    return subjects.scores(outputs + regression.mean(regression.target) + subjects.offset)


def tuned_ridge(
    train: Array,
    test: Array,
    subjects: Subjects,
    rng: np.random.Generator,
    covariates: Array | None = None,
    gram: Array | None = None,
) -> Array:
    """Ridge regression or classification, at the penalty with the least error in inner folds.

    ``covariates`` is `Nuisance.design` of the training rows, and ``gram`` a `shared_gram`.
    """
    regression = Regression.of(subjects, covariates)
    gram = None if gram is None else gram[: len(train), : len(train)]
    path = RidgePath(train, regression, RIDGES, gram=gram)
    held_out = regression.root_weight * path.held_out(inner_folds(subjects, rng))
    errors = np.square(held_out - regression.response).sum(axis=(1, 2))
    weights = path.weights()[0][errors.argmin()]
    return _scores((test - regression.mean(train)) @ weights, subjects, regression)


def _kernel_svm(gram: Array, rows: Array, subjects: Subjects, costs: Array) -> Array:
    """The scores of all rows of ``gram``, from a fit on ``rows`` of the subjects."""
    if subjects.value is None:
        n = subjects.n_classes
        hard, last = np.zeros((n, n), bool), np.zeros((2, n, len(gram)))
        return class_scores(gram, rows, subjects.y, n, costs, hard, last)
    from sklearn.svm import SVR

    spread = subjects.value.std() or 1
    model = SVR(kernel="precomputed", epsilon=_SVR_MARGIN)
    model.fit(gram[np.ix_(rows, rows)], subjects.target[rows, 0] / spread, costs[rows])
    return np.asarray(model.predict(gram[:, rows]) * spread + subjects.offset)[:, None]


def _large_svm(train: Array, test: Array, subjects: Subjects, costs: Array) -> Array:
    """LIBLINEAR needs no Gram matrix. Its loss is squared, and each class faces the rest."""
    from sklearn.svm import LinearSVC, LinearSVR

    if subjects.value is not None:
        spread = subjects.value.std() or 1
        model = LinearSVR(epsilon=_SVR_MARGIN, loss="squared_epsilon_insensitive", dual=False)
        model.fit(train, subjects.target[:, 0] / spread, costs)
        return np.asarray(model.predict(test) * spread + subjects.offset)[:, None]
    present, margins = np.unique(subjects.y), np.zeros((len(test), 1))
    if present.size > 1:
        model = LinearSVC(dual=False).fit(train, subjects.y, costs)
        margins = model.decision_function(test).reshape(len(test), -1)
    scores = np.full((len(test), subjects.n_classes), margins.min() - 1)
    scores[:, present] = np.hstack([-margins, margins]) if present.size == 2 else margins
    return scores


def _precise(X: Array, n_rows: int) -> Array:
    """Few columns make a Gram matrix singular, and float32's rounding would make it indefinite."""
    return X.astype(float) if X.shape[1] <= 2 * n_rows else X


def shared_gram(train: Array, test: Array) -> Array | None:
    """The products of all rows, for both the ridge and the SVM; None if there are too many."""
    if len(train) > _MOST_KERNEL_ROWS:
        return None
    train, test = (_precise(X, len(train) + len(test)) for X in (train, test))
    across = product(place(train), test.T)
    return np.block([[row_products(train), across], [across.T, row_products(test)]])


def svm_cost(
    train: Array, subjects: Subjects, rng: np.random.Generator, gram: Array | None = None
) -> float:
    """The least C with the best balanced accuracy, or R^2, in inner folds."""
    rows = subjects.sample(_SVM_TUNING_PEOPLE, rng)
    subjects = subjects[rows]
    gram = (
        row_products(_precise(train[rows], rows.size)) if gram is None else gram[np.ix_(rows, rows)]
    )
    costs = np.array(SVM_COSTS) / (gram.diagonal().mean() or 1)
    fold_of, sample_weight = subjects.folds(_SVM_FOLDS, rng), subjects.sample_weight(balanced=True)
    skill = np.zeros(costs.size)
    for fold in np.unique(fold_of) if fold_of.any() else []:
        inner, held_out = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        scores = [_kernel_svm(gram, inner, subjects, c * sample_weight)[held_out] for c in costs]
        skill += subjects.correctness(np.array(scores), held_out) @ sample_weight[held_out]
    return float(costs[skill.round(10).argmax()])


def linear_svm(
    train: Array,
    test: Array,
    subjects: Subjects,
    rng: np.random.Generator,
    gram: Array | None = None,
) -> Array:
    """A linear SVM, or support vector regression, with C tuned in inner folds."""
    gram = shared_gram(train, test) if gram is None else gram
    costs = svm_cost(train, subjects, rng, gram) * subjects.sample_weight(balanced=True)
    if gram is None:
        return _large_svm(train, test, subjects, costs)
    return _kernel_svm(gram, np.arange(len(train)), subjects, costs)[len(train) :]


def cpm(train: Array, test: Array, subjects: Subjects, is_edge: Array | bool = True) -> Array:
    """Connectome-based predictive modelling (Shen et al. 2017), on the columns that are edges.

    The edges that correlate with the target at p < `CPM_P` are summed, the positive and the
    negative ones apart, and a linear model is fitted on the two sums. Each of several classes has
    its own, against the rest.
    """
    regression, freedom = Regression.of(subjects), max(subjects.n_people - 2, 1)
    critical_t = stdtrit(freedom, 1 - CPM_P / 2)
    target = regression.target - regression.target.mean(axis=0)
    target /= np.where(target.any(axis=0), np.linalg.norm(target, axis=0), 1)
    # Standardised columns have a length of sqrt(rows), or are 0.
    correlations = target.T.astype(np.float32) @ train / len(train) ** 0.5
    passed = is_edge & (np.abs(correlations) > critical_t / np.sqrt(critical_t**2 + freedom))
    outputs = np.empty((len(test), len(passed)))
    for column, signs in enumerate(np.sign(correlations) * passed):
        networks = np.column_stack([signs > 0, signs < 0]).astype(np.float32)
        strengths = train @ networks
        slopes = np.linalg.lstsq(regression.residuals(strengths), regression.response[:, column])[0]
        outputs[:, column] = (test @ networks - regression.mean(strengths)) @ slopes
    return _scores(outputs, subjects, regression)
