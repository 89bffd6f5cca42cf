"""Filling and predicting over Dask frames. Install with ``pip install ogive[dask]``."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

try:
    import dask
    import dask.dataframe as dd
    import pandas as pd
except ImportError as missing:
    raise ImportError("ogive.dask needs Dask. Install it with: pip install 'ogive[dask]'") from missing

from . import _columns, _core
from ._columns import Column, Reading
from ._fill import Job, Roles
from ._frames import Frame
from ._model import Model, Path
from ._runner import Runner

__all__ = ["fill", "predict"]

_BLOCK, _PARTITION, _POSITION, _OWNED = "ogive block", "ogive partition", "ogive position", "ogive owned"
_KEYS_PER_PARTITION = 2000
_PARTS_PER_MERGE = 8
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
    only the ends of its gap beyond its span's margin. No rows are added, so there is no ``every`` or ``horizon``.
    """
    options = {"independent": independent, "max_gap": max_gap, "steps": steps, "range": range, "seed": seed}
    job = Job(model, options, Reading(missing, dates, decimal), Runner(threads, quiet))
    roles = job.roles(frame._meta, x, y, covariates, group)
    parts = frame.to_delayed()
    tagged = [dask.delayed(_tag)(part, number, roles, job.reading) for number, part in enumerate(parts)]
    meta = _tag(frame._meta, 0, roles, job.reading)
    plan = _Plan(tagged, roles, job, sample_rows)

    sample = pd.concat(dask.compute(*(dask.delayed(plan.sample)(part) for part in tagged)), ignore_index=True)
    outcome = job.run(sample, roles)
    if save is not None:
        outcome.model.core.save(save)
    fitted: Model = outcome.model
    job = dask.delayed(replace(job, model=fitted, runner=Runner(threads, quiet=True)), traverse=False)

    dealt = dd.from_delayed(plan.dealt(tagged), meta=plan.deal(meta), verify_meta=False)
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


def _tag(part: Any, number: int, roles: Roles, reading: Reading) -> Any:
    """The columns that have a role, with each y as numbers, and each row's place in the frame."""
    data = Frame(part, roles.all()).data
    wanted = _columns.loosely(roles.all())
    table = reading.table("the frame", _columns.of_frame(data, roles.y))
    ys = {table.names()[at]: table.column(at).astype(np.float64) for at in map(table.find, roles.y)}
    kept = data.to_native()[[name for name in data.columns if name.strip().lower() in wanted]]
    return kept.assign(**ys, **{_PARTITION: np.full(len(kept), number), _POSITION: np.arange(len(kept))})


