"""Filling and predicting over Dask frames. Install with ``pip install ogive[dask]``."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

try:
    import dask
    import dask.dataframe as dd
    import pandas as pd
except ImportError as missing:
    raise ImportError("ogive.dask needs Dask. Install it with: pip install 'ogive[dask]'") from missing

from . import _columns
from ._columns import Reading
from ._fill import Job, Roles
from ._frames import Frame
from ._model import Model, Path
from ._runner import Runner

__all__ = ["fill", "predict"]

_BLOCK, _PARTITION, _POSITION, _OWNED = "ogive block", "ogive partition", "ogive position", "ogive owned"
_KEYS_PER_PARTITION = 2000
# A block or a sample with fewer moments than this would show too little of each series.
_LEAST_MOMENTS = 200
# How much of a block's length it sees beyond each of its ends.
_MARGIN = 0.25


def predict(model: Any, frame: Any, **options: Any) -> Any:
    """The Dask frame with the columns that ``model.predict_frame`` adds, given these options.

    ``model`` is a fitted `Regressor` or a `Posterior`. The result is exactly that of a single process.
    """
    meta = model.predict_frame(frame._meta, **options)
    shared = dask.delayed(model, traverse=False)
    parts = [dask.delayed(_predict_part)(shared, part, options) for part in frame.to_delayed()]
    return dd.from_delayed(parts, meta=meta, divisions=frame.divisions, verify_meta=False)


def _predict_part(model: Any, part: Any, options: dict[str, Any]) -> Any:
    return model.predict_frame(part, **options)


def fill(
    frame: Any,
    x: Any = None,
    y: Any = None,
    group: str | None = None,
    *,
    covariates: Any = None,
    independent: bool = False,
    max_gap: Any = None,
    model: Any = "auto",
    save: Path | None = None,
    steps: int | None = None,
    range: Any = None,
    missing: Any = None,
    dates: str | None = None,
    decimal: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    quiet: bool = False,
    sample_rows: int = 1_000_000,
) -> Any:
    """Like `ogive.fill`, for a Dask frame whose series may be split across partitions in any way.

    A model is fitted now, in this process, on about ``sample_rows`` rows. The filling is lazy, and keeps the frame's
    partitions, index and order.

    Related series, and maps, are cut into overlapping spans of time, so that each fill still sees every series.
    Independent series are dealt out whole. What is given up: the model learns from the sample alone, and a fill sees
    no further than its span's margin. No rows are added, so there is no ``every`` or ``horizon``.
    """
    options = {"independent": independent, "max_gap": max_gap, "steps": steps, "range": range, "seed": seed}
    job = Job(model, options, Reading(missing, dates, decimal), Runner(threads, quiet))
    roles = job.roles(frame._meta, x, y, covariates, group)
    parts = frame.to_delayed()
    tagged = [dask.delayed(_tag)(part, number, roles) for number, part in enumerate(parts)]
    meta = _tag(frame._meta, 0, roles)
    plan = _Plan(tagged, roles, job, sample_rows)

    sample = pd.concat(dask.compute(*(dask.delayed(plan.sample)(part) for part in tagged)), ignore_index=True)
    outcome = job.run(sample, roles)
    if save is not None:
        outcome.model.core.save(save)
    fitted: Model = outcome.model
    job = dask.delayed(replace(job, model=fitted, runner=Runner(threads, quiet=True)), traverse=False)

    dealt = dd.from_delayed([dask.delayed(plan.deal)(part) for part in tagged], meta=plan.deal(meta), verify_meta=False)
    blocks = dealt.shuffle(_BLOCK, npartitions=2 * plan.blocks, shuffle_method="tasks", ignore_index=True)
    outputs = [name for name in meta.columns if name.strip() in outcome.report]
    columns = [_PARTITION, _POSITION, *outputs, *outcome.filled.columns[len(meta.columns) :]]
    empty = outcome.filled[columns].iloc[:0].astype(dict.fromkeys(outputs, "float64"))
    fills = [dask.delayed(_fill_blocks)(part, job, roles, empty) for part in blocks.to_delayed()]
    returned = dd.from_delayed(fills, meta=empty, verify_meta=False).set_index(
        _PARTITION, divisions=np.arange(len(parts) + 1).tolist(), shuffle_method="tasks"
    )
    joined = [dask.delayed(_join)(*pair) for pair in zip(parts, returned.to_delayed(), strict=True)]
    return dd.from_delayed(
        joined, meta=_join(frame._meta, empty.set_index(_PARTITION)), divisions=frame.divisions, verify_meta=False
    )


def _tag(part: Any, number: int, roles: Roles) -> Any:
    """The columns that have a role, with each row's place in the frame."""
    data = Frame(part, roles.all()).data
    wanted = {name.strip().lower() for name in roles.all()}
    kept = data.to_native()[[name for name in data.columns if name.strip().lower() in wanted]]
    return kept.assign(**{_PARTITION: np.full(len(kept), number), _POSITION: np.arange(len(kept))})


