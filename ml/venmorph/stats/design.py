"""Which cells a comparison takes, and whose and in which group each of them is."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import combinations
from typing import Self

from pydantic import field_validator

from venmorph.core.types import Record
from venmorph.errors import ReadError
from venmorph.io.sheets import Sheet, column_key, is_missing, read_sheet
from venmorph.labels import UNDETERMINED, label_meant
from venmorph.qc import CODES
from venmorph.stats.cells import Cell, join

MAX_GROUPS = 20
# With one of these flags, a cell's measures are not its own.
_UNSOUND = ("implausible_scale", "multiple_somata", "no_soma", "no_dendrites")


class SharedDonorsError(ReadError):
    """Groups that may or may not be paired."""


class Plan(Record):
    """What to compare. A list may be given as names with commas between them."""

    by: str = "group"
    """A column of the sheet, `label`, or a text column of the results."""
    measures: tuple[str, ...] = ()
    """Columns of the results, `ven_share`, or `all`. Left out, the usual few."""
    paired: bool = False
    """The groups have the same donors."""
    adjust: tuple[str, ...] = ()
    """Covariates: columns of the sheet or of the results."""
    exclude: tuple[str, ...] = ()
    """Leave out the cells with any of these flags."""
    label: tuple[str, ...] = ()
    """Take only the cells with these labels."""

    @field_validator("measures", "adjust", "exclude", "label", mode="before")
    @classmethod
    def _split(cls, value: object) -> list[str]:
        texts = (
            value if isinstance(value, Iterable) and not isinstance(value, str) else [value or ""]
        )
        return [name.strip() for text in texts for name in str(text).split(",") if name.strip()]


def read_metadata(data: bytes, name: str) -> Sheet:
    return read_sheet(data, name, ["file", "donor"])


def overrules(sheet: Sheet) -> list[str]:
    """The label that each row gives its cell. Empty where it gives none."""
    texts = sheet.text("reviewed_label") if "reviewed_label" in sheet else [""] * len(sheet)
    return ["" if is_missing(text) else label_meant(text) for text in texts]


def perhaps(name: str, known: Iterable[str]) -> str:
    return "".join(f" Perhaps {close}?" for close in get_close_matches(name, sorted(known), 1))


@dataclass(frozen=True)
class Member:
    """A row of the sheet."""

    row: int
    cell: Cell
    donor: str
    label: str | None
    """The raters' where they have one, and else the machine's."""
    is_reviewed: bool
    exclusion: str | None

    @property
    def is_overruled(self) -> bool:
        machine = label_meant(self.cell.texts.get("label", ""))
        return self.is_reviewed and machine not in ("", self.label)


@dataclass(frozen=True)
class Design:
    sheet: Sheet
    plan: Plan
    groups: dict[str, list[Member]]
    notes: list[str]

    @classmethod
    def of(cls, cells: Iterable[Cell], sheet: Sheet, plan: Plan) -> Self:
        for code in set(plan.exclude) - CODES:
            raise ReadError(f"There is no flag {code!r} to exclude by.{perhaps(code, CODES)}")
        (joined, notes), overruled = join(cells, sheet), overrules(sheet)
        members = [
            _member(row, cell, donor, overruled[row], plan)
            for row, (cell, donor) in enumerate(zip(joined, sheet.names("donor"), strict=True))
        ]
        groups, spelling = defaultdict(list), dict[str, str]()
        for member, name in zip(members, _group_names(members, sheet, plan.by), strict=True):
            groups[spelling.setdefault(name.casefold(), name)].append(member)
        if nameless := groups.pop("", None):
            notes.append(
                f"Left out, since they have no {plan.by}: {len(nameless)} of the sheet's cells."
            )
        if not 0 < len(groups) <= MAX_GROUPS:
            raise ReadError(
                f"There are {len(groups)} groups by {plan.by!r}, and 1 to {MAX_GROUPS} can be "
                "compared."
            )
        return cls(sheet, plan, dict(groups), notes)

    def compared(self, group: str) -> list[Member]:
        return [member for member in self.groups[group] if member.exclusion is None]

    def donors(self, group: str) -> set[str]:
        return {member.donor for member in self.compared(group)}

    def left_out(self, group: str) -> Counter[str]:
        return Counter(member.exclusion for member in self.groups[group] if member.exclusion)

    def check_donors(self) -> None:
        """Whether donors are paired is never guessed from their names."""
        pairs = {(a, b): self.donors(a) & self.donors(b) for a, b in combinations(self.groups, 2)}
        shared = {pair: donors for pair, donors in pairs.items() if donors}
        if shared and not self.plan.paired:
            (a, b), donors = next(iter(shared.items()))
            raise SharedDonorsError(
                f"The groups {a!r} and {b!r} both have the donor {min(donors)!r}. If it is one "
                "brain, ask for a paired comparison. If donors are numbered within each "
                "group, give each brain a name of its own."
            )
        if pairs and self.plan.paired and not shared:
            raise ReadError("No donor is in two groups, so there is nothing to pair.")
        for column in (c for c in ("age", "sex") if c in self.sheet and shared):
            texts, seen = self.sheet.text(column), dict[str, str]()
            for m in (
                m
                for group in self.groups
                for m in self.compared(group)
                if not is_missing(texts[m.row])
            ):
                if seen.setdefault(m.donor, texts[m.row]).casefold() != texts[m.row].casefold():
                    cause = (
                        f"The donor {m.donor!r} has the {column} {seen[m.donor]} and also "
                        f"{texts[m.row]}"
                    )
                    self.sheet.refuse(
                        m.row, f"{cause}, so these are two brains and cannot be paired"
                    )


def _member(row: int, cell: Cell | None, donor: str, overruled: str, plan: Plan) -> Member:
    if cell is None:
        return Member(row, Cell(""), donor, None, False, "no_result")
    reviewed = overruled or cell.texts.get("reviewed_label")
    label = label_meant(reviewed or cell.texts.get("label", "")) or None
    is_wanted = not plan.label or column_key(label or "") in (
        column_key(label_meant(wanted)) for wanted in plan.label
    )
    causes = [
        *[cell.texts.get("status", "refused")] * ("error" in cell.texts),
        *[UNDETERMINED] * (label == UNDETERMINED),
        *(code for code in (*_UNSOUND, *plan.exclude) if code in cell.flags),
        *["another_label"] * (not is_wanted),
    ]
    return Member(row, cell, donor, label, bool(reviewed), next(iter(causes), None))


def _group_names(members: list[Member], sheet: Sheet, by: str) -> list[str]:
    key = column_key(by)
    if key == "label" and any(member.label for member in members):
        return [
            "" if member.label in (None, UNDETERMINED) else str(member.label) for member in members
        ]
    if by in sheet:
        return (
            sheet.names(by)
            if key == "group"
            else ["" if is_missing(x) else x for x in sheet.text(by)]
        )
    if not any(key in member.cell.texts for member in members):
        raise ReadError(
            f"There is no column {by!r} to group by. {sheet.source} has {', '.join(sheet.header)}; "
            "the results of classify have label."
        )
    return [member.cell.texts.get(key, "") for member in members]
