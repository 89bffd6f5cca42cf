"""Filling gaps."""

from __future__ import annotations

import json
import logging
import os
import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import narwhals as nw
import numpy as np

from . import _columns, _core
from ._columns import Column, Reading, names
from ._frames import Frame, index_names
from ._model import Model, Path, seed_of, whole
from ._runner import Runner
from ._spans import spelled

if TYPE_CHECKING:
    from ._predictive import Floats


def fill(
    data: Any,
    x: Any = None,
    y: Any = None,
    group: Any = None,
    *,
    covariates: Any = None,
    independent: bool = False,
    every: Any = None,
    horizon: int = 0,
    max_gap: Any = None,
    samples: int = 0,
    model: Any = "auto",
    save: Path | None = None,
    steps: int | None = None,
    range: Any = None,
    missing: Any = None,
    dates: str | None = None,
    decimal: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    quiet: bool = False,
) -> Any:
    """Fill the blanks in series, sensor networks and maps, with an interval for each fill.

    Parameters
    ----------
    data
        A pandas, polars or Arrow frame, a pandas series, or an xarray ``DataArray``. It is not changed.
    x
        The column or index level that says where each row lies, or two for a map. By default, the
        ``DatetimeIndex`` or the only column of times, or else a pandas frame's index.
    y
        The columns to fill. By default, every numeric column that has no other role.
    group
        The column that names each row's series or map.
    covariates
        Other columns that may help.
    independent
        The series are unrelated, so let none borrow from another.
    every
        Add the rows that a series with this step lacks, such as ``"1h"`` or a timedelta.
    horizon
        Add this many steps after each series' end.
    max_gap
        Leave longer gaps blank, such as ``"3d"``.
    samples
        Also give this many coherent ways to fill the gaps, each as a column.
    model
        ``"auto"``, ``"gp"``, ``"series"`` or ``"convcnp"``. Or, to fit nothing, a model's file, a pretrained one's
        name, a fitted `GapFiller` or a trained `NeuralProcess`. One that learnt from a frame reads the columns of the
        same names, unless ``x`` and ``y`` name others.
    save
        Write the model here.
    steps
        The ConvCNP's training steps.
    range
        The values that y can take, as for `Regressor`, or a dict of those by column.
    missing, dates, decimal, seed, threads, device, quiet
        As on the command line.

    Returns
    -------
    The kind of frame that came in, with the blanks in each y filled by the predictive mean. Each y gains
    ``<y>_filled``, ``<y>_std``, ``<y>_q05`` and ``<y>_q95``. A ``DataArray`` gains them as coordinates. The scores on
    hidden values go to the logger ``ogive``, and to ``attrs["ogive"]`` where there are ``attrs``.
    """
    call = {"independent": independent, "every": every, "horizon": horizon, "max_gap": max_gap, "samples": samples}
    job = Job(
        model,
        call | {"steps": steps, "range": range, "seed": seed},
        Reading(missing, dates, decimal),
        Runner(threads, quiet, device),
    )
    if "xarray" in sys.modules and isinstance(data, sys.modules["xarray"].DataArray):
        from ._grids import fill_grid

        if every is not None or horizon or not (y is None and group is None and covariates is None):
            raise ValueError("a DataArray takes x alone: its other dimensions are the groups. Add steps with reindex")
        outcome = fill_grid(job, data, names(x))
    else:
        is_series = "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].Series)
        frame = data.to_frame("value" if data.name is None else data.name) if is_series else data
        outcome = job.run(frame, job.roles(frame, x, y, covariates, group))
    if save is not None:
        outcome.model.core.save(save)
    logging.getLogger("ogive").info("Filled with %s: %s", outcome.model.info["model"], outcome.report)
    if hasattr(type(outcome.filled), "attrs"):
        outcome.filled.attrs = {**outcome.filled.attrs, "ogive": json.dumps(outcome.report)}
    return outcome.filled


class Roles(NamedTuple):
    x: list[str]
    y: list[str]
    covariates: list[str]
    group: str | None

    def all(self) -> list[str]:
        return [*self.x, *self.y, *self.covariates, *names(self.group)]


class Outcome(NamedTuple):
    filled: Any
    model: Model
    report: dict[str, Any]


class Filling(NamedTuple):
    """Some columns, and their table before and after a job."""

    columns: list[Column]
    before: _core.Table
    after: _core.Table
    model: Model
    report: dict[str, Any]

    def values(self, at: int) -> Floats:
        """A filled column as numbers."""
        if self.columns[at].kind not in ("texts", "flags"):
            return self.after.column(at)
        # Old cells keep their spelling, such as `true` or `1,5`, so no one rule reads both those and the fills.
        values, texts = self.before.column(at).astype(np.float64)[self.after.origins()], self.after.texts(at)
        for row in np.flatnonzero(~self.after.inherited(self.before, at)):
            values[row] = float(texts[row].replace(",", ".") or "nan")
        return values


