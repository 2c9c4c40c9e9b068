"""A real service on loopback: `service.py RUN`, for each run that `--help` names."""

import argparse
import io
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

import httpx
import numpy as np
from common import resident_mb, synthetic_swc

# isort: split
import venmorph
from helpers import zipped
from servers import Postgres, Process, Server
from venmorph.core.parallel import in_processes
from venmorph.io.markdown import table

CELLS = [synthetic_swc(1000, seed) for seed in range(20)]
# The two sides of a ratio take turns, since a machine's speed drifts.
ROUNDS = 3


def archive(n_files: int, cells: list[bytes] = CELLS) -> tuple[str, bytes]:
    return "cells.zip", zipped((f"{i}.swc", cells[i % len(cells)]) for i in range(n_files))


def job_seconds(server: Server, upload: tuple[str, bytes], **options: object) -> float:
    start = time.perf_counter()
    job = server.submit(upload, **options)
    while server.http.get(job).json()["status"] != "done":
        time.sleep(0.25)
    return time.perf_counter() - start


def classify(number: int) -> str:
    return venmorph.classify(venmorph.Upload("cell.swc", CELLS[number % len(CELLS)])).label


def jobs(server: Server, n_files: int) -> str:
    """Time a job against the library, which runs in a process for each core.

    The start of neither is counted.
    """
    job_seconds(server, archive(40))
    rounds = []
    for _ in range(ROUNDS):
        finished = [time.perf_counter() for _ in in_processes(classify, range(n_files + 20))]
        rounds.append((finished[-1] - finished[19], job_seconds(server, archive(n_files))))
    library, job = np.mean(rounds, axis=0)
    rates = [f"{n_files / seconds:.1f}" for seconds in (library, job)]
    return table(
        ["Files", "Library (cells/s)", "Job (cells/s)", "Ratio"],
        [[n_files, *rates, f"{library / job:.0%}"]],
    )


def workers(_server: Server, n_files: int) -> str:
    """Time one worker against two, on PostgreSQL and with one process in each."""
    with Postgres() as database, tempfile.TemporaryDirectory() as unused, ExitStack() as started:
        shared = {"database_url": database.url, "threads": 1, "takeover_seconds": 15}
        server = started.enter_context(Server(unused, run_worker=False, **shared))

        def once_warm() -> float:
            job_seconds(server, archive(200))
            return job_seconds(server, archive(n_files))

        started.enter_context(Process("worker", unused, **shared))
        rounds = []
        for _ in range(ROUNDS):
            alone = once_warm()
            with Process("worker", unused, **shared):
                rounds.append((alone, once_warm()))
    seconds = np.mean(rounds, axis=0)
    rates = [f"{n_files / taken:.1f}" for taken in seconds]
    return table(
        ["Files", "One worker (cells/s)", "Two workers", "Ratio"],
        [[n_files, *rates, f"{seconds[0] / seconds[1]:.2f}×"]],
    )


