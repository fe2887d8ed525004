"""The estimator keeps scikit-learn's conventions."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from misfit.sklearn import OutlierDetector

pytestmark = pytest.mark.filterwarnings("ignore::misfit.MisfitWarning")

NORMAL = np.random.default_rng(1).normal(5, 2, (300, 4))


def test_it_passes_scikit_learns_checks() -> None:
    check_estimator(OutlierDetector())


def test_its_signs_are_the_opposite_of_misfits() -> None:
    detector = OutlierDetector().fit(NORMAL)
    rows = np.array([[5.0, 5, 5, 5], [5, 25, 5, 5]])
    verdicts = detector.model_.score(rows)
    assert list(verdicts["anomaly"]) == [0, 1]
    assert list(detector.predict(rows)) == [1, -1]
    assert list(detector.score_samples(rows)) == list(-verdicts["score"])
    assert list(detector.decision_function(rows)) == list(1 - verdicts["score"])


def test_it_works_in_a_pipeline() -> None:
    pipeline = make_pipeline(StandardScaler(), OutlierDetector(false_alarms=0.05)).fit(NORMAL)
    unseen = np.random.default_rng(2).normal(5, 2, (300, 4))
    assert np.mean(pipeline.predict(unseen) == -1) < 0.2
    assert np.mean(pipeline.predict(unseen + 12) == -1) > 0.99


def test_rows_are_separate_examples_and_every_column_counts() -> None:
    counted = np.column_stack([np.arange(len(NORMAL)), NORMAL])
    detector = OutlierDetector().fit(counted)
    assert detector.model_.inspect()["channel_count"] == 5
    repeated = np.tile([150.0, 5, 5, 5, 5], (500, 1))
    assert set(detector.predict(repeated)) == {1}
    assert len(set(detector.score_samples(repeated))) == 1
