"""Rewrite the bundled example cells: `python -m venmorph.synthetic.examples`."""

from dataclasses import replace
from pathlib import Path

from venmorph.core.neuron import Kind, Neuron
from venmorph.io import format_swc
from venmorph.synthetic import grow

FOLDER = Path(__file__).parents[1] / "examples"


def example_cells() -> dict[str, Neuron]:
    """Grow the example cells. The seeds are chosen for cells that are easy to read."""
    pyramidal = grow("pyramidal", 9)
    return {
        "synthetic_ven.swc": grow("ven_many_stems", 39),
        "synthetic_pyramidal.swc": pyramidal,
        "synthetic_modified_pyramidal.swc": grow("modified_pyramidal", 66),
        "synthetic_multipolar.swc": grow("multipolar", 2),
        "synthetic_z_drift.swc": replace(
            pyramidal, xyz=pyramidal.xyz + (pyramidal.kind == Kind.APICAL)[:, None] * [0, 0, 45]
        ),
    }


if __name__ == "__main__":
    for name, neuron in example_cells().items():
        comment = "A synthetic cell grown by venmorph, not a real neuron. Units: micrometres."
        (FOLDER / name).write_text(format_swc(neuron, comment), encoding="utf-8")
