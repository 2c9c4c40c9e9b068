"""What one asks of a file."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal, get_args

from venmorph.core.flags import count
from venmorph.core.neuron import Neuron
from venmorph.errors import ReadError, VenmorphError
from venmorph.io import ReadOptions, Source, Upload, format_swc, read
from venmorph.io.tracings.swc_comments import IN_MICROMETRES, OURS
from venmorph.mending import REPAIRS, Repair, mend
from venmorph.mending.log import with_history
from venmorph.models.folder import Models, load_models
from venmorph.morphometry.lmeasure import lmeasure
from venmorph.morphometry.morphometrics import morphometrics
from venmorph.morphometry.traits import Traits
from venmorph.qc import Thresholds
from venmorph.qc.size import is_misscaled, scale
from venmorph.render.heatmap import to_data_uri
from venmorph.results import (
    Classification,
    Measurement,
    Morphometrics,
    QualityReport,
    Repaired,
    State,
)
from venmorph.verdict.examination import Examination
from venmorph.verdict.judge import judge

Convention = Literal["standard", "lmeasure"]


def classify(
    source: Source,
    *,
    options: ReadOptions | None = None,
    thresholds: Thresholds | None = None,
    models: Models | None = None,
    traits: Traits | None = None,
    heatmaps: bool = True,
    name: str | None = None,
) -> Classification:
    """Say whether a cell is a von Economo neuron, a pyramidal cell or neither, and why.

    Parameters
    ----------
    source
        A path, an `Upload`, a DataFrame of nodes, or a venmorph, NeuroM, MorphIO or navis neuron.
    options
        The file's units and Z shrinkage.
    thresholds
        The limits of the quality checks.
    models
        From `Models.load`; the shipped models if left out.
    traits
        Measures from the microscope, which decide a bipolar cell whose file lacks them.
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
    if not isinstance(models, Models | None):
        raise VenmorphError("The models must come from Models.load(folder).")
    seen = Examination(read(source, options), thresholds, traits)
    return judge(seen, name or name_of(source), models or load_models(None), heatmaps)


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
    return measurement_of(seen, name or name_of(source), convention)


def measurement_of(seen: Examination, name: str, convention: Convention) -> Measurement:
    values: Morphometrics = (
        dict(lmeasure(seen.neuron)) if convention == "lmeasure" else morphometrics(seen.neuron)
    )
    return Measurement(
        name=name,
        convention=convention,
        morphometrics=values,
        qc=tuple(flag for flag in seen.flags if flag.severity != "info"),
        info=tuple(flag for flag in seen.flags if flag.severity == "info"),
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
    return QualityReport(name=name or name_of(source), qc=flags)


def repair(
    source: Source,
    repairs: Collection[Repair] = tuple(REPAIRS),
    *,
    options: ReadOptions | None = None,
    thresholds: Thresholds | None = None,
    models: Models | None = None,
    traits: Traits | None = None,
    picture: bool = True,
    name: str | None = None,
) -> Repaired:
    """Mend the faults that leave no doubt, in a copy. See `classify`.

    Parameters
    ----------
    repairs
        Which to make, by their flags' codes. A `z_shrinkage` in `options` is undone too.

    Examples
    --------
    >>> mended = venmorph.repair(examples / "synthetic_z_drift.swc")
    >>> [change.repair for change in mended.changes], mended.after.qc[0].code
    (['z_drift'], 'repaired')
    """
    if unknown := sorted(set(repairs) - set(REPAIRS)):
        raise VenmorphError(
            f"There is no repair {unknown[0]!r}. Choose among {', '.join(REPAIRS)}."
        )
    options = options or ReadOptions()
    given = read(source, options.model_copy(update={"z_shrinkage": 1}))
    if any(flag.code == "multiple_somata" for flag in given.reader_flags):
        raise ReadError("The file holds several cells, and repair would keep one. Split it first.")
    mended, changes = mend(given, repairs, thresholds or Thresholds(), options.z_shrinkage)
    as_seen = read(given, ReadOptions(z_shrinkage=options.z_shrinkage))

    def state_of(cell: Source) -> State:
        result = classify(cell, thresholds=thresholds, models=models, traits=traits, heatmaps=False)
        return State(
            **result.model_dump(include={"label", "p_von_economo", "qc"}),
            dendrite_length_um=result.morphometrics["dendrite_total_length_um"],
            total_length_um=result.morphometrics["total_length_um"],
        )

    drawn = None
    if picture and changes:
        from venmorph.render.faults import repair_png  # matplotlib is slow to import.

        drawn = to_data_uri(repair_png(as_seen, mended, changes))
    done = f"{OURS} Written by repair, with {count(len(changes), 'change')}. Nodes are renumbered."
    swc = copy_of(with_history(mended, changes), [done], thresholds)
    after = state_of(Upload("repaired.swc", swc.encode()))
    return Repaired(
        name=name or name_of(source),
        changes=changes,
        before=state_of(as_seen),
        after=after,
        swc=swc,
        picture=drawn,
    )


def copy_of(
    neuron: Neuron, header: Sequence[str] = (), thresholds: Thresholds | None = None
) -> str:
    """Format a cell as standard SWC.

    The header says that it is in micrometres, unless the cell's scale is in doubt.
    """
    is_in_doubt = is_misscaled([*neuron.reader_flags, *scale(neuron, thresholds or Thresholds())])
    return format_swc(neuron, "\n".join(header if is_in_doubt else [IN_MICROMETRES, *header]))


def name_of(source: Source, nameless: str = "cell") -> str:
    if isinstance(source, str | os.PathLike):
        return Path(source).name
    name = None if hasattr(source, "columns") else getattr(source, "name", None)
    return name if isinstance(name, str) and name else nameless
