"""The spread of each feature in the training cells, group by group, to place a new cell in."""

import numpy as np

from venmorph.core.types import Floats, Names, Record
from venmorph.models.features import FEATURES, READABLE_NAMES
from venmorph.results import Placement, Range

_PERCENTILES = np.arange(0, 101, 5)


class ReferenceGroup(Record):
    """The cells of one class from one archive."""

    archive: str
    label: str
    n: int
    like_for_like: bool
    """Whether the archive holds other classes too, so that they were all traced alike."""
    percentiles: dict[str, tuple[float, ...]]
    """For each feature, every fifth percentile from 0 to 100."""


def summarise(features: Floats, labels: Names, archives: Names) -> tuple[ReferenceGroup, ...]:
    groups = []
    for archive, label in sorted(set(zip(archives.tolist(), labels.tolist(), strict=True))):
        rows = features[(archives == archive) & (labels == label)]
        table = np.round(np.percentile(rows, _PERCENTILES, axis=0), 3).T.tolist()
        groups.append(
            ReferenceGroup(
                archive=archive,
                label=label,
                n=len(rows),
                like_for_like=len(set(labels[archives == archive])) > 1,
                percentiles=dict(zip(FEATURES, table, strict=True)),
            )
        )
    return tuple(groups)


def place(row: Floats, groups: tuple[ReferenceGroup, ...]) -> dict[str, Placement]:
    return {
        feature: Placement(
            name=READABLE_NAMES[feature],
            value=value,
            ranges=tuple(_range(value, feature, group) for group in groups),
        )
        for feature, value in zip(FEATURES, np.round(row, 3).tolist(), strict=True)
    }


def _range(value: float, feature: str, group: ReferenceGroup) -> Range:
    low, median, high = (group.percentiles[feature][i] for i in (1, 10, 19))
    return Range(
        archive=group.archive,
        label=group.label,
        n=group.n,
        like_for_like=group.like_for_like,
        p5=low,
        median=median,
        p95=high,
        position="below" if value < low else "above" if value > high else "within",
    )
