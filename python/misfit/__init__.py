"""Anomaly detection for microcontrollers, with the results of the `misfit` command.

    model = misfit.train(frame, rate=50)
    verdicts = model.score(other_frame)
    model.save("fan.misfit")

`misfit.sklearn.OutlierDetector` is an estimator for scikit-learn.
"""

from typing import TYPE_CHECKING

from ._native import VERSION, MisfitError, MisfitWarning

__all__ = ["MisfitError", "MisfitWarning", "Model", "blank", "import_network", "load", "train"]
__version__ = VERSION

if TYPE_CHECKING:
    from ._model import Model, blank, import_network, load, train
else:
    # The command lives in this package too, and must not wait for pandas at every start.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'misfit' has no attribute '{name}'")
        from . import _model

        return getattr(_model, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
