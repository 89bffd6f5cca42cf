"""One job, done by the command, by the Python package and by each peer, in processes of their own."""

import pickle
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..running import heading, ogive, row, run

# A peer whose error is within this share of ours is as good.
MARGIN = 0.02

Work = Callable[[], object]
# Seconds and megabytes.
Cost = tuple[float, float]


@dataclass
class Job:
    """All sides write the same file, and `error` reads it. A Python side calls `clock.start` after its imports."""

    name: str
    commands: list[str]
    python: Work | None = None
    peers: dict[str, Work] = field(default_factory=dict)
    error: Callable[[], float] | None = None


class Result(NamedTuple):
    seconds: float
    megabytes: float
    error: float


def figure(value: float) -> str:
    """Two significant digits, or all the whole ones."""
    return f"{value:,.0f}" if value >= 10 else f"{value:#.2g}".rstrip(".")


def least(cost: Callable[[], Cost]) -> Cost:
    """A short job is repeated, and its least time counts."""
    first = cost()
    return min(first, cost(), cost()) if first[0] < 0.3 else first


def by_commands(commands: list[str]) -> Cost:
    runs = [ogive(*command.split()) for command in commands]
    return sum(done.seconds for done in runs), max(done.megabytes for done in runs)


def by_python(work: Work) -> Cost:
    Path("work.pickle").write_bytes(pickle.dumps(work))
    done = run(sys.executable, "-m", "benchmarks.speed.clock", "work.pickle")
    return float(done.output.split()[-1]), done.megabytes


def line(job: Job) -> str:
    def scored(cost: Callable[[], Cost]) -> Result:
        return Result(*least(cost), job.error() if job.error else 0.0)

    def cell(result: Result) -> str:
        return f"{figure(result.seconds)} s, {result.megabytes:,.0f} MB"

    def error(result: Result) -> str:
        return f"{result.error:,.0f}" if result.error >= 1000 else f"{result.error:#.3g}".rstrip(".")

    ours = scored(partial(by_commands, job.commands))
    python = cell(scored(partial(by_python, job.python))) if job.python else ""
    peers = {name: scored(partial(by_python, work)) for name, work in job.peers.items()}
    as_good = [peer.seconds for peer in peers.values() if peer.error <= (1 + MARGIN) * ours.error]
    ratio = ""
    if as_good:
        ratio = f"**{figure(min(as_good) / ours.seconds)}**"
    elif peers:
        ratio = f"({figure(min(peers.values(), key=lambda peer: peer.error).seconds / ours.seconds)})"
    others = [f"{name}: {cell(peer)}" + (f", {error(peer)}" if job.error else "") for name, peer in peers.items()]
    return row(job.name, cell(ours), python, error(ours) if job.error else "", "<br>".join(others), ratio)


def table_of(jobs: Callable[[Path], Iterable[Job]]) -> Callable[[Path, str], None]:
    def report(data: Path, only: str) -> None:
        print(heading(["Job", "Command", "Python", "Error", "Peers, with their errors", "Ratio"]))
        for job in jobs(data):
            if re.search(only, job.name):
                print(line(job), flush=True)

    return report