def split(server: Server, n_files: int) -> str:
    """Time one file of many cells, from its upload to its last result and its last thumbnail."""
    job_seconds(server, archive(40))
    sizes = (n_files // 10, n_files)
    seconds = []
    for n_cells in sizes:
        parts = [np.loadtxt(io.BytesIO(CELLS[i % len(CELLS)])) for i in range(n_cells)]
        for i, rows in enumerate(parts):
            rows += [5000 * i, 0, 100 * i, 0, 0, 0, 0]
            rows[rows[:, 6] > 0, 6] += 5000 * i
        np.savetxt(file := io.BytesIO(), np.vstack(parts), "%.10g")
        start = time.perf_counter()
        job_seconds(server, ("all.swc", file.getvalue()), split=True)
        (job,) = server.http.get("/jobs?limit=1").json()
        assert job["done"] == n_cells
        for number in range(n_cells):
            server.http.get(f"/jobs/{job['id']}/cells/{number}/thumbnail.png").raise_for_status()
        seconds.append(time.perf_counter() - start)
    rows = ([n, f"{s:.1f}", f"{s / seconds[0]:.1f}×"] for n, s in zip(sizes, seconds, strict=True))
    return table(["Cells in the file", "Seconds", "Ratio"], rows)


def memory(server: Server, n_files: int) -> str:
    rows = []
    for n in (n_files // 10, n_files):
        upload = archive(n)
        with resident_mb(server.process.pid) as samples:
            job_seconds(server, upload)
        rows.append([f"{n:,}", f"{median(samples):.0f}", f"{max(samples):.0f}"])
    return table(["Files in the job", "Median resident (MB)", "Peak resident (MB)"], rows)


def load(server: Server, n_files: int) -> str:
    """Have 100 clients classify for 6 s beside a running job, and then leave."""

    def classify_once(client: httpx.Client, patience: float = 60) -> httpx.Response:
        return client.post(f"{server.url}/classify", files={"file": CELLS[0]}, timeout=patience)

    idle = median(classify_once(server.http).elapsed.total_seconds() for _ in range(9))
    job = server.submit(archive(n_files))
    statuses = Counter[object]()
    time.sleep(5)
    with httpx.Client(limits=httpx.Limits(max_connections=None)) as http:
        deadline = time.monotonic() + 6

        def client(_: int) -> None:
            while (patience := deadline - time.monotonic()) > 0:
                try:
                    answer = classify_once(http, patience)
                except httpx.TimeoutException:
                    statuses["left"] += 1
                    return
                statuses[answer.status_code] += 1
                wait = float(answer.headers.get("retry-after", 0))
                time.sleep(max(min(wait, deadline - time.monotonic()), 0))

        with resident_mb(server.process.pid) as samples, ThreadPoolExecutor(100) as pool:
            list(pool.map(client, range(100)))
    after = classify_once(server.http).raise_for_status().elapsed.total_seconds()
    assert server.http.get(job).json()["status"] == "running"
    answers = ", ".join(f"{n} × {status}" for status, n in statuses.items())
    return table(
        ["Answers", "Peak resident (MB)", "Idle (s)", "Next request (s)", "Ratio"],
        [[answers, f"{max(samples):.0f}", f"{idle:.3f}", f"{after:.3f}", f"{after / idle:.1f}×"]],
    )


def downloads(server: Server, n_files: int) -> str:
    """Time a finished job's tables and report, and /classify while two reports are being made."""

    def get(name: str) -> float:
        answer = httpx.get(f"{server.url}{job}/{name}", timeout=600)
        return answer.raise_for_status().elapsed.total_seconds()

    def classify_once() -> float:
        answer = server.http.post("/classify", files={"file": CELLS[0]})
        return answer.raise_for_status().elapsed.total_seconds()

    scoring = job_seconds(server, archive(n_files))
    job = f"/jobs/{server.http.get('/jobs?limit=1').json()[0]['id']}"
    results, measures, report = (
        median(get(name) for _ in range(ROUNDS))
        for name in ("results?format=csv", "measures.csv", "report.html")
    )
    idle = median(classify_once() for _ in range(9))
    beside = []
    with ThreadPoolExecutor(2) as pool:
        reports = [pool.submit(get, "report.html") for _ in range(2)]
        while not any(one.done() for one in reports):
            beside.append(classify_once())
    pairs = {
        "measures.csv against the results": (measures, results),
        "The report against the job": (report, scoring),
        "/classify beside two reports against idle": (median(beside), idle),
    }
    rows = ([name, f"{a:.3f}", f"{b:.3f}", f"{a / b:.2f}×"] for name, (a, b) in pairs.items())
    return table(["", "Seconds", "Against", "Ratio"], rows)


if __name__ == "__main__":
    runs = {run.__name__: run for run in (jobs, workers, split, memory, load, downloads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--files", type=int, default=1000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(folder, takeover_seconds=15) as running:
        print(runs[args.run](running, args.files))
