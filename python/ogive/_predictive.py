"""The answer of every model."""

from __future__ import annotations

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._runner import Runner

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    Floats = NDArray[np.float64]


class Predictive:
    """A distribution for each of some points, in the target's own units, with observation noise.

    The argument of a method is broadcast against the points. A number applies to all of them, an array
    of their length gives one to each, and a column such as ``[[0.1], [0.9]]`` gives a row for each entry.
    Indexing selects points.
    """

    def __init__(self, core: _core.Predictive, name: str = "y", threads: int | None = None) -> None:
        self._core = core
        self._threads = threads
        self.name = name
        """The name of the target."""

    def __len__(self) -> int:
        return len(self._core)

    def __getitem__(self, points: Any) -> Predictive:
        chosen = np.atleast_1d(np.arange(len(self), dtype=np.int64)[points])
        return Predictive(self._core.select(chosen), self.name, self._threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_json, (self._core.to_json(), self.name, self._threads)

    def __repr__(self) -> str:
        head, more = self[:3], ", ..." if len(self) > 3 else ""
        shown = ", ".join(f"{mean:.4g} ± {std:.3g}" for mean, std in zip(head.mean, head.std, strict=True))
        return f"<Predictive of {self.name!r} ({self.range}) at {len(self)} points: {shown}{more}>"

    def _summary(self, name: str, argument: ArrayLike = 0.0) -> Floats:
        values = np.asarray(argument, dtype=np.float64)
        if len(self) != 1 and values.shape[-1:] not in ((), (1,), (len(self),)):
            raise ValueError(
                f"there are {len(self)} points, so an array of shape {values.shape} does not fit. "
                "Give one value, one for each point, or a column such as [[0.1], [0.9]]"
            )
        points, values = np.broadcast_arrays(np.arange(len(self), dtype=np.int64), values)
        found = self._core.summary(Runner(self._threads), name, points.flatten(), values.flatten())
        return found.reshape(points.shape)

    @property
    def range(self) -> str:
        """The values that the target can take, such as ``"real"`` or ``"0.."``."""
        return self._core.range()

    @cached_property
    def mean(self) -> Floats:
        """Each point's mean."""
        return self._summary("mean")

    @cached_property
    def std(self) -> Floats:
        """Each point's standard deviation."""
        return self._summary("std")

    def quantile(self, level: ArrayLike) -> Floats:
        """The least value whose CDF reaches ``level``, which is from 0 to 1."""
        return self._summary("quantile", _probability("a quantile's level", level))

    def interval(self, mass: ArrayLike = 0.9) -> tuple[Floats, Floats]:
        """The lower and upper ends of the central interval with this much probability."""
        tail = (1 - _probability("an interval's mass", mass)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def cdf(self, y: ArrayLike) -> Floats:
        """P(Y <= y)."""
        return self._summary("cdf", y)

    def above(self, y: ArrayLike) -> Floats:
        """P(Y > y), accurate far into the tail."""
        return self._summary("above", y)

    def log_prob(self, y: ArrayLike) -> Floats:
        """The log density, or the log probability of a count or of a bound."""
        return self._summary("log_prob", y)

    def crps(self, y: ArrayLike) -> Floats:
        """The continuous ranked probability score. Lower is better."""
        return self._summary("crps", y)

    def score(self, y: ArrayLike) -> dict[str, Any]:
        """``n``, ``log_likelihood``, ``rmse``, ``crps`` and ``coverage_90``, over the values that are not NaN."""
        values = np.asarray(y, dtype=np.float64).ravel()
        if len(values) != len(self):
            raise ValueError(f"there are {len(self)} points, and {len(values)} values")
        known = ~np.isnan(values)
        scores: dict[str, Any] = json.loads(self[known]._core.score(Runner(self._threads), values[known]))
        return scores

    def plot(self, x: ArrayLike | None = None, *, ax: Any = None, mass: float = 0.9, **line: Any) -> Any:
        """Draw the mean in a central interval, and return the matplotlib axes.

        Parameters
        ----------
        x
            Each point's position. By default the points are numbered.
        ax
            The axes to draw on. By default, the current ones.
        mass
            The probability inside the band.
        **line
            Passed to ``Axes.plot``.
        """
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.gca()
        along = np.arange(len(self)) if x is None else np.asarray(x).reshape(len(self))
        order = np.argsort(along)
        low, high = self.interval(mass)
        (mean,) = ax.plot(along[order], self.mean[order], **{"label": "mean", **line})
        band = {"color": mean.get_color(), "alpha": 0.25, "linewidth": 0, "label": f"{100 * mass:g}% interval"}
        ax.fill_between(along[order], low[order], high[order], **band)
        ax.set_ylabel(self.name, parse_math=False)
        return ax


def _probability(what: str, value: ArrayLike) -> Floats:
    values = np.asarray(value, dtype=np.float64)
    if not np.all((values >= 0) & (values <= 1)):
        raise ValueError(f"{what} must be from 0 to 1, not {value!r}")
    return values


def _from_json(text: str, name: str, threads: int | None) -> Predictive:
    return Predictive(_core.Predictive(text), name, threads)