class _Plan:
    """Which rows the model is fitted on, and which block fills each row."""

    def __init__(self, parts: list[Any], roles: Roles, job: Job, sample_rows: int) -> None:
        self.roles, self.reading = roles, job.reading
        self.by_series = roles.group is not None and job.options["independent"]
        surveys = dask.compute(*(dask.delayed(self.survey)(part) for part in parts))
        moments = np.unique(np.concatenate([keys for _, keys in surveys]))
        self.share = min(1.0, sample_rows / max(1, sum(rows for rows, _ in surveys)))
        if (
            roles.group is not None
            and not self.by_series
            and self.share < 1
            and self.share * len(moments) < _LEAST_MOMENTS
        ):
            self.by_series = True
            job.runner.fresh().warn(
                "Too many groups to sample them all, so each borrows only from the sampled ones in its block."
            )
        self.blocks = len(parts) if self.by_series else int(np.clip(len(moments) // _LEAST_MOMENTS, 1, len(parts)))
        # The moments at some shares of the whole. The outermost reach past any that the survey skipped.
        ends = np.concatenate([[-np.inf], moments[1:], [np.inf]])

        def at(shares: Any) -> Any:
            return ends[np.rint(np.clip(shares, 0, 1) * (len(ends) - 1)).astype(int)]

        starts = np.arange(self.blocks)
        self.owned = at(np.arange(self.blocks + 1) / self.blocks)
        self.seen = at((starts - _MARGIN) / self.blocks), at((starts + 1 + _MARGIN) / self.blocks)
        self.sampled = at(np.array([1 - self.share, 1 + self.share]) / 2)

    def keys(self, part: Any) -> Any:
        """Each row's moment, or a number from 0 to 1 that stands for its series."""
        if len(part) == 0 or (len(self.roles.x) > 1 and self.roles.group is None):
            return np.zeros(len(part))
        name = self.roles.group if self.by_series or len(self.roles.x) > 1 else self.roles.x[0]
        assert name is not None
        table = self.reading.table("the frame", _columns.of_frame(Frame(part).data, [name]))
        if self.by_series:
            return pd.util.hash_array(np.array(table.texts(table.find(name)), dtype=object)) % 2**32 / 2**32
        keys = table.positions(name)
        # A row with no position passes through the first block.
        return np.where(np.isnan(keys), -np.inf, keys)

    def survey(self, part: Any) -> tuple[int, Any]:
        keys = np.unique(self.keys(part))
        return len(part), keys[:: len(keys) // _KEYS_PER_PARTITION + 1]

    def sample(self, part: Any) -> Any:
        keys = self.keys(part)
        return part[keys < self.share if self.by_series else (self.sampled[0] <= keys) & (keys < self.sampled[1])]

    def deal(self, part: Any) -> Any:
        """Each row once for every block that sees it. One of those owns it."""
        keys = self.keys(part)
        if self.by_series:
            return part.assign(**{_BLOCK: (keys * self.blocks).astype(np.int64), _OWNED: np.full(len(part), True)})
        owner = np.searchsorted(self.owned, keys, side="right") - 1
        copies = []
        for block in (owner - 1, owner, owner + 1):
            known = np.clip(block, 0, self.blocks - 1)
            seen = (block == known) & (self.seen[0][known] <= keys) & (keys < self.seen[1][known])
            copies.append(part.assign(**{_BLOCK: block, _OWNED: block == owner})[seen])
        return pd.concat(copies, ignore_index=True)


def _fill_blocks(part: Any, job: Job, roles: Roles, empty: Any) -> Any:
    filled = [job.run(block, roles).filled for _, block in part.groupby(_BLOCK)]
    return pd.concat([empty, *(block.loc[block[_OWNED], empty.columns].astype(empty.dtypes) for block in filled)])


def _join(part: Any, fills: Any) -> Any:
    given, fills = Frame(part), fills.sort_values(_POSITION).drop(columns=_POSITION)
    return given.native(given.with_numbers(given.data, {name: fills[name].to_numpy() for name in fills.columns}))
