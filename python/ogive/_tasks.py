"""Made-up functions: from a named prior, or from a user's simulator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._model import seed_of, whole
from ._runner import Runner

if TYPE_CHECKING:
    from ._predictive import Floats


def simulate(prior: str, *, tasks: int = 1, points: int = 128, seed: int = 0) -> dict[str, Any]:
    """Draw functions from a named prior, as the arrays ``task``, ``x`` and ``y``. Any frame can be made of them."""
    table = _core.simulate(Runner(), prior, whole("tasks", tasks) or 0, whole("points", points) or 0, seed_of(seed))
    return {"task": table.column(0).astype(np.int64), "x": table.column(1), "y": table.column(2)}


def as_matrices(tasks: Iterable[Any], seed: int) -> Iterator[list[Floats]]:
    """Each task as the context's x and y, then the targets'. A whole function is split at random."""
    random = np.random.default_rng(seed)
    for task in tasks:
        arrays = [np.array(part, dtype=np.float64) for part in task]
        arrays = [array[:, None] if array.ndim == 1 else array for array in arrays]
        rows = [len(array) if array.ndim == 2 else -1 for array in arrays]
        if len(rows) not in (2, 4) or rows[::2] != rows[1::2] or min(rows) < 0 or rows[-1] == 0:
            raise ValueError(
                "a task is (x, y) or (x_context, y_context, x_target, y_target), with a row of x for each row of y, "
                f"and this one has the shapes {[np.shape(part) for part in task]}"
            )
        if len(arrays) == 2:
            parts = np.split(random.permutation(rows[0]), [random.integers(rows[0] // 2 + 1)])
            arrays = [array[part] for part in parts for array in arrays]
        yield arrays
