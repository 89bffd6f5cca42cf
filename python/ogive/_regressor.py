"""Regression on tables, as a scikit-learn estimator."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _columns, _core
from ._columns import Column, Reading, numbered
from ._model import Model, seed_of, whole
from ._posterior import Answering, Posterior
from ._runner import Runner
from ._sklearn import DataConversionWarning, Estimator, RegressorMixin


class Regressor(Answering, RegressorMixin, Estimator):  # type: ignore[misc,valid-type]
    """Predict the distribution of a target from a raw table.

    Columns may hold numbers, categories, flags and dates, with blanks anywhere. Nothing needs scaling.

    Parameters
    ----------
    model
        ``"sip"``, ``"sip-bnn"``, ``"vip"``, ``"fbnn"``, ``"fbnn-gp"``, ``"vi"``, ``"avb"``, ``"aadm"`` or ``"gp"``.
    preset
        ``"paper"`` for the method as it was published.
    alpha, inducing, steps, batch_size
        Overrides of what the model would choose.
    range
        The values that y can take: ``"real"``, ``"positive"``, ``"count"``, or bounds such as ``"0..100"`` or
        ``(0, None)``. By default they are inferred, with a warning that says so.
    missing
        Values that stand for a blank, such as -9999.
    dates, decimal
        How to read text such as ``03/04/2024`` (``"day-first"``) or ``1,234`` (``"comma"``).
    random_state
        The same seed gives the same model, on any number of threads.
    threads
        By default, every core.
    quiet
        Show no progress, and give no warnings.

    Attributes
    ----------
    n_features_in_, feature_names_in_
        As in scikit-learn. Unlike there, a frame's columns may come in any order, among others.
    """

    def __init__(
        self,
        model: str = "sip",
        *,
        preset: str | None = None,
        alpha: float | None = None,
        inducing: int | None = None,
        steps: int | None = None,
        batch_size: int | None = None,
        range: Any = None,
        missing: Any = None,
        dates: str | None = None,
        decimal: str | None = None,
        random_state: Any = 0,
        threads: int | None = None,
        quiet: bool = False,
    ) -> None:
        self.model = model
        self.preset = preset
        self.alpha = alpha
        self.inducing = inducing
        self.steps = steps
        self.batch_size = batch_size
        self.range = range
        self.missing = missing
        self.dates = dates
        self.decimal = decimal
        self.random_state = random_state
        self.threads = threads
        self.quiet = quiet

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, noise: Any = None) -> Regressor:
        """Learn y from X. Rows whose y is blank are left out.

        ``sample_weight`` says how much each row counts, relative to the others. ``noise`` is
        the standard deviation of each y's known measurement error.
        """
        frame = _columns.as_frame(X)
        named = frame is not None and all(isinstance(name, str) for name in frame.columns)
        features = _columns.of_frame(frame) if frame is not None else self._array_columns(X, fitting=True)
        labels = [column.name for column in features] if named else numbered(len(features))
        columns = [column._replace(name=label) for column, label in zip(features, labels, strict=True)]
        call: dict[str, Any] = {"x": [], "ignore": [], "weights": None, "noise": None}
        for role, column in self._side_columns(y, sample_weight, noise).items():
            while column.name.strip().lower() in (known.name.strip().lower() for known in columns):
                column = column._replace(name=f"{column.name}_")
            columns.append(column)
            call[role] = column.name
        call |= {name: whole(name, getattr(self, name)) for name in ("inducing", "steps", "batch_size")}
        call |= {"preset": self.preset, "alpha": self.alpha}
        call |= {"range": _columns.ranges(self.range), "seed": seed_of(self.random_state)}
        self._hold(
            Model(_core.fit(self._runner(), self._reading().table("the training data", columns), self.model, call)),
            named,
        )
        return self

    def _side_columns(self, y: Any, sample_weight: Any, noise: Any) -> dict[str, Column]:
        if y is None:
            raise ValueError("Regressor requires y to be passed, but the target y is None")
        if _columns.as_frame(y) is None and not hasattr(y, "name") and _columns.as_array(y).shape[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected. It is taken as one."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        name = getattr(y, "name", None)
        given = {"y": (y, name if name and isinstance(name, str) else "y")}
        given |= {"weights": (sample_weight, "sample_weight"), "noise": (noise, "noise")}
        sides = {
            role: _columns.by_position(values, [label], label)[0]
            for role, (values, label) in given.items()
            if values is not None
        }
        if "weights" in sides and not np.any(sides["weights"].data):
            raise ValueError("sample_weight must have at least one weight that is not zero")
        return sides

    @classmethod
    def _holding(cls, model: Model) -> Regressor:
        regressor, labels = cls(model.info["model"]), model.core.offered_columns()
        regressor._hold(model, named=labels != numbered(len(labels)))
        return regressor

    def _hold(self, model: Model, named: bool) -> None:
        self._model, self._posterior = model, Posterior(model)
        self._remember(model.core.offered_columns(), named=named)

    def _runner(self) -> Runner:
        return Runner(self.threads, self.quiet)

    def _reading(self) -> Reading:
        return Reading(self.missing, self.dates, self.decimal)

    def _array_columns(self, X: Any, *, fitting: bool) -> list[Column]:
        matrix = self._matrix(X, fitting=fitting)
        return _columns.by_position(matrix, numbered(matrix.shape[1]), "X")

    def _target_names(self) -> list[str]:
        return list(self._fitted().info["y"])

    def _ask(self, X: Any, also: Sequence[str] = ()) -> tuple[Posterior, _core.Table, Runner]:
        model, frame = self._fitted(), _columns.as_frame(X)
        used = model.info["covariates"]
        if frame is not None and (hasattr(self, "feature_names_in_") or all(name in frame.columns for name in used)):
            columns = _columns.of_frame(frame, [*used, *also] or None)
        else:
            columns = self._array_columns(X, fitting=False) if frame is None else _columns.of_frame(frame)
            self._check_width(len(columns))
            columns = [
                column._replace(name=name) for column, name in zip(columns, model.core.offered_columns(), strict=True)
            ]
        return self._posterior, self._reading().table("X", columns), self._runner()


def _distribution(estimator: Any, X: Any) -> Any:
    """The prediction of a `Regressor`, alone or at the end of a pipeline or a search."""
    if hasattr(estimator, "best_estimator_"):
        return _distribution(estimator.best_estimator_, X)
    if hasattr(estimator, "named_steps"):
        return _distribution(estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X)
    return estimator.predict_distribution(X)


def _mean_over_known(scores: Any, sample_weight: Any) -> float:
    known = ~np.isnan(scores)
    return float(np.average(scores[known], weights=None if sample_weight is None else np.asarray(sample_weight)[known]))


def crps_scorer(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """Minus the mean CRPS, so that greater is better. Pass it as scikit-learn's ``scoring``."""
    return -_mean_over_known(_distribution(estimator, X).crps(np.ravel(y)), sample_weight)


def log_likelihood_scorer(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """The mean log-likelihood. Pass it as scikit-learn's ``scoring``."""
    return _mean_over_known(_distribution(estimator, X).log_prob(np.ravel(y)), sample_weight)
