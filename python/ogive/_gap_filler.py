"""Filling gaps, as a scikit-learn transformer."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _columns
from ._columns import Reading, numbered
from ._fill import Job, Outcome, Roles
from ._model import Model
from ._posterior import Posterior, inputs_of
from ._runner import Runner
from ._sklearn import Estimator, TransformerMixin


class GapFiller(TransformerMixin, Estimator):  # type: ignore[misc,valid-type]
    """Learn how some series behave, then fill the gaps in those or in later ones.

    ``transform`` returns its input's kind and shape, with blanks replaced by predictive means. An array's rows are
    equal steps in time, and its columns are the series. A fill rests on the other rows that are passed with it, so
    keep rows in order, and split them with ``TimeSeriesSplit`` or by group.

    The parameters are those of `fill`, with ``random_state`` for its ``seed``.

    Attributes
    ----------
    report_
        For each filled column, the scores on values that were hidden in training.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    def __init__(
        self,
        x: Any = None,
        y: Any = None,
        group: Any = None,
        *,
        covariates: Any = None,
        independent: bool = False,
        max_gap: Any = None,
        model: str = "auto",
        steps: int | None = None,
        range: Any = None,
        missing: Any = None,
        dates: str | None = None,
        decimal: str | None = None,
        random_state: Any = 0,
        threads: int | None = None,
        quiet: bool = False,
    ) -> None:
        self.x = x
        self.y = y
        self.group = group
        self.covariates = covariates
        self.independent = independent
        self.max_gap = max_gap
        self.model = model
        self.steps = steps
        self.range = range
        self.missing = missing
        self.dates = dates
        self.decimal = decimal
        self.random_state = random_state
        self.threads = threads
        self.quiet = quiet

    def fit(self, X: Any, y: Any = None) -> GapFiller:
        """Learn from the series in X. The argument y is ignored."""
        self._learn(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Learn from X, and fill it."""
        return self._learn(X)

    def transform(self, X: Any) -> Any:
        """Fill the blanks in X from its other values."""
        return self._fill(X, self._fitted(), fitting=False).filled

    def condition(self, context: Any) -> Posterior:
        """The whole posterior given a frame of observations, for intervals and samples at any rows."""
        model = self._fitted()
        columns = inputs_of(model, context, model.info["y"])
        return Posterior(
            model, columns, (), Reading(self.missing, self.dates, self.decimal), Runner(self.threads, self.quiet)
        )

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns, which filling does not change."""
        self._fitted()
        known = getattr(self, "feature_names_in_", numbered(self.n_features_in_))
        return np.array(known if input_features is None else input_features, dtype=object)

    @classmethod
    def _holding(cls, model: Model) -> GapFiller:
        filler, info = cls(), model.info
        filler._model = model
        named = info["y"] != numbered(len(info["y"]))
        filler._remember(
            Roles(info["x"], info["y"], info["covariates"], info["group"]).all() if named else info["y"], named=named
        )
        return filler

    def _learn(self, X: Any) -> Any:
        filled, self._model, self.report_ = self._fill(X, self.model, fitting=True)
        frame = _columns.as_frame(X)
        named = frame is not None and all(isinstance(name, str) for name in frame.columns)
        self._remember(frame.columns if frame is not None and named else numbered(filled.shape[1]), named=named)
        return filled

    def _fill(self, X: Any, model: Any, *, fitting: bool) -> Outcome:
        options = {name: getattr(self, name) for name in ("independent", "max_gap", "steps", "range")}
        reading = Reading(self.missing, self.dates, self.decimal)
        job = Job(model, options | {"seed": self.random_state}, reading, Runner(self.threads, self.quiet))
        if _columns.as_frame(X) is not None:
            return job.run(X, job.roles(X, self.x, self.y, self.covariates, self.group), summaries=False)
        if not (self.x is None and self.y is None and self.group is None and self.covariates is None):
            raise ValueError("x, y, group and covariates name the columns of a frame, and X is an array")
        matrix = self._matrix(X, fitting=fitting)
        labels = numbered(matrix.shape[1])
        columns = [*_columns.by_position(matrix, labels, "X"), _columns.of_vector("index", np.arange(len(matrix)))]
        filling = job.on_columns("X", columns, Roles(["index"], labels, [], None))
        values = np.column_stack([filling.values(at) for at, _ in enumerate(labels)])
        dtype = matrix.dtype if matrix.dtype.kind == "f" else np.float64
        return Outcome(values.astype(dtype), filling.model, filling.report)
