"""A job's tables, figures, comparisons and reports."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from venmorph.core.types import Record
from venmorph.io.batch import Refusal
from venmorph.io.sheets import Sheet
from venmorph.morphometry.sholl import STEP_UM
from venmorph.paper import profiles
from venmorph.paper.comparison import Compared
from venmorph.paper.figures import Kind, Plot, sholl_curves
from venmorph.paper.report import Entry, report_of_cells, report_of_one
from venmorph.paper.tables import Measures, Per
from venmorph.render.charts import saved
from venmorph.render.heatmap import to_data_uri
from venmorph.stats.cells import Cell
from venmorph.stats.design import Plan, read_metadata
from venmorph.stats.groups import Comparison, compare_groups
from venmorph_app.jobs.agreement import with_agreement
from venmorph_app.jobs.store import NotFoundError
from venmorph_app.service.context import CellNumber, Context, JobId, Service, T
from venmorph_app.service.downloads import (
    FIGURE_TYPES,
    TABLE_TYPES,
    FigureFormat,
    Step,
    TableFormat,
    table_file,
)
from venmorph_app.service.problems import answers_with, documented
from venmorph_app.service.uploads import file_form, received_files

router = APIRouter(
    prefix="/jobs/{job_id}", tags=["For a paper"], responses=documented(404, 413, 422, 503)
)
_MAX_SHEET_BYTES = 20e6
_WITH_SHEET = file_form(many=False)


class ComparisonOptions(Plan):
    format: Literal["json", "page", "zip", "html"] = "json"
    """The data; its tables as text, with its figure; all tables and figures, the groups' Sholl
    profiles among them; or a whole report."""
    step: Step = STEP_UM


class KeptSheet(Record):
    name: str
    columns: list[str]


@router.get("/measures.{format}", **answers_with(*TABLE_TYPES.values()))
async def measures(
    service: Context, job_id: JobId, format: TableFormat, per: Per = "cell"
) -> Response:
    """Morphometrics, with a row for each cell, stem, branch or branch order."""
    wanted = Measures(per, thresholds=service.settings.qc)
    return await service.compute(
        lambda: table_file(wanted.table(service.on_cells(job_id, wanted.rows_of)), format)
    )


@router.get("/sholl.{format}", **answers_with(*TABLE_TYPES.values()))
async def sholl(
    service: Context, job_id: JobId, format: TableFormat, step: Step = STEP_UM
) -> Response:
    """Each cell's intersections, by part and radius."""
    found = _accepted(service.on_cells(job_id, Plot("sholl", step).part_of))
    return await service.compute(lambda: table_file(profiles.cell_table(found), format))


@router.get("/plot.{format}", **answers_with(*FIGURE_TYPES.values()))
async def plot(
    service: Context,
    job_id: JobId,
    format: FigureFormat,
    kind: Kind = "cells",
    step: Step = STEP_UM,
    cell: Annotated[list[int] | None, Query(description="Only these cells, by number")] = None,
) -> Response:
    """The cells at one scale, their dendrograms, their Sholl curves, or their criteria."""
    wanted = Plot(kind, step, service.settings.qc)
    parts = _accepted(service.on_cells(job_id, wanted.part_of, cell))
    return Response(
        await service.compute(lambda: saved(wanted.figure(parts), format)),
        media_type=FIGURE_TYPES[format],
    )


@router.get("/report.html", response_class=HTMLResponse)
async def job_report(service: Context, job_id: JobId) -> str:
    """One file with the figures, the tables and the methods."""
    return await service.compute(lambda: _report(service, job_id, None, None))


@router.get("/cells/{number}/report.html", response_class=HTMLResponse)
async def cell_report(service: Context, job_id: JobId, number: CellNumber) -> str:
    """The same for one cell."""

    def work() -> str:
        if "error" in (result := service.store.result(job_id, number)):
            raise NotFoundError("This file was refused, so it has no report.")
        reviews = [review for review in service.reviews.of_job(job_id) if review.cell == number]
        return report_of_one(
            result, service.neuron(job_id, number), service.setup(job_id, number), reviews
        )

    return await service.compute(work)


