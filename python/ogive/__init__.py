"""Predict a distribution where other tools predict a number.

`fill` fills the gaps in series, networks and maps. `Regressor` learns one column of a table from the others.
`NeuralProcess` learns from many functions to predict a new one. Each answers with a `Predictive`.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._core import VERSION as __version__
from ._runner import OgiveWarning

if TYPE_CHECKING:
    from . import dask as dask
    from ._compare import compare
    from ._files import load
    from ._fill import fill
    from ._gap_filler import GapFiller
    from ._neural import NeuralProcess
    from ._pictures import inpaint, upscale
    from ._posterior import Posterior
    from ._predictive import Predictive
    from ._regressor import Regressor, crps_scorer, log_likelihood_scorer
    from ._suggest import suggest
    from ._tasks import simulate

__all__ = [
    "GapFiller",
    "NeuralProcess",
    "OgiveWarning",
    "Posterior",
    "Predictive",
    "Regressor",
    "__version__",
    "compare",
    "crps_scorer",
    "fill",
    "inpaint",
    "load",
    "log_likelihood_scorer",
    "simulate",
    "suggest",
    "upscale",
]

# Each name is imported on first use: scikit-learn alone takes a second, and the command needs none of them.
_HOMES = {
    "GapFiller": "_gap_filler",
    "NeuralProcess": "_neural",
    "Posterior": "_posterior",
    "Predictive": "_predictive",
    "Regressor": "_regressor",
    "compare": "_compare",
    "crps_scorer": "_regressor",
    "fill": "_fill",
    "inpaint": "_pictures",
    "load": "_files",
    "log_likelihood_scorer": "_regressor",
    "simulate": "_tasks",
    "suggest": "_suggest",
    "upscale": "_pictures",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "dask":
            return import_module(".dask", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'ogive' has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return __all__
