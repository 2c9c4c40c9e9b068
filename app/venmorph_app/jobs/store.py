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

from venmorph.errors import VenmorphError
from venmorph.io import ReadOptions, Upload, read_cells
from venmorph.io.archives import Entry, Listing, Loader, numbered
from venmorph.io.batch import Refusal, or_refusal
from venmorph.results import Classification
from venmorph_app.jobs.database import STORAGE_ERRORS
from venmorph_app.jobs.records import Brief, Job, now
from venmorph_app.jobs.schema import cells, jobs, results, sheets, uploads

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
                skipped=listing.skipped[:1000],
                n_skipped=len(listing.skipped),
                blind_id=uuid.uuid4().hex,
            )
        )
        try:
            self._store_files(job_id, listing.entries, options, split, model_version)
            self._write(jobs.update().where(jobs.c.id == job_id).values(accepted=True))
        except BaseException:
            with suppress(*STORAGE_ERRORS):
                self._write(jobs.delete().where(jobs.c.id == job_id))
            raise
        return job_id

    def _store_files(
        self, job_id: str, entries: list[Entry], options: ReadOptions, split: bool, version: str
    ) -> None:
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
                    n_in_file = _count_cells(upload, options) if split else 1
                    names = list(numbered(entry.name, n_in_file))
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

    def behind(self, blind_id: str) -> str:
        """The job of a blind address."""
        found = self._read(sa.select(jobs.c.id).filter_by(blind_id=blind_id, accepted=True))
        if not found:
            raise NotFoundError("There is no batch to rate at this address.")
        return str(found[0].id)

    def newest_jobs(self, limit: int, offset: int, text: str = "") -> list[Job]:
        """Given `text`, those with it in their title or in a file's name."""
        query = sa.select(jobs).order_by(jobs.c.created.desc()).limit(limit).offset(offset)
        has_file = sa.exists().where(
            cells.c.job_id == jobs.c.id, cells.c.name.icontains(text, autoescape=True)
        )
        is_found = jobs.c.title.icontains(text, autoescape=True) | has_file
        return self._jobs(query.where(is_found) if text else query)

    def _jobs(self, query: sa.Select[Any]) -> list[Job]:
        rows = self._read(query.where(jobs.c.accepted))
        ids = [row.id for row in rows]
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        labels: dict[str, Counter[str]] = defaultdict(Counter)
        versions = defaultdict(set)
        of_cell = cells.c.brief["label"].as_string().label("machine_label")
        group = (cells.c.job_id, cells.c.state, cells.c.model_version, of_cell)
        tally = sa.select(*group, sa.func.count()).where(cells.c.job_id.in_(ids)).group_by(*group)
        for job_id, state, version, label, n in self._read(tally):
            counts[job_id][state] += n
            if state == "done":
                versions[job_id].add(version)
                labels[job_id][label] += n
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
                n_skipped=row.n_skipped,
                labels=dict(sorted(labels[row.id].items())),
                blind_id=row.blind_id,
            )
            for row in rows
        ]

    def n_waiting(self) -> int:
        waiting = sa.select(sa.func.count()).select_from(cells.join(jobs))
        return int(self._read(waiting.where(cells.c.state == "waiting", jobs.c.accepted))[0][0])

    def n_cells(self, job_id: str) -> int:
        return int(self._read(sa.select(sa.func.count()).where(cells.c.job_id == job_id))[0][0])

    def briefs(self, job_id: str, start: int = 0) -> list[Brief]:
        query = sa.select(*cells.c["number", "name", "state", "options", "brief"])
        rows = self._read(
            query.where(cells.c.job_id == job_id, cells.c.number >= start).order_by(cells.c.number)
        )
        return [
            Brief(number=number, name=name, state=state, options=options, **brief or {})
            for number, name, state, options, brief in rows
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
        reading = sa.func.coalesce(cells.c.options, jobs.c.options)
        query = sa.select(uploads.c.name, uploads.c.data, reading, cells.c.cell_in_file)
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

    def resume(self, job_id: str, model_version: str) -> None:
        cancelled = cells.update().filter_by(job_id=job_id, state="cancelled")
        self._write(cancelled.values(state="waiting", model_version=model_version, batch=None))

    def rename(self, job_id: str, title: str) -> None:
        self._write(jobs.update().filter_by(id=job_id).values(title=title))

    def read_again(
        self, job_id: str, number: int, options: ReadOptions, split: bool, model_version: str
    ) -> None:
        """Score a stored cell anew. Of a split file, the further cells go to the job's end."""
        upload, before = self.upload(job_id, number)
        n_cells = _count_cells(upload, options) if split and not before.cell else 1
        options = options.model_copy(update={"cell": self.job(job_id).options.cell})
        anew = {"state": "waiting", "model_version": model_version, "options": options.model_dump()}
        key = {"job_id": job_id, "number": number}
        with self.engine.begin() as connection:
            lock_job(connection, job_id)
            cell = connection.execute(sa.select(cells).filter_by(**key)).one()
            if cell.state == "waiting":
                raise VenmorphError("This file is still being scored. Try again in a moment.")
            first, *others = (
                {"name": name, "cell_in_file": k if n_cells > 1 else cell.cell_in_file}
                for k, name in enumerate(numbered(cell.name, n_cells), start=1)
            )
            connection.execute(results.delete().filter_by(**key))
            cleared = {"brief": None, "batch": None, "interruptions": 0}
            connection.execute(cells.update().filter_by(**key).values(anew | first | cleared))
            last = sa.select(sa.func.max(cells.c.number)).filter_by(job_id=job_id)
            for i, other in enumerate(others, start=connection.execute(last).scalar_one() + 1):
                place = {"job_id": job_id, "number": i, "upload": cell.upload}
                connection.execute(cells.insert().values(anew | other | place))

    def sheet(self, job_id: str) -> tuple[bytes, str] | None:
        found = self._read(sa.select(sheets.c.data, sheets.c.name).filter_by(job_id=job_id))
        return (found[0].data, found[0].name) if found else None

    def keep_sheet(self, job_id: str, data: bytes, name: str) -> None:
        with self.engine.begin() as connection:
            lock_job(connection, job_id)
            connection.execute(sheets.delete().filter_by(job_id=job_id))
            connection.execute(sheets.insert().values(job_id=job_id, name=name, data=data))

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


def lock_job(connection: sa.Connection, job_id: str) -> None:
    """Make others wait for this transaction. An update locks alike in both databases."""
    touch = jobs.update().filter_by(id=job_id, accepted=True).values(accepted=True)
    if not connection.execute(touch).rowcount:
        raise NotFoundError("There is no such job.")


def _count_cells(upload: Upload, options: ReadOptions) -> int:
    found = or_refusal(upload.name, partial(read_cells, upload, options))
    return 1 if isinstance(found, Refusal) else len(found)


def _status(counts: Counter[str]) -> str:
    if counts["cancelled"]:
        return "cancelled"
    if not counts["waiting"]:
        return "done"
    return "running" if counts["done"] or counts["failed"] else "queued"
