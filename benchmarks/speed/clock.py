"""Runs some pickled work, and prints the seconds since it called `start`."""

import pickle
import sys
import time
import warnings
from pathlib import Path

began: list[float] = []


def start() -> None:
    if "ogive" in sys.modules:
        # The package puts these imports off until it meets a frame.
        import narwhals._pandas_like.namespace  # noqa: F401
        import ogive._frames  # noqa: F401
    began.append(time.perf_counter())


if __name__ == "__main__":
    # The work's own import of this module is another copy than the running one.
    from . import clock

    warnings.simplefilter("ignore")
    pickle.loads(Path(sys.argv[1]).read_bytes())()
    print(f"\n{time.perf_counter() - clock.began[-1]}")
