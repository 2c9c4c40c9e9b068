"""Compare groups of classified cells, with the donor as the unit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from venmorph.core.flags import count
from venmorph.core.types import Record
from venmorph.errors import ReadError
from venmorph.io.name_matching import NameIndex
from venmorph.io.sheets import Sheet, read_sheet
from venmorph.labels import UNDETERMINED, VON_ECONOMO
from venmorph.morphometry.morphometrics import QUANTITIES
from venmorph.stats import donors as statistics
from venmorph.stats.donors import Estimate

SHARE = "ven_share"
MORPHOMETRICS = (
    "soma_radius_um",
    "dendrite_n_stems",
    "dendrite_n_forks",
    "dendrite_total_length_um",
    "dendrite_max_reach_um",
    "dendrite_mean_diameter_um",
)
MEASURES = {SHARE: "Share of VENs"} | {key: QUANTITIES[key].heading for key in MORPHOMETRICS}
_CATEGORIES = ("region", "layer", "stain")
_NUMBERS = ("age", "age_years", "post_mortem_delay", "post_mortem_delay_h", "pmd", "pmi")
_MAX_GROUPS = 20
_STANDING_NOTES = (
    "Cells picked by hand for tracing give no prevalence: a share of VENs describes the traced "
    "sample, not the tissue.",
    "The shipped models know only the human anterior cingulate and fronto-insular cortex.",
    "Each donor counts once, with the mean of their cells. Intervals are 95 %. With no true "
    "difference, one p in twenty falls under 0.05, and any p after Holm in at most one "
    "report in twenty.",
    "Shares and morphometrics cover all judged cells of a group, those labelled other too.",
)


class Group(Record):
    name: str
    n_donors: int
    n_cells: int
    """The cells that have a label other than undetermined."""
    labels: dict[str, int]
    """How many of them have each label."""
    n_for_review: int
    estimates: dict[str, Estimate]
    exclusions: dict[str, int]
    """Cells left out: refused, undetermined, or with no result."""
    flags: dict[str, int]
    """How many cells have each error or warning."""
    covariates: dict[str, str]


class Difference(Record):
    """The first group's mean less the second's."""

    groups: tuple[str, str]
    measure: str
    difference: Estimate
    p: float | None
    p_holm: float | None


class Comparison(Record):
    """Groups of cells side by side."""

    notes: tuple[str, ...]
    measures: dict[str, str]
    """The readable name of each measure."""
    groups: tuple[Group, ...]
    differences: tuple[Difference, ...]


@dataclass(frozen=True)
class _Cell:
    name: str
    label: str
    values: dict[str, float | None]
    flags: frozenset[str]
    for_review: bool
    model_version: str | None = None

    @property
    def exclusion(self) -> str | None:
        return self.label if self.label in ("refused", UNDETERMINED, "no_result") else None

    @classmethod
    def of(cls, result: Mapping[str, Any]) -> "_Cell":
        label = result.get("label", "refused")
        measured = {**result.get("morphometrics", {}), SHARE: float(label == VON_ECONOMO)}
        return cls(
            result["name"],
            label,
            {key: measured.get(key) for key in MEASURES},
            frozenset(f["code"] for f in result.get("qc", ()) if f["severity"] != "info"),
            bool(result.get("review")),
            result.get("model_version"),
        )


_NO_RESULT = _Cell("", "no_result", {}, frozenset(), False)


def read_metadata(data: bytes, name: str) -> Sheet:
    return read_sheet(data, name, ["file", "donor", "group"])


def compare_groups(results: Iterable[Mapping[str, Any]], sheet: Sheet) -> Comparison:
    """Join results, as their JSON objects, to a sheet of file, donor and group."""
    cells = [_Cell.of(result) for result in results]
    joined, notes = _join(cells, sheet)
    group_of, donors = np.array(sheet.names("group")), sheet.names("donor")
    rows_of = {
        str(name): np.flatnonzero(group_of == name).tolist() for name in dict.fromkeys(group_of)
    }
    if len(rows_of) > _MAX_GROUPS:
        raise ReadError(
            f"{sheet.source} has {len(rows_of)} groups, past the limit of {_MAX_GROUPS}."
        )

    means = {name: _donor_means(rows, joined, donors) for name, rows in rows_of.items()}
    groups = [
        _group(name, [joined[row] for row in rows], means[name], _covariates(sheet, rows, donors))
        for name, rows in rows_of.items()
    ]
    tests = [(pair, key) for pair in combinations(means, 2) for key in MEASURES]
    found = [statistics.difference(means[a][key], means[b][key]) for (a, b), key in tests]
    adjusted = statistics.holm([p for _, p in found])
    differences = [
        Difference(groups=pair, measure=key, difference=estimate, p=p, p_holm=p_holm)
        for (pair, key), (estimate, p), p_holm in zip(tests, found, adjusted, strict=True)
    ]
    notes += _cautions(sheet, groups, rows_of, joined)
    return Comparison(
        notes=[*notes, *_STANDING_NOTES], measures=MEASURES, groups=groups, differences=differences
    )


def _join(cells: list[_Cell], sheet: Sheet) -> tuple[list[_Cell], list[str]]:
    """Each row's cell, and notes on what found no partner."""
    index, joined, absent = NameIndex([cell.name for cell in cells]), [], []
    row_of: dict[int, int] = {}
    for row, name in enumerate(sheet.text("file")):
        found = index.find(name)
        if len(found) > 1:
            sheet.refuse(
                row, f"{len(found)} results are named {name!r}. Give each file its own name"
            )
        if found and row_of.setdefault(found[0], row) != row:
            sheet.refuse(row, f"{name!r} is on line {sheet.lines[row_of[found[0]]]} too")
        joined.append(cells[found[0]] if found else _NO_RESULT)
        absent += [] if found else [name]
    if not row_of:
        raise ReadError(f"No file in {sheet.source} has a result. Its first is {absent[0]!r}.")
    unlisted = [cell.name for i, cell in enumerate(cells) if i not in row_of]
    return joined, [
        f"{count(len(names), 'file')} {problem}: {', '.join(names[:5])}{' …' * (len(names) > 5)}."
        for names, problem in (
            (absent, "in the sheet with no result"),
            (unlisted, "not in the sheet"),
        )
        if names
    ]


