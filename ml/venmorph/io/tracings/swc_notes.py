"""What SWC cannot hold in its rows: endings, spines, the soma's outline, contours, and what the
reader had to mend. A copy has them as JSON in its header, and the reader takes them back."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, ValidationError

from venmorph.core.flags import Severity
from venmorph.core.neuron import Contour, Ending, Neuron
from venmorph.core.soma import Soma, SomaStyle
from venmorph.core.types import Floats, Ints, Record
from venmorph.io import limits
from venmorph.io.tracings.tracing import Tracing

MARK = "venmorph-notes"
_OF_THE_ORIGINAL = "In the original file: "
# The copy's own rows and header raise these again, where they still hold.
_NOT_CARRIED = ("untyped_neurites", "implausible_scale")
_Number = Annotated[float, Field(gt=-limits.MAX_COORDINATE, lt=limits.MAX_COORDINATE)]
_Point = tuple[_Number, _Number, _Number]
_Text = Annotated[str, Field(max_length=1000)]


class _Soma(Record):
    centre: _Point
    radius: Annotated[_Number, Field(ge=0)]
    n_points: int = Field(ge=1, le=limits.MAX_NODES)
    style: SomaStyle
    silhouette: list[_Point]
    length_um: NonNegativeFloat | None
    width_um: NonNegativeFloat | None
    side_points: tuple[_Point, _Point] | None
    gap: NonNegativeFloat
    end_width: NonNegativeFloat


class _Contour(Record):
    name: _Text
    points: list[_Point] = Field(min_length=1)
    is_closed: bool


class _Mended(Record):
    code: str = Field(pattern=r"^[a-z_]{1,30}$")
    severity: Severity
    message: _Text
    advice: _Text
    nodes: list[int]


class Notes(Record):
    """What a copy's rows cannot hold. Nodes go by their ids in the copy."""

    model_config = ConfigDict(allow_inf_nan=False)

    version: Literal[1] = 1
    rows: tuple[float, ...] = Field(min_length=8, max_length=8)
    """The number of rows and the mean of each column, by which an edited file is known."""
    soma: _Soma | None = None
    endings: dict[Ending, list[int]] = {}
    spines: dict[int, Annotated[NonNegativeInt, Field(le=1_000_000)]] | None = None
    contours: list[_Contour] = []
    mended: list[_Mended] = []

    @classmethod
    def of(cls, neuron: Neuron, new_ids: Ints, rows: Floats) -> Self:
        is_noted = neuron.is_tip & (neuron.ending != Ending.NOT_RECORDED)
        spines = neuron.spines
        return cls(
            rows=_fingerprint(rows).round(4).tolist(),
            soma=_noted_soma(neuron),
            endings={
                Ending(ending): new_ids[is_noted & (neuron.ending == ending)].tolist()
                for ending in np.unique(neuron.ending[is_noted]).tolist()
            },
            spines=None if spines is None else dict(np.c_[new_ids, spines][spines > 0].tolist()),
            contours=[
                _Contour(name=c.name[:1000], points=c.xyz.round(4).tolist(), is_closed=c.is_closed)
                for c in neuron.contours
                if len(c.xyz)
            ],
            mended=[
                _Mended(
                    **flag.model_dump(include={"code", "severity", "advice"}),
                    message=flag.message.removeprefix(_OF_THE_ORIGINAL),
                    nodes=new_ids[np.isin(neuron.ids, flag.nodes)].tolist() or [1],
                )
                for flag in neuron.reader_flags
                if flag.code not in _NOT_CARRIED
            ],
        )

    def lines(self) -> list[str]:
        """Format the notes as header lines, or as none where the rows say it all.

        The lines are short and ASCII, for other programs' sake.
        """
        if self.model_dump(exclude_defaults=True).keys() == {"rows"}:
            return []
        text = self.model_dump_json(ensure_ascii=True).replace(" ", r"\u0020")
        return [f"{MARK} {text[start : start + 200]}" for start in range(0, len(text), 200)]


def take_back(lines: list[str], tracing: Tracing, rows: Floats) -> None:
    """Give a tracing what its notes say, unless its rows have been edited since."""
    try:
        notes = Notes.model_validate_json("".join(x.removeprefix(MARK).strip() for x in lines))
    except ValidationError:
        notes = None
    is_as_written = np.array_equal(tracing.ids, np.arange(len(rows)) + 1)
    if not (notes and is_as_written and np.allclose(notes.rows, _fingerprint(rows), 0, 0.001)):
        message = (
            "The header has venmorph's notes on endings, spines and the soma's outline, but the "
            "file has been edited since. They were not used, so cut dendrites may look whole."
        )
        advice = "Edit the original, and write the copy again."
        tracing.report(np.array([0]), "stale_notes", "warning", message, advice)
        return

    def places(ids: list[int]) -> Ints:
        return np.array([i - 1 for i in ids if 0 < i <= len(rows)], int)

    for ending, ids in notes.endings.items():
        tracing.ending[places(ids)] = ending
    if notes.spines is not None:
        tracing.spines = np.array([notes.spines.get(i, 0) for i in tracing.ids.tolist()])
    tracing.contours = tuple(
        Contour(c.name, np.array(c.points), c.is_closed) for c in notes.contours
    )
    for flag in notes.mended:
        message = _OF_THE_ORIGINAL + flag.message
        tracing.report(places(flag.nodes), flag.code, flag.severity, message, flag.advice)
    if noted := notes.soma:
        soma = Soma(
            **noted.model_dump(include={"style", "length_um", "width_um", "gap", "end_width"}),
            ids=np.ones(noted.n_points, int),
            silhouette=np.reshape(noted.silhouette, (-1, 3)),
            side_points=None if noted.side_points is None else np.array(noted.side_points),
        )
        tracing.noted_soma = np.array(noted.centre), noted.radius, soma


def _noted_soma(neuron: Neuron) -> _Soma | None:
    if (soma := neuron.soma) is None or (len(soma.ids) == 1 and not len(soma.silhouette)):
        return None
    return _Soma(
        centre=neuron.xyz[0].round(4).tolist(),
        radius=round(neuron.radius[0], 4),
        n_points=len(soma.ids),
        style=soma.style,
        silhouette=soma.silhouette.round(4).tolist(),
        length_um=soma.length_um,
        width_um=soma.width_um,
        side_points=None if soma.side_points is None else soma.side_points.round(4).tolist(),
        gap=soma.gap,
        end_width=soma.end_width,
    )


def _fingerprint(rows: Floats) -> Floats:
    return np.append(len(rows), np.nan_to_num(rows).mean(axis=0))
