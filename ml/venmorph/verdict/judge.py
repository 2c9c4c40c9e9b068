"""One verdict from the table models and the network."""

from dataclasses import dataclass

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats
from venmorph.labels import UNDETERMINED, VON_ECONOMO
from venmorph.models.cnn import Reading
from venmorph.models.features import features_of_cell
from venmorph.models.folder import Models
from venmorph.models.reference import place
from venmorph.morphometry.morphometrics import morphometrics
from venmorph.qc import Thresholds, run_checks
from venmorph.render.heatmap import heatmap_png, to_data_uri
from venmorph.render.views import VIEWS, flatten, render_parts
from venmorph.results import Classification
from venmorph.verdict import scope
from venmorph.verdict.criteria import measure_criteria, overall
from venmorph.verdict.explain import Explanation, attributions, heat_shares
from venmorph.verdict.wording import review_reasons, summarise


@dataclass(frozen=True)
class Votes:
    """Each model's probabilities for one cell, in the order of the manifest's classes."""

    features: Floats
    tables: dict[str, Floats]
    parts: Floats | None
    reading: Reading | None
    table_weight: float

    @property
    def views(self) -> dict[str, Floats]:
        if self.reading is None:
            return {}
        return {f"vgg16_bn_{v}": p for v, p in zip(VIEWS, self.reading.probabilities, strict=True)}

    @property
    def table_mean(self) -> Floats:
        mean: Floats = np.mean(list(self.tables.values()), axis=0)
        return mean

    @property
    def network_mean(self) -> Floats | None:
        return None if self.reading is None else self.reading.probabilities.mean(axis=0)

    @property
    def combined(self) -> Floats:
        if (network := self.network_mean) is None:
            return self.table_mean
        return self.table_weight * self.table_mean + (1 - self.table_weight) * network


def vote(tree: Neuron, models: Models) -> Votes:
    """Ask every model about a tree from `scope.judged_tree`."""
    features = features_of_cell(tree)
    tables = {name: model.probabilities(features[None])[0] for name, model in models.tables.items()}
    parts = reading = None
    if models.network is not None:
        parts = render_parts(tree)
        reading = models.network.read(flatten(parts))
    return Votes(features, tables, parts, reading, models.manifest.table_weight)


def judge(
    neuron: Neuron, name: str, models: Models, thresholds: Thresholds | None, heatmaps: bool
) -> Classification:
    """Classify a cell, or say why it cannot be."""
    manifest = models.manifest
    flags = run_checks(neuron, thresholds)
    known = {
        "name": name,
        "morphometrics": morphometrics(neuron),
        "qc": flags,
        "model_version": manifest.version,
    }
    if obstacles := scope.obstacles(neuron, manifest.cortical_only):
        summary = " ".join(["Undetermined.", *obstacles])
        return Classification(label=UNDETERMINED, summary=summary, review=obstacles, **known)

    tree = scope.judged_tree(neuron)
    votes = vote(tree, models)
    best = int(votes.combined.argmax())
    classes, label = manifest.classes, manifest.classes[best]
    probabilities = dict(zip(classes, np.round(votes.combined, 4).tolist(), strict=True))
    shown = classes.index(VON_ECONOMO) if VON_ECONOMO in classes else best
    criteria = measure_criteria(neuron) if len(tree.stems) >= 2 else {}

    pictures, shares = {}, {}
    if votes.reading is not None and votes.parts is not None:
        heat = votes.reading.grad_cam(best)
        shares = heat_shares(votes.parts, heat)
        if heatmaps:
            layers = zip(VIEWS, flatten(votes.parts), heat, strict=True)
            pictures = {view: to_data_uri(heatmap_png(view, ink, hot)) for view, ink, hot in layers}
    opinions = [
        classes[int(mean.argmax())]
        for mean in (votes.table_mean, votes.network_mean)
        if mean is not None
    ]
    return Classification(
        label=label,
        summary=summarise(label, probabilities[label], criteria),
        p_von_economo=probabilities.get(VON_ECONOMO),
        probabilities=probabilities,
        classical_criteria=overall(criteria),
        review=review_reasons(
            label,
            probabilities[label],
            opinions,
            criteria,
            flags,
            lacks_apical=manifest.cortical_only and not scope.has_leading_stem(tree),
            soma_replaced=scope.has_absurd_soma(neuron),
        ),
        models={key: round(float(p[shown]), 4) for key, p in (votes.tables | votes.views).items()},
        criteria=criteria,
        explanation=Explanation(
            shap=attributions(models.tables, votes.features, label),
            reference=place(votes.features, manifest.reference),
            grad_cam_share=shares,
        ),
        heatmaps=pictures,
        **known,
    )
