"""A job's reviews to take away: as a table, and as a labelled folder."""

import tempfile
import zipfile
from typing import IO

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from venmorph.io import format_swc
from venmorph.io.file_names import safe_stem
from venmorph.io.tables import Table, csv_line
from venmorph.labels import UNDETERMINED
from venmorph_app.jobs.agreement import standing
from venmorph_app.service.context import Context, JobId, Service
from venmorph_app.service.downloads import TABLE_TYPES, TableFormat, table_file
from venmorph_app.service.problems import answers_with, documented

router = APIRouter(prefix="/jobs/{job_id}", tags=["Exports"], responses=documented(404, 422, 503))


@router.get("/reviews.{format}", **answers_with(*TABLE_TYPES.values()))
def reviews_table(service: Context, job_id: JobId, format: TableFormat) -> Response:
    """Every review, beside the machine's label."""
    cells = service.store.briefs(service.store.job(job_id).id)
    rows = (
        dict(review) | {"name": cells[review.cell].name, "machine_label": cells[review.cell].label}
        for review in service.reviews.of_job(job_id)
    )
    columns = "cell name machine_label label rater note blind created withdrawn"
    return table_file(Table(columns.split(), rows), format)


@router.get("/labelled.zip", **answers_with("application/zip"))
async def labelled_folder(service: Context, job_id: JobId) -> Response:
    """The reviewed cells and their labels.csv, as `venmorph train` reads them.

    Each cell is standard SWC in micrometres. Cells with no majority, or reviewed as
    `undetermined`, are named in left_out.csv.
    """
    file = tempfile.TemporaryFile()  # noqa: SIM115  It must outlive this function.
    await service.compute(lambda: _write_labelled(service, job_id, file))
    file.seek(0)
    return StreamingResponse(
        iter(lambda: file.read(1 << 20), b""),
        headers={"Content-Disposition": 'attachment; filename="labelled.zip"'},
        media_type="application/zip",
        background=BackgroundTask(file.close),
    )


def _write_labelled(service: Service, job_id: str, file: IO[bytes]) -> None:
    cells = service.store.briefs(service.store.job(job_id).id)
    labels = [csv_line(["file", "label", "original_name", "machine_label", "raters", "notes"])]
    left_out = [csv_line(["original_name", "reason"])]
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, of in standing(service.reviews.of_job(job_id)).items():
            cell, label = cells[number], of.majority
            if label is None or label == UNDETERMINED:
                left_out.append(csv_line([cell.name, label or "no majority"]))
                continue
            name = f"{number:05d}_{safe_stem(cell.name)}.swc"
            archive.writestr(name, format_swc(service.neuron(job_id, number)))
            notes = " | ".join(review.note for review in of.reviews if review.note)
            raters = "; ".join(review.rater for review in of.reviews)
            labels.append(csv_line([name, label, cell.name, cell.label, raters, notes]))
        archive.writestr("labels.csv", "".join(labels))
        archive.writestr("left_out.csv", "".join(left_out))
