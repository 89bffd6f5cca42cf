"""Comparing table models."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from . import _columns, _core
from ._columns import Reading, names
from ._frames import Frame
from ._model import seed_of, whole
from ._runner import Runner


def compare(
    data: Any,
    y: str,
    models: Iterable[str],
    *,
    x: Any = None,
    ignore: Any = None,
    folds: int = 5,
    test_rows: Iterable[Iterable[int]] | None = None,
    split_by: str | None = None,
    order_by: str | None = None,
    weights: str | None = None,
    noise: str | None = None,
    preset: str | None = None,
    alpha: float | None = None,
    inducing: int | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    range: Any = None,
    missing: Any = None,
    dates: str | None = None,
    decimal: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    quiet: bool = False,
) -> list[dict[str, Any]]:
    """Score several models, such as ``["sip", "gp", "vi:paper"]``, on the same splits of a frame.

    The options are those of ``ogive compare``, and ``test_rows`` has a list of positions for each split. The result
    has a dict for each model, as ``ogive compare --json`` lists them.
    """
    if sum(way is not None for way in (test_rows, split_by, order_by)) > 1:
        raise ValueError("give only one of test_rows, split_by and order_by")
    lines = None if test_rows is None else "\n".join(" ".join(names(rows)) for rows in test_rows)
    split = {"folds": whole("folds", folds), "test_rows": lines, "split_by": split_by, "order_by": order_by}
    call = {
        "y": y,
        "x": names(x),
        "ignore": names(ignore),
        "weights": weights,
        "noise": noise,
        "range": _columns.ranges(range),
        "preset": preset,
        "alpha": alpha,
        "inducing": whole("inducing", inducing),
        "steps": whole("steps", steps),
        "batch_size": whole("batch_size", batch_size),
        "seed": seed_of(seed),
    }
    table = Reading(missing, dates, decimal).table("the frame", _columns.of_frame(Frame(data).data))
    return list(json.loads(_core.compare(Runner(threads, quiet), table, names(models), call, split)))
