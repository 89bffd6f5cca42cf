"""Model files."""

from __future__ import annotations

from typing import Any

from ._model import Model, Path


def load(path: Path) -> Any:
    """Read a model that Python or the command line saved, or a pretrained one by its name.

    Returns a `Regressor` for one made by ``fit``, a `GapFiller` for ``fill``, and a `NeuralProcess` for ``train``.
    A damaged file, or one from a later release, raises ValueError.
    """
    import ogive

    model = Model.load(path)
    kind = {"fit": "Regressor", "fill": "GapFiller", "train": "NeuralProcess"}[model.core.made_by()]
    return getattr(ogive, kind)._holding(model)
