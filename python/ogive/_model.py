"""A trained model, as every front-end class holds one."""

from __future__ import annotations

import json
import numbers
from os import PathLike
from typing import Any

import numpy as np

from . import _core
from ._runner import Runner

Path = str | PathLike[str]


class Model:
    """The extension's model and the facts about it. It pickles as the bytes of its file."""

    def __init__(self, core: _core.Model) -> None:
        self.core = core
        self.info: dict[str, Any] = json.loads(core.info())

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (self.core.to_bytes(),)

    @staticmethod
    def load(path: Path) -> Model:
        return Model(_core.Model.load(Runner(), path))

    @staticmethod
    def of(given: Any) -> Model:
        """The model in an estimator or a file, or a pretrained one."""
        return given._fitted() if hasattr(given, "_fitted") else Model.load(given)


def _from_bytes(data: bytes) -> Model:
    return Model(_core.Model(Runner(), data))


def whole(name: str, value: Any) -> int | None:
    """A count, or None. The extension's own complaint about anything else would not name the argument."""
    if value is not None and not (isinstance(value, numbers.Integral) and 0 <= int(value) < 2**64):
        raise ValueError(f"{name} must be a whole number, zero or more, not {value!r}")
    return None if value is None else int(value)


def seed_of(random_state: Any) -> int:
    """A seed, from an integer, a NumPy generator, or None for NumPy's global one."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(2**31))
    return whole("the seed", random_state) or 0
