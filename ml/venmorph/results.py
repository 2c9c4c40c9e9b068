"""The results: the same from the library, the command line and HTTP."""

from venmorph.core.flags import Flag
from venmorph.core.types import Record
from venmorph.morphometry.morphometrics import Morphometrics
from venmorph.verdict.criteria import Criterion, Status
from venmorph.verdict.explain import Explanation


class Classification(Record):
    """The verdict on one cell, with its reasons."""

    name: str
    label: str
    """von_economo, pyramidal or undetermined; with your own model, one of its classes."""
    summary: str
    """The verdict in plain words. For `undetermined`, the reason."""
    p_von_economo: float | None = None
    """A weighted vote of the models from 0 to 1, not a calibrated probability."""
    probabilities: dict[str, float] = {}
    classical_criteria: Status = "not_assessable"
    """Whether the cell is a VEN by the stricter anatomical definition."""
    review: tuple[str, ...] = ()
    """Why a person should look at this cell."""
    models: dict[str, float] = {}
    """Each model's vote for von_economo or, in a model with no such class, for the label."""
    criteria: dict[str, Criterion] = {}
    explanation: Explanation = Explanation()
    morphometrics: Morphometrics
    qc: tuple[Flag, ...]
    heatmaps: dict[str, str] = {}
    """For each view, Grad-CAM for the label as a PNG data URI. Lists of results leave it out."""
    model_version: str


class Measurement(Record):
    """The morphometrics of one cell."""

    name: str
    convention: str
    morphometrics: Morphometrics
    qc: tuple[Flag, ...]
    """The errors and warnings that bear on these numbers."""


class QualityReport(Record):
    """The quality flags of one cell, worst first."""

    name: str
    qc: tuple[Flag, ...]