def _donor_means(
    rows: list[int], joined: list[_Cell], donors: list[str]
) -> dict[str, dict[str, float]]:
    values: dict[str, dict[str, list[float]]] = {key: defaultdict(list) for key in MEASURES}
    for row in rows:
        for key, value in joined[row].values.items():
            if value is not None and joined[row].exclusion is None:
                values[key][donors[row]].append(value)
    return {
        key: {donor: fmean(v) for donor, v in by_donor.items()} for key, by_donor in values.items()
    }


def _group(
    name: str, cells: list[_Cell], means: dict[str, dict[str, float]], covariates: dict[str, str]
) -> Group:
    judged = [cell for cell in cells if cell.exclusion is None]
    estimates = {key: statistics.mean_of_donors(list(means[key].values())) for key in MEASURES}
    estimates[SHARE] = statistics.share_of_donors(list(means[SHARE].values()), len(judged))
    return Group(
        name=name,
        n_donors=len(means[SHARE]),
        n_cells=len(judged),
        labels=Counter(cell.label for cell in judged),
        n_for_review=sum(cell.for_review for cell in judged),
        estimates=estimates,
        exclusions=Counter(cell.exclusion for cell in cells if cell.exclusion),
        flags=Counter(code for cell in cells for code in sorted(cell.flags)),
        covariates=covariates,
    )


def _covariates(sheet: Sheet, rows: list[int], donors: list[str]) -> dict[str, str]:
    described = {}
    for column in (c for c in _CATEGORIES if c in sheet):
        texts = sheet.text(column)
        counts = Counter(texts[row] or "not given" for row in rows)
        described[column] = ", ".join(f"{value} ({n})" for value, n in counts.most_common())
    for column in (c for c in _NUMBERS if c in sheet):
        numbers = sheet.numbers(column, allow_empty=True)
        known = list(
            {donors[row]: numbers[row] for row in rows if np.isfinite(numbers[row])}.values()
        )
        described[column] = (
            f"{fmean(known):.3g} ({min(known):g} to {max(known):g})" if known else "not given"
        )
    return described


def _cautions(
    sheet: Sheet, groups: list[Group], rows_of: dict[str, list[int]], joined: list[_Cell]
) -> list[str]:
    notes = [
        f"{group.name} has {count(group.n_donors, 'donor')}: too few for an interval or a test."
        for group in groups
        if group.n_donors < 2
    ]
    for column in (c for c in _CATEGORIES if c in sheet):
        texts = sheet.text(column)
        seen = {
            name: {texts[row].casefold() for row in rows} - {""} for name, rows in rows_of.items()
        }
        notes += [
            f"{a} and {b} share no {column}, so a difference may be one of {column}."
            for a, b in combinations(seen, 2)
            if seen[a] and seen[b] and not seen[a] & seen[b]
        ]
    donor_of = sheet.names("donor")
    donors = {name: {donor_of[row] for row in rows} for name, rows in rows_of.items()}
    notes += [
        f"{a} and {b} share only some donors, and no standard test fits that."
        for a, b in combinations(donors, 2)
        if donors[a] & donors[b] and donors[a] != donors[b]
    ]
    if len({cell.model_version for cell in joined} - {None}) > 1:
        notes.append("The results come from different model versions. Score all cells with one.")
    return notes
