"""Running commands, and printing tables."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PEERS = ROOT / "benchmarks/peers"
OGIVE = Path(os.environ.get("OGIVE", ROOT / "target/release/ogive"))


class Run(NamedTuple):
    output: str
    report: str
    seconds: float
    cpu_seconds: float
    megabytes: float


def run(*command: object) -> Run:
    """GNU time starts the command, because a child of this process would inherit its peak memory."""
    with tempfile.NamedTemporaryFile("r") as usage:
        timed = ["/usr/bin/time", "--format", "%U %S %M", "--output", usage.name, *map(str, command)]
        began = time.perf_counter()
        done = subprocess.run(timed, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
        seconds = time.perf_counter() - began
        if done.returncode:
            raise SystemExit(f"this failed: {' '.join(map(str, command))}\n{done.stderr}")
        user, system, kilobytes = map(float, usage.read().split())
    return Run(done.stdout, done.stderr, seconds, user + system, kilobytes / 1024)


def ogive(*arguments: object) -> Run:
    return run(OGIVE, *arguments, "--quiet")


def facts(*arguments: object) -> Any:
    """What an ogive command prints with --json."""
    return json.loads(ogive(*arguments, "--json").output)


def row(*cells: object) -> str:
    return "| " + " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |"


def heading(names: Sequence[str]) -> str:
    return row(*names) + "\n" + "|---" * len(names) + "|"
