"""KFS-ELM as a scikit-learn feature selector."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from joblib import effective_n_jobs

from elmscreen.compute.devices import compute_on
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.methods.kfs.device import local_device
from elmscreen.methods.kfs.screening import Screening
from elmscreen.methods.kfs.settings import PRESETS
from elmscreen.methods.selector import Selector


class KFSELM(Selector):
    """Key feature screening: prune many ELMs and count how often each feature survives.

    ``fit`` only screens. To learn how well the features predict, cross-validate a ``Pipeline``
    that starts with this step. docs/methods.md describes the method and its presets.

    Parameters
    ----------
    preset : {"default", "paper"}, default="default"
    target : {"auto", "groups", "continuous"}, default="auto"
        With "auto", ``y`` is a score if it has fractions or more than 10 different numbers.
    n_rounds, n_hidden, n_candidates, candidates_per_layer, block_size, focus_steps : int or None
        None takes the preset's value. A given ``n_rounds`` is exact.
    direct_links : bool, default=False
        Prune RVFL networks instead of plain ELMs.
    n_jobs : int or None, default=None
        Rounds to run side by side; -1 uses every core. It does not change the result.
    device : {"auto", "cpu", "gpu"}, default="auto"
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    masks_ : bool ndarray of shape (n_rounds, n_features)
    weights_ : int ndarray of shape (n_features,), the number of masks that hold each feature
    ranking_ : int ndarray of shape (n_features,), 1 for the best
    support_ : bool ndarray of shape (n_features,)
    gains_ : ndarray of shape (n_features,), the evidence that scales the networks' inputs
    rounds_ : list of dict, each round's node counts and accuracies before and after pruning

    Examples
    --------
    >>> import numpy as np
    >>> from elmscreen import KFSELM
    >>> X = np.random.default_rng(0).normal(size=(80, 30))
    >>> screen = KFSELM(n_rounds=20, n_hidden=200, random_state=0).fit(X, X[:, 7] > 0)
    >>> int(screen.weights_[7])
    20
    """

    def __init__(
        self,
        *,
        preset: str = "default",
        target: str = "auto",
        n_rounds: int | None = None,
        n_hidden: int | None = None,
        n_candidates: int | None = None,
        candidates_per_layer: int | None = None,
        block_size: int | None = None,
        focus_steps: int | None = None,
        direct_links: bool = False,
        n_jobs: int | None = None,
        device: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.preset = preset
        self.target = target
        self.n_rounds = n_rounds
        self.n_hidden = n_hidden
        self.n_candidates = n_candidates
        self.candidates_per_layer = candidates_per_layer
        self.block_size = block_size
        self.focus_steps = focus_steps
        self.direct_links = direct_links
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Missing values take their feature's mean. ``groups`` names each row's person."""
        settings, n_jobs = self._settings(PRESETS), effective_n_jobs(self.n_jobs)
        device = local_device(self.device, suits_gpu=settings.is_wide)
        with one_blas_thread(), ThreadPoolExecutor(n_jobs) as pool:
            X, subjects, seed = self._prepare(X, y, groups, settings)
            screening = Screening(X, subjects, settings, seed)
            selection, self.rounds_ = compute_on(
                device, lambda: screening.whole(lambda share: None, pool.map, n_jobs)
            )
        return self._keep(selection)
