"""The three things that one asks of a file."""

import os
from pathlib import Path
from typing import Literal, get_args

from venmorph.errors import VenmorphError
from venmorph.io import ReadOptions, Source, Upload, read
from venmorph.models.folder import Models, load_models
from venmorph.morphometry.lmeasure import lmeasure
from venmorph.morphometry.morphometrics import morphometrics
from venmorph.qc import Thresholds
from venmorph.results import Classification, Measurement, Morphometrics, QualityReport
from venmorph.verdict.examination import Examination
from venmorph.verdict.judge import judge

Convention = Literal["standard", "lmeasure"]


def classify(
    source: Source,
    *,
    options: ReadOptions | None = None,
    thresholds: Thresholds | None = None,
    models: Models | None = None,
    heatmaps: bool = True,
    name: str | None = None,
) -> Classification:
    """Say whether a cell is a von Economo neuron, a pyramidal cell or neither, and why.

    Parameters
    ----------
    source
        A path, an `Upload`, a `Neuron`, or a NeuroM or MorphIO morphology.
    options
        The file's units and Z shrinkage.
    thresholds
        The limits of the quality checks.
    models
        From `Models.load`; the shipped models if left out.
    name
        What to call the cell in the result; the file's name if left out.

    Raises
    ------
    ReadError
        If the file cannot be read. A readable file that cannot be judged is `undetermined`.

    Examples
    --------
    >>> result = venmorph.classify(examples / "synthetic_ven.swc")
    >>> result.label, result.classical_criteria, result.review
    ('von_economo', 'met', ())
    """
    seen = Examination(read(source, options), thresholds)
    return judge(seen, name or _name(source), models or load_models(None), heatmaps)


def measure(
    source: Source,
    convention: Convention = "standard",
    *,
    options: ReadOptions | None = None,
    thresholds: Thresholds | None = None,
    name: str | None = None,
) -> Measurement:
    """Measure a cell: true quantities, or the study's L-Measure columns. See `classify`.

    Examples
    --------
    >>> swc = b"1 1 0 0 0 8 -1\\n2 3 0 8 0 1 1\\n3 3 30 48 0 0.5 2"
    >>> venmorph.measure(venmorph.Upload("cell.swc", swc)).morphometrics["total_length_um"]
    50.0
    """
    if convention not in get_args(Convention):
        raise VenmorphError(f'The convention must be "standard" or "lmeasure", not {convention!r}.')
    seen = Examination(read(source, options), thresholds)
    values: Morphometrics = (
        dict(lmeasure(seen.neuron)) if convention == "lmeasure" else morphometrics(seen.neuron)
    )
    return Measurement(
        name=name or _name(source),
        convention=convention,
        morphometrics=values,
        qc=tuple(flag for flag in seen.flags if flag.severity != "info"),
    )


def check(
    source: Source,
    *,
    options: ReadOptions | None = None,
    thresholds: Thresholds | None = None,
    name: str | None = None,
) -> QualityReport:
    """Run the quality checks on a cell. See `classify`.

    Examples
    --------
    >>> flag = venmorph.check(examples / "synthetic_z_drift.swc").qc[0]
    >>> flag.code, flag.severity
    ('z_drift', 'warning')
    """
    flags = Examination(read(source, options), thresholds).flags
    return QualityReport(name=name or _name(source), qc=flags)


def _name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return Path(source).name
    return source.name if isinstance(source, Upload) else "cell"
