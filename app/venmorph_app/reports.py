"""One-file HTML reports. Jinja escapes every value, so users' text stays text."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import jinja2

from venmorph.core.flags import Flag
from venmorph.io import ReadOptions
from venmorph.models.folder import Models
from venmorph.morphometry.morphometrics import QUANTITIES

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("venmorph_app"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


_NEEDS_APICAL = (
    "A cell was labelled pyramidal only if a support vector machine found an apical dendrite "
    'among its stems, and otherwise "other".'
)


def _number(value: float | str | None, digits: int = 3) -> str:
    if value is None or isinstance(value, str):
        return value or "–"
    return f"{value:,.0f}" if abs(value) >= 10**digits else f"{value:.{digits}g}"


_templates.filters["number"] = _number
_templates.filters["percent"] = lambda share: "–" if share is None else f"{100 * share:.1f} %"
_templates.filters["words"] = lambda key: key.replace("_", " ").replace("economo", "Economo")
_templates.globals |= {"quantities": QUANTITIES, "where": lambda flag: Flag(**flag).where}


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(version=version("venmorph"), **values)


def methods(model_versions: Sequence[str], models: Models, options: ReadOptions) -> str:
    """A paragraph for a paper. It describes only models that this service still has."""
    manifest = models.manifest
    sentences = [
        f"Reconstructions were checked and classified with venmorph {version('venmorph')} "
        f"(model {' and '.join(model_versions)})."
    ]
    if options.micrometres_per_unit not in (None, 1):
        sentences.append(f"One unit in the files was taken as {options.micrometres_per_unit:g} µm.")
    if options.z_shrinkage != 1:
        sentences.append(f"Z was multiplied by {options.z_shrinkage:g} to correct for shrinkage.")
    if list(model_versions) != [manifest.version]:
        return " ".join([*sentences, "See that model's card for its method and training data."])
    voters = "; ".join(f"{seat.title} ({seat.weight:.2f})" for seat in manifest.voters)
    sentences.append(
        f"Each cell's dendrites and soma radius were scored by a weighted vote: {voters}. Table "
        "models saw morphometrics that depend little on orientation and node spacing."
    )
    if any(seat.view for seat in manifest.voters):
        sentences.append("The network, a VGG16-BN, saw projections in the cell's principal plane.")
    return " ".join(
        [
            *sentences,
            "The class with the highest score won; scores are not calibrated probabilities.",
            *[_NEEDS_APICAL] * manifest.needs_apical,
            manifest.trained_on,
            "The classical criteria (soma shape, two opposite thick stems, basal brush and axon "
            "origin) were measured separately, against venmorph's own numerical limits. Cells "
            "that could not be judged were left "
            "undetermined.",
        ]
    )
