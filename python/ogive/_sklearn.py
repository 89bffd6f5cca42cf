"""scikit-learn's base classes, or the least that stands in for them where it is not installed."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _columns
from ._model import Model, Path


class _Parameters:
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (f"{name}={value!r}" for name, value in self.get_params().items() if value != defaults[name].default)
        return f"{type(self).__name__}({', '.join(changed)})"


class _Nothing:
    pass


BaseEstimator, RegressorMixin, TransformerMixin = _Parameters, _Nothing, _Nothing
NotFittedError, DataConversionWarning = ValueError, UserWarning
if not TYPE_CHECKING:
    try:
        from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin  # noqa: F401
        from sklearn.exceptions import DataConversionWarning, NotFittedError  # noqa: F401
    except ImportError:
        pass


class Estimator(BaseEstimator):  # type: ignore[misc,valid-type]
    """What `Regressor` and `GapFiller` share. The wording of some errors is what scikit-learn's checks expect."""

    _model: Model
    n_features_in_: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fitted(self) -> Model:
        if not hasattr(self, "_model"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet. Call fit first")
        return self._model

    def save(self, path: Path) -> None:
        """Write the model file, which `ogive.load` and the command line both read."""
        self._fitted().core.save(path)

    def info(self) -> dict[str, Any]:
        """What ``ogive info --json`` prints."""
        return dict(self._fitted().info)

    def _matrix(self, X: Any, *, fitting: bool) -> Any:
        """``X`` as a two-dimensional array, as wide as in training."""
        array = _columns.as_array(X)
        if array.ndim != 2:
            raise ValueError(
                f"X must have two dimensions, not the shape {array.shape}. "
                "Reshape your data with X.reshape(-1, 1) if it is a single column"
            )
        if fitting and array.shape[1] == 0:
            raise ValueError(f"X has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")
        if fitting and len(array) < 3:
            raise ValueError(f"X has {len(array)} sample(s), and fitting needs at least 3 rows")
        if not fitting:
            self._check_width(array.shape[1])
        return array

    def _check_width(self, width: int) -> None:
        if width != self.n_features_in_:
            name = type(self).__name__
            raise ValueError(f"X has {width} features, but {name} is expecting {self.n_features_in_} features as input")

    def _remember(self, labels: list[str], *, named: bool) -> None:
        self.n_features_in_ = len(labels)
        if named:
            self.feature_names_in_ = np.array(labels, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