class _Plan:
    """Which rows the model is fitted on, and which block fills each row."""

    def __init__(self, parts: list[Any], roles: Roles, job: Job, sample_rows: int) -> None:
        self.roles, self.reading = roles, job.reading
        self.by_series = roles.group is not None and job.options["independent"]
        self.maps: Any = None
        if len(roles.x) > 1 and roles.group is not None and not self.by_series:
            self.maps = self.in_order(dask.compute(*(dask.delayed(self.group_names)(part) for part in parts)))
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
        """Each row's moment, its map's rank, or a number from 0 to 1 that stands for its series."""
        if len(part) == 0 or (len(self.roles.x) > 1 and self.roles.group is None):
            return np.zeros(len(part))
        if self.by_series:
            return pd.util.hash_array(self.groups(part)) % 2**32 / 2**32
        if self.maps is not None:
            return self.maps.get_indexer(self.groups(part)).astype(np.float64)
        keys = self.table(part, self.roles.x).positions(self.roles.x[0])
        # A row with no position passes through the first block.
        return np.where(np.isnan(keys), -np.inf, keys)

    def table(self, part: Any, names: list[str]) -> _core.Table:
        return self.reading.table("the frame", _columns.of_frame(Frame(part).data, names))

    def groups(self, part: Any) -> Any:
        """The name of each row's series or map."""
        if self.roles.group is None:
            return np.full(len(part), "", dtype=object)
        table = self.table(part, [self.roles.group])
        return np.array([name.strip() for name in table.texts(table.find(self.roles.group))], dtype=object)

    def group_names(self, part: Any) -> set[str]:
        return set(self.groups(part))

    def in_order(self, found: Sequence[set[str]]) -> Any:
        """The maps as a single process orders them: by their names as numbers or times, or else as text."""
        names = sorted(set().union(*found))
        try:
            places = self.reading.table("the frame", [Column("map", "texts", names)]).positions("map")
        except ValueError:
            return pd.Index(names)
        return pd.Index(names)[np.argsort(places, kind="stable")]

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

    def dealt(self, parts: list[Any]) -> list[Any]:
        """The tasks that give every block its rows."""
        shared = dask.delayed(self, traverse=False)
        dealt = [shared.deal(part) for part in parts]
        if self.by_series or len(self.roles.x) > 1 or self.blocks == 1:
            return dealt
        outlines = [shared.outline(part) for part in parts]
        while len(outlines) > 1:
            starts = range(0, len(outlines), _PARTS_PER_MERGE)
            outlines = [shared.outline(*outlines[start : start + _PARTS_PER_MERGE]) for start in starts]
        return [*dealt, shared.gap_ends(*outlines)]

    def observed(self, part: Any) -> list[Any]:
        """For each y, which rows have a value."""
        ys = _columns.loosely(self.roles.y)
        return [part[name].notna().to_numpy() for name in part.columns if name.strip().lower() in ys]

    def outline(self, *parts: Any) -> Any:
        """In order, each series' outermost rows and values between one edge of a block's sight and the next."""
        rows = pd.concat(parts, ignore_index=True)
        keys = self.keys(rows)
        order = np.argsort(keys, kind="stable")[np.isneginf(keys).sum() :]
        rows, stretch = rows.iloc[order], np.searchsorted(np.sort(self.seen, axis=None), keys[order], side="right")
        runs = pd.Series(pd.factorize(self.groups(rows))[0] * (2 * self.blocks + 1) + stretch)
        kept = np.full(len(rows), False)
        for among in (~kept, *self.observed(rows)):
            kept[among] |= (~runs[among].duplicated() | ~runs[among].duplicated(keep="last")).to_numpy()
        return rows[kept]

    def gap_ends(self, outline: Any) -> Any:
        """For each block, the rows beyond its sight that end the gaps within it. `max_gap` needs both ends."""
        series, at = self.groups(outline), pd.Series(np.arange(len(outline)))
        dealt = self.deal(outline.assign(**{_POSITION: at.to_numpy()}))
        rows, blocks = dealt[_POSITION].to_numpy(), dealt[_BLOCK].to_numpy()
        wanted: set[tuple[int, int]] = set()
        for observed in self.observed(outline):
            values, blank = at.where(observed).groupby(series), ~observed[rows]
            for nearest, outermost in ((values.ffill(), "first"), (values.bfill(), "last")):
                ends = nearest.fillna(at.groupby(series).transform(outermost)).to_numpy(np.int64)
                wanted.update(zip(ends[rows[blank]], blocks[blank], strict=True))
        unseen = np.array(sorted(wanted - set(zip(rows, blocks, strict=True))), dtype=np.int64).reshape(-1, 2)
        return outline.iloc[unseen[:, 0]].assign(**{_BLOCK: unseen[:, 1], _OWNED: np.full(len(unseen), False)})


def _fill_blocks(part: Any, job: Job, roles: Roles, empty: Any) -> Any:
    filled = [job.run(block, roles).filled for _, block in part.groupby(_BLOCK)]
    return pd.concat([empty, *(block.loc[block[_OWNED], empty.columns].astype(empty.dtypes) for block in filled)])


def _join(part: Any, fills: Any) -> Any:
    given, fills = Frame(part), fills.sort_values(_POSITION).drop(columns=_POSITION)
    return given.native(given.with_numbers(given.data, {name: fills[name].to_numpy() for name in fills.columns}))
