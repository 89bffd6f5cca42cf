"""Where a running job's progress and notes go."""

from __future__ import annotations

import os
import sys
import time
import warnings
from typing import TextIO

_BAR_WIDTH = 30


class OgiveWarning(UserWarning):
    """Something that Ogive decided or found in the data, and that you should know."""


def _screen() -> TextIO | None:
    """A notebook's output, or standard error if that is a terminal."""
    if "ipykernel" in sys.modules:
        return sys.stdout
    return sys.stderr if sys.stderr is not None and sys.stderr.isatty() else None


class Runner:
    """The threads and the device of a job, and the methods that the extension calls while it runs."""

    def __init__(self, threads: int | None = None, quiet: bool = False, device: str = "cpu") -> None:
        if threads is not None and not 1 <= threads <= 1024:
            raise ValueError(f"threads must be from 1 to 1024, or None for every core, not {threads!r}")
        self.threads = threads or 0
        self.device = device
        self._quiet = quiet
        self._stage = ""
        self._began = 0.0
        self._shown = 0

    def fresh(self) -> Runner:
        """One with the same settings, for a job that may run beside others."""
        return Runner(self.threads or None, self._quiet, self.device)

    def show(self, stage: str, share: float) -> None:
        if stage != self._stage:
            self._stage, self._began = stage, time.monotonic()
        share = min(share, 1.0)
        bar = ("=" * round(share * _BAR_WIDTH)).ljust(_BAR_WIDTH)
        self._write(f"{stage} [{bar}] {share:.0%}, {time.monotonic() - self._began:.0f} s so far")

    def clear(self) -> None:
        if self._shown:
            self._write("")

    def warn(self, message: str) -> None:
        if self._quiet:
            return
        self.clear()
        # The warning should point to the caller's line, however deep in this package the job began.
        frame, depth = sys._getframe(), 1
        while frame.f_back is not None and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
            frame, depth = frame.f_back, depth + 1
        warnings.warn(message, OgiveWarning, stacklevel=depth)

    def _write(self, line: str) -> None:
        screen = None if self._quiet else _screen()
        if screen is not None:
            screen.write(f"\r{line.ljust(self._shown)}\r")
            screen.flush()
            self._shown = len(line)
