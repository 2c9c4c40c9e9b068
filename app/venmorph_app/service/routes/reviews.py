"""Confirm or overrule a label."""

from fastapi import APIRouter

from venmorph_app.jobs.reviews import NewReview, Review, Reviews, with_agreement
from venmorph_app.service.context import CellNumber, Context, JobId
from venmorph_app.service.problems import documented

router = APIRouter(prefix="/jobs/{job_id}", tags=["Reviews"], responses=documented(404, 422, 503))


@router.post("/cells/{number}/reviews", status_code=201, responses=documented(400, 413))
def add_review(service: Context, job_id: JobId, number: CellNumber, review: NewReview) -> Review:
    """Record a person's label. The machine's verdict and earlier reviews stay as they are."""
    return service.reviews.add(job_id, number, review)


@router.get("/reviews")
def list_reviews(service: Context, job_id: JobId) -> Reviews:
    """Every review of a job, and the raters' agreement."""
    return with_agreement(service.reviews.of_job(service.store.job(job_id).id))
