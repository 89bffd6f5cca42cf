"""Filling an xarray ``DataArray``."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _columns
from ._fill import Job, Outcome, Roles


def _default_x(array: Any) -> list[str]:
    """Two numeric dimensions beside any time make maps. Otherwise there is a series along time, or the first one."""
    times = [dim for dim in array.dims if array[dim].dtype.kind in "Mm"]
    others = [dim for dim in array.dims if dim not in times]
    if len(others) == 2 and all(dim in array.coords and array[dim].dtype.kind in "fiu" for dim in others):
        return others
    return (times or others)[:1]


def fill_grid(job: Job, array: Any, x: list[str]) -> Outcome:
    """``x`` names dimensions or coordinates. Each combination of the other dimensions is a group."""
    name, x = str(array.name or "value"), x or _default_x(array)
    places = [array[label] for label in x]
    rest = [dim for dim in array.dims if all(dim not in place.dims for place in places)]

    def flat(variable: Any) -> Any:
        return variable.set_dims(dict(array.sizes)).transpose(*array.dims).values.ravel()

    columns = [_columns.of_vector(label, flat(place.variable)) for label, place in zip(x, places, strict=True)]
    columns.append(_columns.of_vector(name, array.values.ravel()))
    group = ", ".join(map(str, rest)) or None
    if group is not None:
        shape = [array.sizes[dim] for dim in rest]
        numbers = type(array.variable)(rest, np.arange(np.prod(shape)).reshape(shape))
        is_labelled = len(rest) == 1 and array.get_index(rest[0]).is_unique
        columns.append(_columns.of_vector(group, flat(array[rest[0]].variable if is_labelled else numbers)))
    filling = job.on_columns("the array", columns, Roles(x, [name], [], group))
    filled, values = filling.after, filling.values(len(x)).reshape(array.shape)
    added = list(enumerate(filled.names()))[len(columns) :]
    out = array.copy(data=values.astype(array.dtype) if array.dtype.kind == "f" else values)
    coordinates = {label: (array.dims, filled.column(at).reshape(array.shape)) for at, label in added}
    return Outcome(out.assign_coords(coordinates), filling.model, filling.report)