@router.post("/compare", openapi_extra=_WITH_SHEET, response_model=Comparison)
async def compare(
    request: Request,
    service: Context,
    job_id: JobId,
    options: Annotated[ComparisonOptions, Query()],
) -> Response:
    """Compare groups of a job's cells, given a sheet with file, donor and group."""
    async with received_files(request, _MAX_SHEET_BYTES, max_files=1) as (file,):
        data = file.read()
    return await service.compute(lambda: _comparison(service, job_id, options, data, file.name))


@router.get("/compare", response_model=Comparison)
async def compare_by_kept_sheet(
    service: Context, job_id: JobId, options: Annotated[ComparisonOptions, Query()]
) -> Response:
    """The same, by the sheet that is kept with the job."""

    def work() -> Response:
        if (kept := service.store.sheet(job_id)) is None:
            raise NotFoundError("There is no such job, or it has no sheet.")
        return _comparison(service, job_id, options, *kept)

    return await service.compute(work)


@router.put("/sheet", openapi_extra=_WITH_SHEET, status_code=204)
async def keep_sheet(request: Request, service: Context, job_id: JobId) -> None:
    """Keep a sheet with the job, in place of any earlier one."""

    def work(data: bytes, name: str) -> None:
        read_metadata(data, name)
        service.store.keep_sheet(job_id, data, name)

    async with received_files(request, _MAX_SHEET_BYTES, max_files=1) as (file,):
        await service.compute(lambda: work(file.read(), file.name))


@router.get("/sheet")
def kept_sheet(service: Context, job_id: JobId) -> KeptSheet | None:
    """The kept sheet's name and columns, or null."""
    kept = service.store.sheet(service.store.job(job_id).id)
    return kept and KeptSheet(name=kept[1], columns=read_metadata(*kept).header)


def _comparison(
    service: Service, job_id: str, options: ComparisonOptions, data: bytes, name: str
) -> Response:
    sheet, plan = read_metadata(data, name), Plan(**options.model_dump(exclude={"format", "step"}))
    if options.format == "html":
        return HTMLResponse(_report(service, job_id, sheet, plan))
    cells = map(Cell.of, service.results(job_id, with_cancelled=True))
    compared = Compared(compare_groups(cells, sheet, plan))
    if options.format == "json":
        return JSONResponse(compared.data.model_dump(mode="json"))
    if options.format == "page":
        return JSONResponse(
            {
                "groups": compared.group_rows(),
                "tests": compared.test_rows(),
                "notes": [*compared.data.notes, compared.method],
                "figure": to_data_uri(saved(compared.figure(), dpi=200)),
            }
        )
    return _zip(compared.files() | _sholl_files(service, job_id, sheet, plan, options.step))


def _entries(service: Service, job_id: str, step: float = STEP_UM) -> Iterator[Entry]:
    for result in service.results(job_id, with_cancelled=True):
        light = {key: value for key, value in result.items() if key != "explanation"}
        yield (
            Entry(light)
            if "error" in result
            else Entry.of(light, service.neuron(job_id, result["cell"]), step)
        )


def _report(service: Service, job_id: str, sheet: Sheet | None, plan: Plan | None) -> str:
    job, agreement = service.store.job(job_id), with_agreement(service.reviews.of_job(job_id))
    remarks = [
        f"The job is not finished: {job.done + job.failed} of {job.total} files have a result."
    ] * (job.status != "done")
    return report_of_cells(
        _entries(service, job_id),
        service.setup(job_id),
        sheet,
        plan,
        title=job.title,
        remarks=[*remarks, *agreement.sentences()],
    )


def _sholl_files(
    service: Service, job_id: str, sheet: Sheet, plan: Plan, step: float
) -> dict[str, bytes]:
    curves, _ = profiles.by_donor(
        (e.profile for e in _entries(service, job_id, step) if e.profile), sheet, plan
    )
    tables = {f"sholl.{kind}": profiles.group_table(curves).as_file(kind) for kind in TABLE_TYPES}
    return tables | {
        f"sholl.{kind}": saved(sholl_curves(curves, "donor"), kind)
        for kind in FIGURE_TYPES
        if curves
    }


def _zip(files: dict[str, bytes]) -> Response:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return Response(packed.getvalue(), media_type="application/zip")


def _accepted(outcomes: Iterable[T | Refusal]) -> Iterator[T]:
    return (outcome for outcome in outcomes if not isinstance(outcome, Refusal))
