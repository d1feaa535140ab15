"""What forward selection's units cost."""

from elmscreen.methods.costs import Costs
from elmscreen.methods.sfs.settings import GRID_PEOPLE, SVM_PEOPLE, SfsSettings

TYPICAL_SVM_ROWS = 60


class SfsCosts(Costs[SfsSettings]):
    @property
    def screening(self) -> float:
        settings, n_candidates = self.settings, self.settings.n_candidates or 30
        n_subsets = n_candidates * (18 if settings.patience else n_candidates / 2)
        per_subject = n_subsets * settings.n_hidden**2 * 3e-10
        n_subjects = min(settings.round_share * self.n_subjects, settings.round_people or 10**9)
        ranking = 0.05 + self.n_subjects * self.n_features * 2e-8
        return ranking + settings.n_rounds * (0.002 + n_subjects * per_subject)

    @property
    def beside_fold(self) -> float:
        return 6 * self.screening

    @property
    def paper(self) -> float:
        return 3 + self.n_subjects / 2000

    @property
    def svms(self) -> float:
        """Both kinds, on one set of features."""
        tuned, fitted = (min(self.n_subjects / most, 1) for most in (GRID_PEOPLE, SVM_PEOPLE))
        return 0.03 + 0.4 * tuned**2 + 0.8 * fitted**2

    @property
    def extras(self) -> float:
        n_rows = TYPICAL_SVM_ROWS + self.design.n_outer_folds
        return self.paper + self.settings.svm * n_rows * self.svms
