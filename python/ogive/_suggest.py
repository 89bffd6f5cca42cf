"""Suggesting experiments."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from . import _columns, _core
from ._columns import Reading, names
from ._model import seed_of, whole
from ._runner import Runner


def suggest(
    trials: Any,
    y: str,
    *,
    space: Any,
    minimize: bool = False,
    maximize: bool = False,
    n: int = 1,
    constraint: Any = None,
    acquisition: str | None = None,
    model: str | None = None,
    missing: Any = None,
    seed: int = 0,
    threads: int | None = None,
    quiet: bool = False,
) -> Any:
    """Suggest the next experiments, from those so far.

    Parameters
    ----------
    trials
        A frame or a list of dicts, with a row for each trial. It may be empty, or None. A trial that failed or is
        still running has a blank outcome, and is not suggested again.
    y
        The column of outcomes.
    space
        Specs such as ``["rate=1e-5..0.1:log", "layers=1..8:int", "kind=a,b,c"]``. Or a dict from each name to the
        rest of its spec, a tuple of two bounds, or a list of choices. Choices may be any objects, and come back as
        they were given.
    minimize, maximize
        Whether lower or higher outcomes are better. Set one.
    n
        How many suggestions.
    constraint
        One or more linear inequalities that every suggestion must meet, such as ``"a + 2*b <= 10"``.
    acquisition
        ``"improvement"``, the default, or ``"thompson"``.
    model
        A table model, such as ``"sip"``, for Thompson sampling to draw from in place of the Gaussian process.

    Returns
    -------
    The kind of frame that came in, or else a list of dicts, with a row for each suggestion.
    """
    if minimize == maximize:
        raise ValueError("set exactly one of minimize=True and maximize=True")
    frame = None if trials is None else _columns.as_frame(trials)
    given = {str(name).strip(): one for name, one in space.items()} if isinstance(space, Mapping) else {}
    choices = {name: _Choices(name, one) for name, one in given.items() if _is_list(one)}
    specs = [f"{name}={choices[name].spec() if name in choices else _spec(one)}" for name, one in given.items()]
    known = dict.fromkeys([*given, y]) | choices
    columns = _of_records(list(trials or []), y, known) if frame is None else _of_frame(frame, known)
    call = {
        "y": y,
        "maximize": bool(maximize),
        "space": specs or names(space),
        "constraints": names(constraint),
        "count": whole("n", n),
        "acquisition": acquisition,
        "model": model,
        "seed": seed_of(seed),
    }
    table, types = _core.suggest(
        Runner(threads, quiet), Reading(missing).table("the trials", columns) if columns else None, call
    )
    found = {name: np.array(table.texts(at), dtype=types[at]).tolist() for at, name in enumerate(table.names())}
    if frame is None:
        found |= {name: one.chosen(found[name]) for name, one in choices.items()}
        return [dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True)]
    backend = frame.implementation
    found |= {name: one.series(found[name], backend) for name, one in choices.items()}
    library = backend.to_native_namespace()
    return library.table(found) if backend.is_pyarrow() else library.DataFrame(found)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _is_list(values: Any) -> bool:
    if isinstance(values, tuple) and len(values) == 2:
        return isinstance(values[0], str) or not any(map(_is_number, values))
    return isinstance(values, Iterable) and not isinstance(values, str)


def _spec(values: Any) -> str:
    return f"{values[0]}..{values[1]}" if isinstance(values, tuple) and len(values) == 2 else str(values)


class _Choices:
    """A list of objects. The extension knows numbers by their values, which have an order, and others by labels."""

    def __init__(self, name: str, values: Any) -> None:
        self.name, self.values = name, values.tolist() if isinstance(values, np.ndarray) else list(values)
        if len(self.values) < 2 or len(set(map(repr, self.values))) < len(self.values):
            raise ValueError(f"'{name}' needs two or more choices that all differ, not {self.values}")
        self.are_numbers = all(_is_number(value) and abs(value) < np.inf for value in self.values)
        self.labels = [float(value) if self.are_numbers else f"choice {at}" for at, value in enumerate(self.values)]

    def spec(self) -> str:
        return ",".join(names(self.values if self.are_numbers else self.labels))

    def column(self, name: str, cells: list[Any]) -> _columns.Column:
        """The labels of the choices that some trials made."""
        known: dict[str, Any] = {}
        for spell in (_loose_spelling, _spelling):
            known |= dict(zip(map(spell, self.values), self.labels, strict=True))
        labels = [known.get(_spelling(cell), known.get(_loose_spelling(cell))) for cell in cells]
        for row in (row for row, label in enumerate(labels) if label is None):
            raise ValueError(
                f"the trials, row {row}, column '{name}': {cells[row]!r} is not among the choices {self.values}. "
                "Widen the space, or remove the row"
            )
        return _columns.Column(name, "texts", labels)

    def chosen(self, labels: list[Any]) -> list[Any]:
        return [self.values[self.labels.index(label)] for label in labels]

    def series(self, labels: list[Any], backend: Any) -> Any:
        """The choices for a frame, as objects where a typed column would change them."""
        if self.are_numbers:
            return labels
        kinds = {type(value) for value in self.values if value is not None or backend.is_pandas()}
        if backend.is_pyarrow() or kinds in ({str}, {bool}, {int}, {float}):
            return self.chosen(labels)
        library = backend.to_native_namespace()
        return library.Series(self.chosen(labels), dtype=library.Object if backend.is_polars() else object)


def _plain(value: Any) -> Any:
    """A value in Python's own types. Frames hand tuples back as lists or arrays."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value


def _spelling(value: Any) -> str:
    return f"exactly {_plain(value)!r}"


def _loose_spelling(value: Any) -> str:
    """What is left of a value after a frame or a CSV file, where None becomes NaN and 3 becomes 3.0 or text."""
    text = str(value).strip().lower()
    with suppress(ValueError):
        text = str(float(text))
    return "none" if text in ("", "nan", "<na>") else text


def _labelled(name: Any, choices: Mapping[str, _Choices | None]) -> _Choices | None:
    """The choices that a column holds, unless the extension can read those itself."""
    alike = (one for known, one in choices.items() if _columns.loosely([known]) == _columns.loosely([name]))
    found = choices.get(str(name), next(alike, None))
    return None if found is None or found.are_numbers else found


def _of_frame(frame: Any, choices: Mapping[str, _Choices | None]) -> list[_columns.Column]:
    def column(name: Any) -> _columns.Column:
        series, one = frame.get_column(name), _labelled(name, choices)
        return one.column(str(name), series.to_list()) if one else _columns.of_series(str(name), series)

    return [column(name) for name in frame.columns] if len(frame) else []


def _of_records(
    records: list[Mapping[str, Any]], y: str, choices: Mapping[str, _Choices | None]
) -> list[_columns.Column]:
    """A trial that has no outcome yet need not name one."""

    def column(name: str) -> _columns.Column:
        cells, one = [record.get(name) for record in records], _labelled(name, choices)
        return one.column(name, cells) if one else _columns.of_vector(name, np.array(cells, dtype=object))

    return [column(name) for name in dict.fromkeys(key for record in records for key in [*record, y])]
