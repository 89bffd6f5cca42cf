"""A model that is ready to predict."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _columns, _core
from ._columns import Column, Reading
from ._model import Model, seed_of, whole
from ._predictive import Predictive
from ._runner import Runner

if TYPE_CHECKING:
    from ._predictive import Floats

_MOST_DRAWN_VALUES = 2**31


class Answering:
    """The questions that a fitted `Regressor` and a `Posterior` both answer.

    ``X`` is a frame, whose columns are matched by name, or an array with the model's inputs in order.
    """

    def _ask(self, X: Any, also: Sequence[str] = ()) -> tuple[Posterior, _core.Table, Runner]:
        """Who answers, the table of ``X`` with any other columns that are named, and how to run."""
        raise NotImplementedError

    def predict(self, X: Any, return_std: bool = False, *, output: str | None = None) -> Any:
        """The predictive mean at each row, and with ``return_std`` the standard deviation too."""
        posterior, table, runner = self._ask(X)
        mean, std = posterior._core.moments(runner, table, posterior._output(output))
        return (mean, std) if return_std else mean

    def predict_distribution(self, X: Any, *, output: str | None = None) -> Predictive:
        """The whole distribution at each row. Name the ``output`` if the model has several."""
        posterior, table, runner = self._ask(X)
        at = posterior._output(output)
        return Predictive(
            posterior._core.distribution(runner, table, at), posterior._outputs[at], runner.threads or None
        )

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Any = 0, *, noiseless: bool = False) -> Floats:
        """Coherent functions at the rows, with observation noise unless ``noiseless``.

        As in scikit-learn the shape is (rows, n_samples), or (rows, outputs, n_samples) for several outputs.
        """
        posterior, table, runner = self._ask(X)
        count = whole("n_samples", n_samples)
        if not count or count * len(table.origins()) > _MOST_DRAWN_VALUES:
            raise ValueError(f"n_samples must be at least 1, and at most {_MOST_DRAWN_VALUES} over the number of rows")
        values = np.moveaxis(posterior._core.sample(runner, table, count, noiseless, seed_of(random_state)), 0, -1)
        return values[:, 0] if values.shape[1] == 1 else values

    def predict_frame(
        self,
        frame: Any,
        *,
        quantiles: Sequence[float] = (0.05, 0.5, 0.95),
        above: float | None = None,
        mark_far: bool = False,
    ) -> Any:
        """The frame with the columns that ``ogive predict`` adds: ``<y>_mean``, ``<y>_std``, ``<y>_q05`` and so on.

        ``above`` adds the chance of exceeding that value, and ``mark_far`` whether a row is unlike the training rows.
        """
        from ._frames import Frame

        given = Frame(frame)
        posterior, table, runner = self._ask(frame)
        predicted = posterior._core.predict(runner, table, list(quantiles), above, mark_far)
        return given.native(given.with_new_columns(given.data, table, predicted))

    def evaluate(
        self, frame: Any, *, by: str | None = None, importance: bool = False, joint: bool = False, seed: int = 0
    ) -> dict[str, Any]:
        """What ``ogive evaluate --json`` prints, for a frame that holds the true values.

        ``by`` adds the scores for each value of a column, and ``importance`` each input's permutation importance.
        With ``joint``, a neural process is also given the values that it has already been scored on.
        """
        posterior, table, runner = self._ask(frame, [*self._target_names(), *_columns.names(by)])
        facts: dict[str, Any] = json.loads(
            posterior._core.evaluate(runner, table, by, importance, joint, seed_of(seed))
        )
        return facts

    def _target_names(self) -> list[str]:
        raise NotImplementedError


class Posterior(Answering):
    """A process given some observations. `NeuralProcess.condition` makes one."""

    def __init__(
        self,
        model: Model,
        context: list[Column] | None = None,
        ranges: Sequence[str] = (),
        reading: Reading | None = None,
        runner: Runner | None = None,
    ) -> None:
        self._model, self._context, self._ranges = model, context, list(ranges)
        self._reading, self._runner = reading or Reading(), runner or Runner()
        self._outputs: list[str] = model.info["y"]
        table = None if context is None else self._reading.table("the context", context)
        self._core = model.core.posterior(self._runner.fresh(), table, self._ranges)

    def __reduce__(self) -> tuple[Any, ...]:
        return Posterior, (self._model, self._context, self._ranges, self._reading, self._runner)

    def __repr__(self) -> str:
        rows = len(self._context[0].data) if self._context else 0
        return f"<Posterior of {', '.join(self._outputs)}: {self._model.info['model']} given {rows} rows>"

    def _output(self, name: str | None) -> int:
        if name is None and len(self._outputs) == 1:
            return 0
        if name not in self._outputs:
            raise ValueError(f"output must be one of {self._outputs}, not {name!r}")
        return self._outputs.index(name)

    def _target_names(self) -> list[str]:
        return self._outputs

    def _ask(self, X: Any, also: Sequence[str] = ()) -> tuple[Posterior, _core.Table, Runner]:
        return self, self._reading.table("X", inputs_of(self._model, X, also)), self._runner.fresh()


def inputs_of(model: Model, X: Any, also: Sequence[str] = ()) -> list[Column]:
    """The columns of ``X`` that a process reads."""
    inputs = [*model.info["x"], *model.info["covariates"]]
    if _columns.as_frame(X) is None:
        return _columns.by_position(X, inputs, "X")
    from ._frames import Frame

    group = _columns.names(model.info["group"])
    frame = Frame(X, [*inputs, *group, *also]).data
    group = [name for name in group if _columns.has(frame, name)]
    return _columns.of_frame(frame, [*inputs, *group, *also])
