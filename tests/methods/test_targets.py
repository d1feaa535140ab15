"""Whether the estimators take ``y`` for classes or for a score."""

import numpy as np
import pytest

from elmscreen import KFSELM, ELMClassifier, FScoreSFS
from support.cohorts import QUICK

X = np.random.default_rng(0).normal(size=(80, 12))
AGE = np.rint(40 + 9 * X[:, 3]).astype(int)


@pytest.mark.parametrize("selector", [KFSELM(**QUICK, random_state=0), FScoreSFS(random_state=0)])
def test_a_whole_number_score_is_a_score(selector):
    as_given = selector.fit(X, AGE).masks_
    np.testing.assert_array_equal(as_given, selector.fit(X, AGE + 0.5).masks_)
    assert selector.ranking_[3] == 1
    assert not np.array_equal(as_given, selector.set_params(target="groups").fit(X, AGE).masks_)


def test_the_classifier_refuses_a_score_but_takes_many_numbered_classes():
    with pytest.raises(ValueError, match="looks like a score"):
        ELMClassifier().fit(X, AGE)
    assert ELMClassifier(n_hidden=50).fit(X, np.arange(80) % 20).classes_.size == 20
