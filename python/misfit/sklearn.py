"""misfit as an outlier detector for scikit-learn."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._inputs import Option
from ._model import train


class OutlierDetector(OutlierMixin, BaseEstimator):
    """Learns from rows that are all normal. Each row is one example, and their order is ignored.

    The signs are scikit-learn's, and so the opposite of misfit's:

    | | normal | anomalous |
    | `misfit score`: score, anomaly | up to 1.0, 0 | over 1.0, 1 |
    | `score_samples` | -1.0 or more | under -1.0 |
    | `decision_function` | 0 or more | negative |
    | `predict` | 1 | -1 |

    The parameters are the flags of `misfit train`, and `options` holds any others. `false_alarms`
    is 0.1 by default, like the `contamination` of scikit-learn's detectors. After `fit`,
    `model_` is the `misfit.Model`, which can be saved and run on a device.
    """

    def __init__(
        self,
        *,
        false_alarms: float = 0.1,
        kind: str = "auto",
        layers: Sequence[int] | None = None,
        seed: int = 0,
        options: dict[str, Option] | None = None,
    ) -> None:
        self.false_alarms = false_alarms
        self.kind = kind
        self.layers = layers
        self.seed = seed
        self.options = options

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learns what is normal. `y` is ignored."""
        rows = validate_data(self, X, ensure_min_samples=2)
        options: dict[str, Any] = self._reading() | (self.options or {})
        self.model_ = train(
            rows,
            window=1,
            false_alarms=self.false_alarms,
            kind=self.kind,
            layers=self.layers,
            seed=self.seed,
            **options,
        )
        self.offset_ = -1.0
        return self

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """Minus misfit's score: the lower, the more anomalous."""
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False)
        # In short recordings, since a long run of equal values would pass for a frozen sensor.
        recordings = [rows[at : at + 8] for at in range(0, len(rows), 8)]
        verdicts = self.model_.score(recordings, **self._reading())
        return -verdicts["score"].to_numpy(np.float64)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """One minus misfit's score, which is negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> NDArray[np.int_]:
        """-1 for an outlier, and 1 for a normal row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _reading(self) -> dict[str, Any]:
        """Every column is a feature, even one that rises like a clock or a row number."""
        return {"time": "none", "columns": range(1, self.n_features_in_ + 1)}
