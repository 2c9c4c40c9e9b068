"""What the page draws of one cell of a job."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from venmorph import api
from venmorph.core.edits import thinned
from venmorph.core.neuron import Neuron
from venmorph.mending import REPAIRS, Repair, effective
from venmorph.morphometry.poles import Poles
from venmorph.morphometry.traits import Traits
from venmorph.render.cells import FROM_ABOVE, FROM_THE_SIDE, Panel, by_type
from venmorph.render.charts import saved
from venmorph.render.criteria import criteria_panel
from venmorph.render.heatmap import from_data_uri, to_data_uri, without_heat
from venmorph.render.plates import plate
from venmorph.render.thumbnail import thumbnail_png
from venmorph.results import Repaired
from venmorph.verdict.examination import Examination
from venmorph.verdict.heat import Heat
from venmorph_app.service.context import CellNumber, Context, JobId, Service
from venmorph_app.service.downloads import FIGURE_TYPES, FigureFormat
from venmorph_app.service.geometry import Geometry, geometry_of, orientation
from venmorph_app.service.problems import answers_with, documented

router = APIRouter(
    prefix="/jobs/{job_id}/cells/{number}", tags=["Pictures"], responses=documented(404, 422, 503)
)
Plane = Annotated[
    Literal["xy", "xz", "upright"], Query(description="From above, from the side, or apical up")
]


@router.get("/geometry")
async def geometry(service: Context, job_id: JobId, number: CellNumber) -> Geometry:
    """Get the cell in three dimensions, and its Sholl profile."""
    return await service.compute(lambda: geometry_of(*_as_judged(service, job_id, number)))


def _as_judged(service: Service, job_id: str, number: int) -> tuple[Neuron, Heat | None]:
    seen = Examination(service.neuron(job_id, number), service.settings.qc)
    is_ours = service.store.was_scored_by(job_id, number, service.models.manifest.version)
    return seen.neuron, Heat.of(seen, service.models) if is_ours else None


@router.get("/views")
def views(service: Context, job_id: JobId, number: CellNumber) -> dict[str, str]:
    """Get the network's three views without their heatmaps, as PNG data URIs."""
    heatmaps = service.store.result(job_id, number).get("heatmaps", {})
    return {view: to_data_uri(without_heat(from_data_uri(uri))) for view, uri in heatmaps.items()}


@router.get("/thumbnail.png", **answers_with("image/png"))
async def thumbnail(service: Context, job_id: JobId, number: CellNumber) -> Response:
    """Draw a small picture of the cell, for a table."""
    png = await service.compute(lambda: thumbnail_png(thinned(service.neuron(job_id, number))))
    return Response(png, media_type="image/png")


@router.get("/figure.{format}", **answers_with(*FIGURE_TYPES.values()))
async def figure_file(
    service: Context, job_id: JobId, number: CellNumber, format: FigureFormat, plane: Plane = "xy"
) -> Response:
    """Draw the cell with true diameters and a scale bar.

    The lines are editable, or the picture is 17 cm wide at 300 dpi.
    """
    picture = await service.compute(
        lambda: figure(*_as_judged(service, job_id, number), plane, format)
    )
    return Response(picture, media_type=FIGURE_TYPES[format])


@router.get("/criteria.{format}", **answers_with(*FIGURE_TYPES.values()))
async def criteria_file(
    service: Context, job_id: JobId, number: CellNumber, format: FigureFormat
) -> Response:
    """Draw on the cell what the classical criteria measured."""
    picture = await service.compute(
        lambda: criteria_figure(*_as_judged(service, job_id, number), format)
    )
    return Response(picture, media_type=FIGURE_TYPES[format])


def criteria_figure(neuron: Neuron, heat: Heat | None, format: str) -> bytes:
    panel = criteria_panel(cell := thinned(neuron), cell.once(Poles.of), "")
    return saved(plate([replace(panel, basis=orientation(cell, heat)[0])]), format, dpi=200)


def figure(neuron: Neuron, heat: Heat | None, plane: str, format: str) -> bytes:
    cell = thinned(neuron)
    basis = {"xy": FROM_ABOVE, "xz": FROM_THE_SIDE, "upright": orientation(cell, heat)[0]}[plane]
    return saved(plate([Panel(cell, basis, "", by_type(cell))]), format)


@router.post("/repair")
async def repair(
    service: Context,
    job_id: JobId,
    number: CellNumber,
    repairs: Annotated[list[Repair] | None, Query()] = None,
) -> Repaired:
    """Make a repaired copy of the cell. Nothing is stored, and the job stays as it is."""
    upload, options = await run_in_threadpool(service.store.upload, job_id, number)
    entered = (await run_in_threadpool(service.store.result, job_id, number)).get("entered", {})
    work = partial(
        api.repair,
        options=options,
        thresholds=service.settings.qc,
        models=service.models,
        traits=Traits(**entered),
    )
    return await service.compute(lambda: work(upload, repairs or REPAIRS))


@router.get("/repairs")
async def repairs_that_would_work(
    service: Context, job_id: JobId, number: CellNumber
) -> list[Repair]:
    """List the repairs that would change this cell."""
    return await service.compute(
        lambda: effective(service.neuron(job_id, number), service.settings.qc)
    )
