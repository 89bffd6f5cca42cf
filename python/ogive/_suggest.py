"""Suggesting experiments."""

from __future__ import annotations

from collections.abc import Mapping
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
        rest of its spec, a tuple of two bounds, or a list of choices.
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
    columns = _of_records(list(trials or []), y) if frame is None else _columns.of_frame(frame) if len(frame) else []
    call = {
        "y": y,
        "maximize": bool(maximize),
        "space": [f"{name}={_spec(one)}" for name, one in space.items()]
        if isinstance(space, Mapping)
        else names(space),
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
        return [dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True)]
    import narwhals as nw

    return nw.from_dict(found, backend=frame.implementation).to_native()


def _spec(values: Any) -> str:
    if isinstance(values, tuple) and len(values) == 2 and not isinstance(values[0], str):
        return f"{values[0]}..{values[1]}"
    return ",".join(names(values))


def _of_records(records: list[Mapping[str, Any]], y: str) -> list[_columns.Column]:
    """A trial that has no outcome yet need not name one."""
    keys = dict.fromkeys(key for record in records for key in [*record, y])
    return [_columns.of_vector(key, np.array([record.get(key) for record in records], dtype=object)) for key in keys]
