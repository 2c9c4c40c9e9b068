"""Timing, peak memory, and test cells. The benchmarks borrow the tests' servers."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import psutil

from venmorph.core import edits
from venmorph.core.soma import Soma
from venmorph.io import format_swc
from venmorph.synthetic import grow

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))


def median_seconds(contenders: list[Callable[[], object]], rounds: int) -> list[float]:
    """Time each contender.

    They take turns, after one round to warm up, so that a busy moment hits all alike.
    """
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for work, taken in zip(contenders, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return [sorted(taken[1:])[rounds // 2] for taken in times]


@contextmanager
def resident_mb(pid: int) -> Iterator[list[float]]:
    """Yield a list that fills with samples of the resident memory of a process and its children."""
    samples: list[float] = []
    process = psutil.Process(pid)
    stop = threading.Event()

    def watch() -> None:
        while not stop.wait(0.05) and process.is_running():
            try:
                family = [process, *process.children(recursive=True)]
                samples.append(sum(member.memory_info().rss for member in family) / 1e6)
            except psutil.NoSuchProcess:
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        stop.set()
        watcher.join()


def run_command(*arguments: object, may_refuse: bool = False) -> tuple[float, float]:
    """Run a `venmorph` command, and return its seconds and its peak megabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "venmorph_app", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    with resident_mb(process.pid) as samples:
        if process.wait() > may_refuse:
            raise SystemExit(f"Failed: {command}")
    return time.perf_counter() - start, max(samples)


def synthetic_swc(n_nodes: int, seed: int = 33) -> bytes:
    """Grow a pyramidal cell of about this many nodes, in a form that NeuroM reads."""
    cell = replace(grow("pyramidal", seed), soma=Soma())
    return format_swc(edits.resample(cell, cell.segment_length.sum() / n_nodes)).encode()
