"""A real service on loopback: `service.py jobs`, `service.py memory` or `service.py load`."""

import argparse
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

import httpx
from common import resident_mb, synthetic_swc

# isort: split
import venmorph
from helpers import zipped
from servers import Server
from venmorph.core.parallel import in_processes
from venmorph.io.markdown import table

CELLS = [synthetic_swc(1000, seed) for seed in range(20)]


def archive(n_files: int, cells: list[bytes] = CELLS) -> tuple[str, bytes]:
    return "cells.zip", zipped((f"{i}.swc", cells[i % len(cells)]) for i in range(n_files))


def job_seconds(server: Server, upload: tuple[str, bytes]) -> float:
    start = time.perf_counter()
    job = server.submit(upload)
    while server.http.get(job).json()["status"] != "done":
        time.sleep(0.5)
    return time.perf_counter() - start


def classify(number: int) -> str:
    return venmorph.classify(venmorph.Upload("cell.swc", CELLS[number % len(CELLS)])).label


def jobs(server: Server, n_files: int) -> str:
    """The library runs in a process for each core, and its start is not counted."""
    finished = [time.perf_counter() for _ in in_processes(classify, range(n_files + 20))]
    library = finished[-1] - finished[19]
    job = job_seconds(server, archive(n_files))
    rates = [f"{n_files / seconds:.1f}" for seconds in (library, job)]
    return table(
        ["Files", "Library (cells/s)", "Job (cells/s)", "Ratio"],
        [[n_files, *rates, f"{library / job:.0%}"]],
    )


def memory(server: Server, n_files: int) -> str:
    """Nine cells in ten lack a soma and so skip the models, or this would take an hour."""
    cells = [c.replace(b"\n1 1 ", b"\n1 3 ") if i % 10 else c for i, c in enumerate(CELLS)]
    rows = []
    for n in (n_files, 10 * n_files):
        upload = archive(n, cells)
        with resident_mb(server.process.pid) as samples:
            job_seconds(server, upload)
        rows.append([f"{n:,}", f"{median(samples):.0f}", f"{max(samples):.0f}"])
    return table(["Files in the job", "Median resident (MB)", "Peak resident (MB)"], rows)


def load(server: Server, n_files: int) -> str:
    """For a minute, beside a running job: 32 clients classify, and one asks for /health."""
    server.submit(archive(n_files))
    deadline = time.monotonic() + 60

    def client(path: str) -> list[tuple[str, int, float]]:
        answers = []
        with httpx.Client(base_url=server.url, timeout=60) as http:
            ask = http.get if path == "/health" else partial(http.post, files={"file": CELLS[0]})
            while time.monotonic() < deadline:
                response = ask(path)
                answers.append((path, response.status_code, response.elapsed.total_seconds()))
                time.sleep(0.1)
        return answers

    with resident_mb(server.process.pid) as samples, ThreadPoolExecutor(33) as pool:
        answers = [
            a for of_client in pool.map(client, ["/health", *["/classify"] * 32]) for a in of_client
        ]
    rows = []
    for path in ("/classify", "/health"):
        _, statuses, seconds = zip(*(a for a in answers if a[0] == path), strict=True)
        rows.append(
            [path, dict(Counter(statuses)), f"{median(seconds):.3f}", f"{max(seconds):.3f}"]
        )
    quarter = len(samples) // 4
    peaks = ", ".join(f"{max(samples[i * quarter : (i + 1) * quarter]):.0f}" for i in range(4))
    summary = table(["Request", "Statuses", "Median (s)", "Slowest (s)"], rows)
    return f"{summary}\nPeak resident memory in each quarter of the minute: {peaks} MB."


if __name__ == "__main__":
    runs = {"jobs": jobs, "memory": memory, "load": load}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--files", type=int, default=1000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(folder, takeover_seconds=15) as running:
        print(runs[args.run](running, args.files))
