"""People's labels, kept beside the machine's verdict and never over it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated

import sqlalchemy as sa
from pydantic import StringConstraints

from venmorph.core.types import Record
from venmorph.stats.raters import cohen_kappa, fleiss_kappa
from venmorph_app.jobs.records import now
from venmorph_app.jobs.schema import cells, reviews
from venmorph_app.jobs.store import NotFoundError

_ONE_LINE = r"^[^\x00-\x1f]*$"


class NewReview(Record):
    """One person's label for one cell."""

    label: Annotated[
        str,
        StringConstraints(strip_whitespace=True, min_length=1, max_length=60, pattern=_ONE_LINE),
    ]
    """Any class name. `undetermined` keeps the cell out of the labelled folder."""
    rater: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=100, pattern=_ONE_LINE)
    ] = ""
    note: Annotated[str, StringConstraints(max_length=5000, pattern=r"^[^\x00]*$")] = ""
    blind: bool = False
    """Whether the rater answered without seeing the verdict or the file's name."""


class Review(NewReview):
    cell: int
    created: str


class PairAgreement(Record):
    raters: tuple[str, str]
    n_cells: int
    cohen_kappa: float | None


class Reviews(Record):
    """A job's reviews, and how far its named raters agree. Each rater's latest review counts."""

    reviews: tuple[Review, ...]
    """All of them, oldest first."""
    n_cells_rated_twice: int
    fleiss_kappa: float | None
    """Null while it is undefined: no cell has two raters, or only one label is in use."""
    pairs: tuple[PairAgreement, ...]

    def sentences(self) -> list[str]:
        if self.fleiss_kappa is None:
            return []
        return [
            f"Fleiss' kappa on the {self.n_cells_rated_twice} cells with several named raters: "
            f"{self.fleiss_kappa:.2f}."
        ]


@dataclass(frozen=True)
class ReviewStore:
    engine: sa.Engine

    def add(self, job_id: str, cell: int, new: NewReview) -> Review:
        review = Review(**new.model_dump(), cell=cell, created=now())
        is_scored = sa.select(cells.c.number).filter_by(job_id=job_id, number=cell, state="done")
        with self.engine.begin() as connection:
            if connection.execute(is_scored).first() is None:
                raise NotFoundError("There is no such cell, or it has no verdict to review.")
            connection.execute(reviews.insert().values(job_id=job_id, **review.model_dump()))
        return review

    def of_job(self, job_id: str) -> list[Review]:
        query = sa.select(*reviews.c[tuple(Review.model_fields)]).where(reviews.c.job_id == job_id)
        with self.engine.connect() as connection:
            return [
                Review(**row) for row in connection.execute(query.order_by(reviews.c.id)).mappings()
            ]


def latest_by_cell(history: list[Review]) -> dict[int, dict[str, Review]]:
    """For each cell, each rater's last word."""
    latest: dict[int, dict[str, Review]] = defaultdict(dict)
    for review in history:
        latest[review.cell][review.rater] = review
    return dict(latest)


def majority(by_rater: dict[str, Review]) -> str | None:
    """The label that more than half of the raters gave."""
    counts = Counter(review.label for review in by_rater.values())
    return next((label for label, n in counts.items() if 2 * n > len(by_rater)), None)


def with_agreement(history: list[Review]) -> Reviews:
    named = latest_by_cell([review for review in history if review.rater]).values()
    shared: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for by_rater in named:
        for first, second in combinations(sorted(by_rater), 2):
            shared[first, second].append((by_rater[first].label, by_rater[second].label))
    return Reviews(
        reviews=history,
        n_cells_rated_twice=sum(len(by_rater) > 1 for by_rater in named),
        fleiss_kappa=fleiss_kappa([[r.label for r in by_rater.values()] for by_rater in named]),
        pairs=[
            PairAgreement(
                raters=raters,
                n_cells=len(labels),
                cohen_kappa=cohen_kappa(*zip(*labels, strict=True)),
            )
            for raters, labels in sorted(shared.items())
        ],
    )
