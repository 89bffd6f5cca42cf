"""Putting results back into the kind of frame that came in, with its index, dtypes and time zones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np

from . import _columns, _core

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SECOND, _HOUR, _DAY = np.timedelta64(1, "s"), np.timedelta64(1, "h"), np.timedelta64(24, "h")


class Frame:
    """A user's frame as ``data``, which has plain names and no index.

    The index's levels become columns if one is ``wanted``, or if the frame ``grows`` and they must follow their rows.
    """

    def __init__(self, native: Any, wanted: Sequence[str] = (), *, grows: bool = False) -> None:
        frame = _columns.as_frame(native)
        if frame is None:
            raise TypeError(f"expected a pandas, polars or Arrow frame, not {type(native).__name__}")
        self._pandas = native if frame.implementation.is_pandas() else None
        self._levels: list[str] = []
        self._lent: list[str] = []
        if self._pandas is not None:
            plain = native.set_axis([str(name) for name in native.columns], axis=1)
            absent = _columns.loosely(name for name in wanted if name not in plain.columns)
            if absent & _columns.loosely(index_names(native)) or (grows and not _is_row_numbers(native.index)):
                plain = self._with_levels(plain)
            frame = nw.from_native(plain.reset_index(drop=True), eager_only=True)
        self.data: nw.DataFrame[Any] = frame

    def _with_levels(self, plain: Any) -> Any:
        """A level that repeats its column needs no other, and follows that into new rows."""
        lent = {}
        for at, name in enumerate(index_names(plain)):
            labels = plain.index.get_level_values(at)
            while name in lent or (name in plain.columns and not labels.equals(plain.set_index(name).index)):
                name += "_"
            if name not in plain.columns:
                lent[name] = labels
            self._levels.append(name)
        self._lent = list(lent)
        return plain.assign(**lent)

    def native(self, result: nw.DataFrame[Any]) -> Any:
        """A result as the user's kind of frame."""
        out, given = result.to_native(), self._pandas
        if given is None:
            return out
        if self._levels:
            out = out.set_index(self._levels, drop=False).drop(columns=self._lent).rename_axis(given.index.names)
        if len(out) == len(given):
            out.index = given.index
        labels = {str(name): name for name in given.columns}
        if not out.columns.equals(given.columns):
            out.columns = [labels.get(name, name) for name in out.columns]
        out.columns.names = given.columns.names if out.columns.nlevels == given.columns.nlevels else [None]
        out.attrs = given.attrs
        return out

    def _series(self, name: str, values: Any, like: nw.Series[Any] | None = None) -> nw.Series[Any]:
        """NaN is a blank. Numbers keep the dtype of the column that they replace, as far as it can hold fractions."""
        series = nw.new_series(name, values, backend=self.data.implementation)
        if not series.dtype.is_float():
            return series
        if self._pandas is None:
            series = series.fill_nan(None)
            return series.cast(like.dtype) if like is not None and like.dtype.is_float() else series
        if like is not None and like.dtype.is_numeric():
            dtype = like.to_native().dtype
            if not like.dtype.is_float():
                dtype = (
                    "float64" if isinstance(dtype, np.dtype) else "double[pyarrow]" if "[" in str(dtype) else "Float64"
                )
            series = nw.from_native(series.to_native().astype(dtype), series_only=True)
        return series

    def with_numbers(self, data: nw.DataFrame[Any], numbers: Mapping[str, NDArray[Any]]) -> nw.DataFrame[Any]:
        """``data`` with these columns replaced, or added on the right."""
        if not numbers:
            return data
        known = set(data.columns)
        parts = [
            self._series(name, values, data.get_column(name) if name in known else None).to_frame()
            for name, values in numbers.items()
        ]
        order = [*data.columns, *(name for name in numbers if name not in known)]
        kept = [name for name in data.columns if name not in numbers]
        return nw.concat([data[:, kept], *parts] if kept else parts, how="horizontal")[:, order]

    def with_new_columns(self, data: nw.DataFrame[Any], before: _core.Table, after: _core.Table) -> nw.DataFrame[Any]:
        """``data`` with the columns that a job added to a table."""
        added = {name: after.column(at) for at, name in list(enumerate(after.names()))[len(before.names()) :]}
        for name in added.keys() & set(data.columns):
            raise ValueError(f"there would be two columns named '{name}'. Rename or remove one")
        return self.with_numbers(data, added)

    def grown(self, before: _core.Table, after: _core.Table, x: int, ys: Sequence[int]) -> nw.DataFrame[Any]:
        """The data with the rows that a job added along column ``x``. The tables hold all of its columns.

        The columns ``ys`` are left for the caller to replace.
        """
        data = nw.maybe_reset_index(self.data[after.origins()])
        changed = [self._positions(data.get_column(data.columns[x]), after, x, after.inherited(before, x))]
        for at, name in enumerate(data.columns):
            if at != x and at not in ys and not (kept := after.inherited(before, at)).all():
                changed.append(self._blanked(data.get_column(name), kept))
        return data.with_columns(changed)

    def _blanked(self, series: nw.Series[Any], kept: NDArray[Any]) -> nw.Series[Any]:
        if self._pandas is None:
            blanked = nw.when(self._series("kept", kept)).then(nw.col(series.name)).alias(series.name)
            return series.to_frame().select(blanked).get_column(series.name)
        native = series.to_native()
        # NumPy's integers and flags have no blank, so pandas would make them floats and objects.
        if isinstance(native.dtype, np.dtype) and native.dtype.kind in "biu":
            native = native.convert_dtypes()
        masked: nw.Series[Any] = nw.from_native(native.where(kept), series_only=True)
        return masked

    def _positions(self, old: nw.Series[Any], table: _core.Table, x: int, is_old: NDArray[Any]) -> nw.Series[Any]:
        dtype = old.dtype
        if isinstance(old.drop_nulls()[0], str):
            texts = self._series(old.name, table.texts(x))
            return texts.cast(dtype) if dtype == nw.String and self._pandas is None else texts
        unit = dtype.time_unit if isinstance(dtype, nw.Datetime | nw.Duration) else "us"
        fine = "ns" if unit == "ns" else "us"
        if dtype == nw.Duration:
            # Each new row is stepped from its row of origin, so that no old one is rounded.
            origins = old.to_numpy()
            steps = np.rint((table.column(x) - origins / _SECOND) * (1e9 / _columns.NANOSECONDS[fine]))
            return self._series(old.name, _narrowed(origins + steps.astype(f"timedelta64[{fine}]"), origins.dtype))
        if dtype.is_integer() and all(text.lstrip("-").isdigit() for text in table.texts(x)):
            return self._series(old.name, np.array(table.texts(x), dtype=np.int64))
        if dtype.is_numeric():
            return self._series(old.name, table.column(x), old)
        ticks = table.ticks(x, _columns.NANOSECONDS[fine]).view(f"datetime64[{fine}]")
        times = self._series(old.name, _narrowed(ticks, f"datetime64[{unit}]"))
        if self._pandas is not None and hasattr(periods := old.to_native().dtype, "freq"):
            return self._series(old.name, times.to_native().array.to_period(periods.freq))
        if isinstance(dtype, nw.Datetime) and dtype.time_zone is not None:
            zoned = times.dt.replace_time_zone("UTC").dt.convert_time_zone(dtype.time_zone)
            return self._on_local_days(zoned, is_old, dtype.time_zone)
        if isinstance(dtype, nw.Datetime) or np.any(ticks != ticks.astype("datetime64[D]")):
            return times
        return (
            times.cast(nw.Date)
            if dtype == nw.Date
            else self._series(old.name, ticks.astype("datetime64[D]").astype(object))
        )

    def _on_local_days(self, times: nw.Series[Any], is_old: NDArray[Any], zone: str) -> nw.Series[Any]:
        """New rows are stepped in UTC. Those of a daily series should keep its local hour when the clocks change."""
        local = times.dt.replace_time_zone(None).to_numpy()
        drift = (local - local[is_old][0] + _DAY / 2) % _DAY - _DAY / 2
        if drift[is_old].any() or not drift.any() or np.abs(drift).max() > _HOUR:
            return times
        return self._series(times.name, (local - drift).astype(local.dtype)).dt.replace_time_zone(zone)


def _narrowed(times: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """Times in their column's own unit, unless the step is too fine for that."""
    narrow = times.astype(dtype)
    return narrow if np.array_equal(narrow, times, equal_nan=True) else times


def _is_row_numbers(index: Any) -> bool:
    return index.name is None and index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index)))


def index_names(native: Any) -> list[str]:
    """The names by which a pandas index's levels can be given a role."""
    given = native.index.names
    return [
        str(name) if name is not None else "index" if len(given) == 1 else f"level_{at}"
        for at, name in enumerate(given)
    ]
