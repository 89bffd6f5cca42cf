"""Time and peak memory of `predict` on 100,000 and 1,000,000 rows, and how soon Ctrl-C stops it.

python benchmarks/streaming.py DATA_FOLDER
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

OGIVE = os.environ.get("OGIVE", Path(__file__).parents[1] / "target/release/ogive")


def start(*arguments: object) -> subprocess.Popen[bytes]:
    return subprocess.Popen([OGIVE, "--quiet", *map(str, arguments)], stdout=subprocess.DEVNULL)


def measure(*arguments: object) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of processor, and megabytes."""
    began = time.perf_counter()
    _, status, usage = os.wait4(start(*arguments).pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(table: Path, work: Path) -> None:
    header, *lines = table.read_text().splitlines(keepends=True)
    model, rows = work / "m.ogive", work / "rows.csv"
    measure("fit", table, "--y", header.strip().split(",")[-1], "-o", model)
    found = []
    for count in (100_000, 1_000_000):
        with rows.open("w") as file:
            file.write(header)
            file.writelines(islice(cycle(lines), count))
        found.append(measure("predict", model, rows, "-o", work / "out.csv"))
        print("{:,} rows: {:.2f} s, {:.2f} s of processor, {:.0f} MB".format(count, *found[-1]))
    print("ratios: {:.1f}, {:.1f} and {:.2f}".format(*(large / small for small, large in zip(*found, strict=True))))

    for call in (["predict", model, rows], ["fit", rows, "--y", header.strip().split(",")[-1]]):
        running = start(*call, "-o", work / "stopped.csv")
        time.sleep(0.5)
        pressed = time.perf_counter()
        running.send_signal(signal.SIGINT)
        print(f"Ctrl-C ends {call[0]} with code {running.wait()} in {time.perf_counter() - pressed:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]) / "uci/concrete.csv", Path(folder))
