"""From arrays and data frames to the extension's tables."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core

if TYPE_CHECKING:
    import narwhals as nw
    from numpy.typing import NDArray

_BLANK = np.iinfo(np.int64).min
NANOSECONDS = {"D": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


class Column(NamedTuple):
    """A column as the extension takes it. ``tick`` is the nanoseconds in a unit of times.

    Durations have the kind ``"seconds"``, and reach the extension as numbers.
    """

    name: str
    kind: str
    data: Any
    tick: int = 1


@dataclass(frozen=True)
class Reading:
    """What cells cannot always say about themselves."""

    missing: Any = None
    dates: str | None = None
    decimal: str | None = None

    def table(self, source: str, columns: Sequence[Column]) -> _core.Table:
        plain = [column._replace(kind="numbers") if column.kind == "seconds" else column for column in columns]
        return _core.Table(source, plain, names(self.missing), self.dates, self.decimal)


def names(given: Any) -> list[str]:
    """None, one name or several, as a list."""
    if given is None:
        return []
    return [str(name) for name in given] if isinstance(given, Iterable) and not isinstance(given, str) else [str(given)]


def numbered(count: int) -> list[str]:
    """The names that an array's columns get in a model file."""
    return [f"x{at}" for at in range(count)]


def loosely(labels: Iterable[Any]) -> set[str]:
    """Names as the extension matches them: whatever their letter case and outer spaces."""
    return {str(label).strip().lower() for label in labels}


def ranges(given: Any) -> list[str]:
    """A ``range`` argument in the command line's words: a name, ``"0..1"``, ``(0, None)``, or a dict of those."""
    if isinstance(given, Mapping):
        return [f"{name}={spelled}" for name, one in given.items() for spelled in ranges(one)]
    if isinstance(given, tuple | list):
        return ["..".join("" if bound is None else str(bound) for bound in given)]
    return names(given)


def as_frame(data: Any) -> nw.DataFrame[Any] | None:
    """A pandas, polars or Arrow frame behind one interface, or None for anything else."""
    if isinstance(data, np.ndarray | list | tuple):
        return None
    import narwhals as nw

    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("this frame is lazy. Collect it first, or use ogive.dask for a Dask frame")
    return frame if isinstance(frame, nw.DataFrame) else None


def has(frame: nw.DataFrame[Any], name: str) -> bool:
    return loosely([name]) <= loosely(frame.columns)


def of_frame(frame: nw.DataFrame[Any], wanted: Sequence[str] | None = None) -> list[Column]:
    """The frame's columns. Those that cannot be any of ``wanted`` are skipped, unless one of those is absent."""
    loose = {name: str(name).strip().lower() for name in frame.columns}
    keys = set(loose.values()) if wanted is None else loosely(wanted)
    every = not keys <= set(loose.values())
    return [of_series(str(name), frame.get_column(name)) for name, key in loose.items() if every or key in keys]


def of_series(name: str, series: nw.Series[Any]) -> Column:
    import narwhals as nw

    dtype = series.dtype
    if dtype.is_float() or dtype.is_decimal():
        return of_vector(name, series.cast(nw.Float64).to_numpy().astype(np.float64, copy=False))
    if isinstance(dtype, nw.Datetime):
        column = of_vector(name, series.to_numpy())
        return column if dtype.time_zone is None else column._replace(kind="zoned times")
    blank = series.is_null().to_numpy()
    present = series.drop_nulls() if blank.any() else series
    values = present.to_numpy()
    column = of_vector(name, values.astype("datetime64[D]") if dtype == nw.Date else values)
    if not blank.any():
        return column
    filler = {"texts": np.array("", dtype=object), "numbers": np.nan, "seconds": np.nan}.get(column.kind, _BLANK)
    data = np.full(len(blank), filler)
    data[~blank] = column.data
    return column._replace(data=data.tolist() if column.kind == "texts" else data)


def of_vector(name: str, values: NDArray[Any]) -> Column:
    kind = values.dtype.kind
    if isinstance(values, np.ma.MaskedArray):
        return of_vector(name, np.where(np.ma.getmaskarray(values), np.array(None), values.data))
    if kind == "c":
        raise ValueError(f"Complex data not supported, as in column '{name}'")
    if kind == "f":
        return Column(name, "numbers", np.require(values, np.float64, "A"))
    if kind in "biu" and np.can_cast(values.dtype, np.int64):
        return Column(name, "flags" if kind == "b" else "integers", np.require(values, np.int64, "A"))
    if kind == "m":
        return Column(name, "seconds", values / np.timedelta64(1, "s"))
    if kind == "M":
        unit = np.datetime_data(values.dtype)[0]
        unit = unit if unit in NANOSECONDS else "D" if unit in ("Y", "M", "W") else "s"
        return Column(name, "times", values.astype(f"datetime64[{unit}]").view(np.int64), NANOSECONDS[unit])
    return Column(name, "texts", [cell if type(cell) is str else _spell(name, cell) for cell in values.tolist()])


def _spell(name: str, cell: Any) -> str:
    """A cell of mixed type, as a file would hold it. The extension knows the spellings of NaN, NA and NaT."""
    if isinstance(cell, Mapping | list | set | np.ndarray):
        raise TypeError(
            f"every cell of an argument must be a string, a date or a number, and column '{name}' has {cell!r}"
        )
    if cell is None or (isinstance(cell, numbers.Real) and cell != cell):
        return ""
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def as_array(data: Any) -> NDArray[Any]:
    if hasattr(data, "toarray"):
        raise TypeError("sparse input is not supported. Convert it with .toarray()")
    array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    # NumPy would turn a list of numbers and words into text throughout, and NaN into a word.
    return np.array(data, dtype=object) if array.dtype.kind == "U" else array


def by_position(data: Any, labels: Sequence[str], what: str) -> list[Column]:
    """The columns of a series, a vector, a matrix or a frame, under these names in turn."""
    frame = as_frame(data)
    if frame is None and not isinstance(data, np.ndarray | list | tuple):
        import narwhals as nw

        series = nw.from_native(
            data.to_series() if hasattr(data, "to_series") else data, allow_series=True, pass_through=True
        )
        frame = series.alias("0").to_frame() if isinstance(series, nw.Series) else None
    if frame is not None:
        columns = of_frame(frame)
    else:
        array = as_array(data)
        if array.ndim > 2:
            raise ValueError(f"{what} must have one or two dimensions, not the shape {array.shape}")
        matrix = array if array.ndim == 2 else array.reshape(-1, 1)
        columns = [of_vector(label, matrix[:, at]) for at, label in zip(range(matrix.shape[1]), labels, strict=False)]
        columns += [Column("", "", None)] * (matrix.shape[1] - len(columns))
    if len(columns) != len(labels):
        raise ValueError(f"{what} has {len(columns)} columns, and should have {len(labels)}: {', '.join(labels)}")
    return [column._replace(name=label) for column, label in zip(columns, labels, strict=True)]
