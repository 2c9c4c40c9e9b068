"""Files to take away: reports, reviews, the labelled folder, and a comparison of groups."""

import json
import os
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from starlette.background import BackgroundTask

from venmorph.io import format_swc
from venmorph.io.sheets import csv_line
from venmorph.labels import UNDETERMINED
from venmorph.render.heatmap import to_data_uri
from venmorph.stats.groups import Comparison, compare_groups, read_metadata
from venmorph_app import reports
from venmorph_app.file_names import safe_stem
from venmorph_app.jobs.reviews import latest_by_cell, majority, with_agreement
from venmorph_app.jobs.store import NotFoundError
from venmorph_app.service.context import CellNumber, Context, JobId, Service
from venmorph_app.service.problems import answers_with, documented
from venmorph_app.service.routes.inspection import criteria_figure, figure
from venmorph_app.service.uploads import file_form, received_files

router = APIRouter(prefix="/jobs/{job_id}", tags=["Exports"], responses=documented(404, 422, 503))
_MAX_SHEET_BYTES = 20e6


@router.get("/cells/{number}/report.html", response_class=HTMLResponse)
async def cell_report(service: Context, job_id: JobId, number: CellNumber) -> str:
    """One cell's report as a single file, with a methods paragraph."""
    return await service.compute(lambda: _cell_report(service, job_id, number))


def _cell_report(service: Service, job_id: str, number: int) -> str:
    result = service.store.result(job_id, number)
    if "error" in result:
        raise NotFoundError("This file was refused, so it has no report.")
    return reports.render(
        "cell.html",
        result=result,
        titles={seat.key: seat.title for seat in service.models.manifest.voters},
        figure=to_data_uri(figure(service.neuron(job_id, number), "xy", "png")),
        criteria=to_data_uri(criteria_figure(service.neuron(job_id, number), "png")),
        reviews=[review for review in service.reviews.of_job(job_id) if review.cell == number],
        methods=reports.methods(
            [result["model_version"]], service.models, service.store.job(job_id).options
        ),
    )


@router.get("/report.html", response_class=HTMLResponse)
def job_report(service: Context, job_id: JobId) -> str:
    """A job's report as a single file, with a methods paragraph."""
    job, history = service.store.job(job_id), service.reviews.of_job(job_id)
    cells = service.store.briefs(job_id)
    return reports.render(
        "job.html",
        job=job,
        cells=cells,
        counts=Counter(cell.label or cell.state for cell in cells).most_common(),
        reviewed={
            cell: majority(last) or "no majority" for cell, last in latest_by_cell(history).items()
        },
        agreement=with_agreement(history),
        methods=reports.methods(
            job.model_versions or [job.model_version], service.models, job.options
        ),
    )


@router.get("/reviews.csv", **answers_with("text/csv"))
def reviews_csv(service: Context, job_id: JobId) -> Response:
    """Every review, beside the machine's label."""
    cells = service.store.briefs(service.store.job(job_id).id)
    lines = [
        csv_line(["cell", "name", "machine_label", "label", "rater", "note", "blind", "created"])
    ]
    for r in service.reviews.of_job(job_id):
        cell = cells[r.cell]
        lines.append(
            csv_line([r.cell, cell.name, cell.label, r.label, r.rater, r.note, r.blind, r.created])
        )
    return Response("".join(lines), media_type="text/csv")


@router.get("/labelled.zip", **answers_with("application/zip"))
async def labelled_folder(service: Context, job_id: JobId) -> Response:
    """The reviewed cells and their labels.csv, as `venmorph train` reads them.

    Each cell is standard SWC in micrometres. Cells with no majority, or reviewed as
    `undetermined`, are named in left_out.csv.
    """
    handle, name = tempfile.mkstemp(prefix="venmorph-")
    os.close(handle)
    path = Path(name)
    try:
        await service.compute(lambda: _write_labelled(service, job_id, path))
    except BaseException:
        path.unlink()
        raise
    return FileResponse(path, filename="labelled.zip", background=BackgroundTask(path.unlink))


def _write_labelled(service: Service, job_id: str, path: Path) -> None:
    cells = service.store.briefs(service.store.job(job_id).id)
    labels = [csv_line(["file", "label", "original_name", "machine_label", "raters", "notes"])]
    left_out = [csv_line(["original_name", "reason"])]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, by_rater in sorted(latest_by_cell(service.reviews.of_job(job_id)).items()):
            cell, label = cells[number], majority(by_rater)
            if label is None or label == UNDETERMINED:
                left_out.append(csv_line([cell.name, label or "no majority"]))
                continue
            name = f"{number:05d}_{safe_stem(cell.name)}.swc"
            archive.writestr(name, format_swc(service.neuron(job_id, number)))
            notes = " | ".join(review.note for review in by_rater.values() if review.note)
            labels.append(
                csv_line([name, label, cell.name, cell.label, "; ".join(by_rater), notes])
            )
        archive.writestr("labels.csv", "".join(labels))
        archive.writestr("left_out.csv", "".join(left_out))


@router.post("/compare", openapi_extra=file_form(many=False), responses=documented(413))
async def compare(request: Request, service: Context, job_id: JobId) -> Comparison:
    """Compare groups of a job's cells, given a CSV sheet with file, donor and group."""

    def work(name: str, path: Path) -> Comparison:
        sheet = read_metadata(path.read_bytes(), name)
        rows = service.store.results(service.store.job(job_id).id)
        return compare_groups((json.loads(result) for _, result in rows), sheet)

    async with received_files(request, _MAX_SHEET_BYTES, max_files=1) as (file,):
        return await service.compute(lambda: work(file.name, file.path))
