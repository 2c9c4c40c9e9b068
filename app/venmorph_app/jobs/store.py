"""Jobs as their users see them: submit, follow, read, cancel and delete."""

import json
import uuid
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import sqlalchemy as sa

from venmorph.io import ReadOptions, Upload, read_cells
from venmorph.io.archives import Entry, Listing, Loader, numbered
from venmorph.io.batch import Refusal, or_refusal
from venmorph.results import Classification
from venmorph_app.jobs.database import STORAGE_ERRORS
from venmorph_app.jobs.records import Brief, Job, now
from venmorph_app.jobs.schema import cells, jobs, results, uploads

# Short transactions let workers store results while a large upload is being accepted.
_CHUNK_FILES, _CHUNK_BYTES = 200, 8_000_000
_PAGE = 100


class NotFoundError(Exception):
    """No such job, cell or result. The message is for the user."""


@dataclass(frozen=True)
class JobStore:
    engine: sa.Engine

    def submit(
        self, title: str, listing: Listing, options: ReadOptions, split: bool, model_version: str
    ) -> str:
        """Store every file, then accept the job. If that fails, nothing of it is left."""
        job_id = uuid.uuid4().hex
        self._write(
            jobs.insert().values(
                id=job_id,
                title=title,
                created=now(),
                model_version=model_version,
                options=options.model_dump(),
                skipped=listing.skipped[:100],
            )
        )
        try:
            self._store_files(job_id, listing.entries, split, model_version)
            self._write(jobs.update().where(jobs.c.id == job_id).values(accepted=True))
        except BaseException:
            with suppress(*STORAGE_ERRORS):
                self._write(jobs.delete().where(jobs.c.id == job_id))
            raise
        return job_id

    def _store_files(self, job_id: str, entries: list[Entry], split: bool, version: str) -> None:
        rows: dict[sa.Table, list[dict[str, Any]]] = {uploads: [], cells: [], results: []}
        n_cells = n_bytes = 0
        of_all = {"job_id": job_id, "model_version": version, "upload": None, "brief": None}
        with Loader() as loader:
            for i, entry in enumerate(entries):
                upload = or_refusal(entry.name, partial(loader.load, entry))
                if isinstance(upload, Refusal):
                    about, result = stored_form(upload)
                    rows[results].append(result | {"job_id": job_id, "number": n_cells})
                    names = [entry.name]
                else:
                    data = zlib.compress(upload.data, 1)
                    n_bytes += len(data)
                    row = {"job_id": job_id, "number": i, "name": entry.name, "data": data}
                    rows[uploads].append(row)
                    about = {"upload": i, "state": "waiting"}
                    names = list(numbered(entry.name, _count_cells(upload) if split else 1))
                for k, name in enumerate(names, start=1):
                    place = {"number": n_cells, "cell_in_file": k if len(names) > 1 else None}
                    rows[cells].append(of_all | about | place | {"name": name})
                    n_cells += 1
                if len(rows[cells]) >= _CHUNK_FILES or n_bytes > _CHUNK_BYTES:
                    self._insert(rows)
                    n_bytes = 0
        self._insert(rows)

    def _insert(self, rows: dict[sa.Table, list[dict[str, Any]]]) -> None:
        with self.engine.begin() as connection:
            for table, pending in rows.items():
                if pending:
                    connection.execute(table.insert(), pending)
                    pending.clear()

    def job(self, job_id: str) -> Job:
        found = self._jobs(sa.select(jobs).where(jobs.c.id == job_id))
        if not found:
            raise NotFoundError("There is no such job.")
        return found[0]

    def newest_jobs(self, limit: int, offset: int) -> list[Job]:
        return self._jobs(
            sa.select(jobs).order_by(jobs.c.created.desc()).limit(limit).offset(offset)
        )

    def _jobs(self, query: sa.Select[Any]) -> list[Job]:
        rows = self._read(query.where(jobs.c.accepted))
        ids = [row.id for row in rows]
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        versions = defaultdict(set)
        group = (cells.c.job_id, cells.c.state, cells.c.model_version)
        tally = sa.select(*group, sa.func.count()).where(cells.c.job_id.in_(ids)).group_by(*group)
        for job_id, state, version, n in self._read(tally):
            counts[job_id][state] += n
            if state == "done":
                versions[job_id].add(version)
        return [
            Job(
                id=row.id,
                title=row.title,
                created=row.created,
                status=_status(counts[row.id]),
                total=counts[row.id].total(),
                done=counts[row.id]["done"],
                failed=counts[row.id]["failed"],
                model_version=row.model_version,
                model_versions=sorted(versions[row.id]),
                options=row.options,
                skipped=row.skipped,
            )
            for row in rows
        ]

    def n_waiting(self) -> int:
        waiting = sa.select(sa.func.count()).select_from(cells.join(jobs))
        return int(self._read(waiting.where(cells.c.state == "waiting", jobs.c.accepted))[0][0])

    def briefs(self, job_id: str, start: int = 0) -> list[Brief]:
        query = sa.select(cells.c.number, cells.c.name, cells.c.state, cells.c.brief)
        rows = self._read(
            query.where(cells.c.job_id == job_id, cells.c.number >= start).order_by(cells.c.number)
        )
        return [
            Brief(number=number, name=name, state=state, **brief or {})
            for number, name, state, brief in rows
        ]

    def results(self, job_id: str) -> Iterator[tuple[int, bytes]]:
        """Each finished cell's number and JSON, a page at a time, with no transaction held."""
        query = sa.select(results.c.number, results.c.result).where(results.c.job_id == job_id)
        query, after = query.order_by(results.c.number).limit(_PAGE), -1
        while page := self._read(query.where(results.c.number > after)):
            yield from ((number, zlib.decompress(result)) for number, result in page)
            after = page[-1].number

    def result(self, job_id: str, number: int) -> dict[str, Any]:
        """One cell's whole result, as it was stored."""
        query = sa.select(results.c.result, results.c.heatmaps)
        found = self._read(query.where(results.c.job_id == job_id, results.c.number == number))
        if not found:
            raise NotFoundError("There is no such cell, or it has no result yet.")
        result: dict[str, Any] = json.loads(zlib.decompress(found[0].result))
        if found[0].heatmaps is not None:
            result["heatmaps"] = json.loads(zlib.decompress(found[0].heatmaps))
        return result

    def upload(self, job_id: str, number: int) -> tuple[Upload, ReadOptions]:
        """One cell's file, and how to read it."""
        on_upload = (uploads.c.job_id == cells.c.job_id) & (uploads.c.number == cells.c.upload)
        query = sa.select(uploads.c.name, uploads.c.data, jobs.c.options, cells.c.cell_in_file)
        query = query.select_from(cells.join(jobs).join(uploads, on_upload))
        found = self._read(query.where(cells.c.job_id == job_id, cells.c.number == number))
        if not found:
            raise NotFoundError("There is no such cell, or its file could not be unpacked.")
        name, data, options, cell = found[0]
        options = options | {"cell": cell} if cell else options
        return Upload(name, zlib.decompress(data)), ReadOptions(**options)

    def cancel(self, job_id: str) -> None:
        waiting = cells.update().where(cells.c.job_id == job_id, cells.c.state == "waiting")
        self._write(waiting.values(state="cancelled"))

    def delete(self, job_id: str) -> None:
        self._write(jobs.delete().where(jobs.c.id == job_id))

    def tidy_up(self, model_version: str) -> None:
        """At start: drop uploads that a crash cut off, and give waiting cells to today's model."""
        yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
        self._write(jobs.delete().where(~jobs.c.accepted, jobs.c.created < yesterday))
        stranded = (cells.c.state == "waiting") & (cells.c.model_version != model_version)
        self._write(cells.update().where(stranded).values(model_version=model_version, batch=None))

    def _read(self, query: sa.Executable) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.execute(query))

    def _write(self, statement: sa.Executable) -> None:
        with self.engine.begin() as connection:
            connection.execute(statement)


def stored_form(outcome: Classification | Refusal) -> tuple[dict[str, Any], dict[str, Any]]:
    """An outcome as the columns of `cells` and those of `results`."""
    result = zlib.compress(outcome.model_dump_json(exclude={"heatmaps"}).encode())
    if isinstance(outcome, Refusal):
        return {"state": "failed", "brief": {"error": outcome.cause}}, {
            "result": result,
            "heatmaps": None,
        }
    brief = {
        **outcome.model_dump(include={"label", "p_von_economo", "classical_criteria"}),
        "n_review_reasons": len(outcome.review),
        "flags": list(dict.fromkeys(flag.code for flag in outcome.qc if flag.severity != "info")),
    }
    heatmaps = zlib.compress(json.dumps(outcome.heatmaps).encode(), 1)
    return {"state": "done", "brief": brief}, {"result": result, "heatmaps": heatmaps}


def _count_cells(upload: Upload) -> int:
    found = or_refusal(upload.name, partial(read_cells, upload))
    return 1 if isinstance(found, Refusal) else len(found)


def _status(counts: Counter[str]) -> str:
    if counts["cancelled"]:
        return "cancelled"
    if not counts["waiting"]:
        return "done"
    return "running" if counts["done"] or counts["failed"] else "queued"
