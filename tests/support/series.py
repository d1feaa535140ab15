"""Made-up region time series, and their correlations by a peer library."""

import numpy as np
from nilearn.connectome import ConnectivityMeasure
from sklearn.covariance import EmpiricalCovariance

from support.cohorts import upper


def scans(lengths, n_regions=6):
    rng = np.random.default_rng(0)
    return [rng.normal(size=(n, n_regions)) + rng.normal(size=(n, 1)) for n in lengths]


def pearson(series):
    measure = ConnectivityMeasure(EmpiricalCovariance(), kind="correlation")
    return np.array([upper(measure.fit_transform([one])[0]) for one in series])