@dataclass
class Job:
    """A model to fit or to use, and the options of `fill`."""

    model: Any
    options: dict[str, Any] = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)
    runner: Runner = field(default_factory=Runner)

    def __post_init__(self) -> None:
        is_text = isinstance(self.model, str)
        if isinstance(self.model, Model) or (is_text and self.model.strip().lower() in _core.FILL_METHODS):
            return
        try:
            self.model = Model.of(self.model)
        except ValueError:
            # A name that is nothing at all goes on to the extension, whose complaint lists the methods.
            if not is_text or os.path.exists(self.model):
                raise

    def roles(self, frame: Any, x: Any, y: Any, covariates: Any, group: Any) -> Roles:
        """The roles that were given. The others are a saved model's, or are found in the frame."""
        schema = Frame(frame).data.schema
        levels = index_names(frame) if hasattr(frame, "index") else []
        given = {"x": names(x), "y": names(y), "covariates": names(covariates), "group": names(group)}
        if isinstance(self.model, Model):
            present, replaceable = _columns.loosely([*schema, *levels]), _replaceable_roles(self.model)
            for role in given:
                saved = names(self.model.info[role])
                if not given[role] and (role not in replaceable or _columns.loosely(saved) <= present):
                    given[role] = saved
        if len(given["group"]) > 1:
            raise ValueError(f"group takes one column, not {given['group']}")
        taken = {name.strip().lower() for chosen in given.values() for name in chosen}
        free = {name: dtype for name, dtype in schema.items() if name.strip().lower() not in taken}
        if not given["x"]:
            dated = [name for at, name in enumerate(levels) if frame.index.get_level_values(at).dtype.kind == "M"]
            given["x"] = dated or [name for name, dtype in free.items() if dtype in (nw.Datetime, nw.Date)] or levels
            if len(given["x"]) != 1:
                raise ValueError("name the time or the coordinates with x=")
        ys = given["y"] or [name for name, dtype in free.items() if dtype.is_numeric()]
        if not ys:
            raise ValueError("there is no numeric column to fill. Name one with y=")
        return Roles(given["x"], ys, given["covariates"], next(iter(given["group"]), None))

    def on_columns(self, source: str, columns: list[Column], roles: Roles) -> Filling:
        table = self.reading.table(source, columns)
        in_seconds = any(columns[table.find(name)].kind == "seconds" for name in roles.x)
        option, is_saved = self.options.get, isinstance(self.model, Model)
        call = {
            "method": "auto" if is_saved else self.model,
            "saved": self.model.core if is_saved else None,
            "range": _columns.ranges(option("range")),
            "independent": bool(option("independent")),
            "every": spelled(option("every"), in_seconds=in_seconds),
            "max_gap": spelled(option("max_gap"), in_seconds=in_seconds),
            "horizon": whole("horizon", option("horizon")) or 0,
            "samples": whole("samples", option("samples")) or 0,
            "steps": whole("steps", option("steps")),
            "seed": seed_of(option("seed", 0)),
        }
        filled, model, report = _core.fill(self.runner.fresh(), table, roles, call)
        return Filling(columns, table, filled, Model(model), json.loads(report))

    def run(self, frame: Any, roles: Roles, *, summaries: bool = True) -> Outcome:
        grows = self.options.get("every") is not None or bool(self.options.get("horizon"))
        given = Frame(frame, roles.all(), grows=grows)
        filling = self.on_columns("the frame", _columns.of_frame(given.data, None if grows else roles.all()), roles)
        _, table, filled, model, report = filling
        has_grown = len(filled.origins()) > len(given.data)
        changed = [table.find(name) for name, counts in report.items() if counts["filled"] or counts["left_blank"]]
        data = given.grown(table, filled, table.find(roles.x[0]), changed) if has_grown else given.data
        labels = table.names()
        data = given.with_numbers(data, {labels[at]: filling.values(at) for at in changed})
        return Outcome(given.native(given.with_new_columns(data, table, filled) if summaries else data), model, report)


def _replaceable_roles(model: Model) -> set[str]:
    """The roles whose columns a frame need not have: the group, and those whose names no user chose."""
    x, y, group = (model.info[role] for role in ("x", "y", "group"))
    if model.core.made_by() == "train" and group == "task" and x in (["x"], _columns.numbered(len(x))):
        return {"x", "y", "group"}
    made_up = {"x": x == ["index"], "y": y == _columns.numbered(len(y)), "group": True}
    return {role for role, is_made_up in made_up.items() if is_made_up}
