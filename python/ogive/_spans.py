"""Distances along x, as ``every`` and ``max_gap`` give them."""

from __future__ import annotations

import datetime
import re
from typing import Any

import numpy as np

_UNITS = {
    "w wk wks week weeks": 604_800,
    "d day days": 86_400,
    "h hr hrs hour hours": 3600,
    "m min mins minute minutes": 60,
    "s sec secs second seconds": 1,
    "ms": 1e-3,
    "us": 1e-6,
    "ns": 1e-9,
}
_SECONDS = {unit: seconds for units, seconds in _UNITS.items() for unit in units.split()}
_TERM = re.compile(r"\s*(\d+\.?\d*)\s*([a-z]+)\s*")


def spelled(span: Any, *, in_seconds: bool) -> str | None:
    """A span in the command line's words. Along durations, which the extension takes ``in_seconds``, it is a number."""
    if span is None:
        return None
    is_duration = isinstance(span, datetime.timedelta | np.timedelta64)
    text = f"{np.timedelta64(span, 'us').astype(np.int64)}us" if is_duration else str(span)
    if not in_seconds or not text[-1:].isalpha():
        return text
    terms = _TERM.findall(text.lower())
    if _TERM.sub("", text.lower()) or text.endswith("M") or any(unit not in _SECONDS for _, unit in terms):
        raise ValueError(f"'{text}' does not suit an x of durations. Use a span such as 30s, 15min, 1h, 3d or 1w")
    return str(sum(float(count) * _SECONDS[unit] for count, unit in terms))
