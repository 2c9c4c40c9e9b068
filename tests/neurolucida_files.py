"""One synthetic cell, written in each of Neurolucida's three formats."""

import struct
from dataclasses import dataclass, field
from xml.sax.saxutils import quoteattr

import numpy as np


@dataclass
class Branch:
    points: list
    children: list = field(default_factory=list)
    ending: str = "Normal"
    n_spines: int = 0


def line(start, end, diameters, **rest):
    """Nine points on a grid of eighths, which single precision holds exactly."""
    points = np.linspace([*start, diameters[0]], [*end, diameters[1]], 9)
    return Branch((np.round(8 * points) / 8).tolist(), **rest)


def spiny_cell(*more_contours):
    """Contours as (name, closed, points), and trees as (type, branch)."""
    soma = [
        [x, y, 0, 1]
        for x, y in ((0, 20), (4, 12), (6, 0), (4, -12), (0, -20), (-4, -12), (-6, 0), (-4, 12))
    ]
    brush = [
        line((x / 16, -124, 0), (x, -190, x / 4), (1.25, 0.5), n_spines=1)
        for x in (-48, -16, 16, 48)
    ]
    brush[0].ending = "Incomplete"
    trees = [
        ("Apical", line((0, 20, 0), (0, 340, 8), (6, 1), n_spines=16)),
        ("Dendrite", line((0, -20, 0), (0, -116, 0), (6, 5), children=brush, n_spines=3)),
        ("Axon", line((1, -104, 0), (64, -300, 4), (1, 0.75))),
    ]
    return [("CellBody", True, soma), *more_contours], trees


def as_asc(contours, trees):
    def points(rows):
        return "".join("({} {} {} {})\n".format(*row) for row in rows)

    def branch(b):
        split = (
            "(\n" + "|\n".join(map(branch, b.children)) + ")\n" if b.children else b.ending + "\n"
        )
        return (
            points(b.points) + "<(1 1 1 1)>\n" * b.n_spines + '(Dot (Name "m") (1 2 3 4))\n' + split
        )

    return "".join(
        [
            *(
                f'("{name}" '
                f"{'(CellBody)' if name == 'CellBody' else '(Closed)' * closed}\n{points(rows)})\n"
                for name, closed, rows in contours
            ),
            '((Color RGB (1, 2, 3)) (Font "Arial (Body)" 9) ; note\n (1 2 3 4) "a (label)")\n',
            *(f"((Color Red) ({kind})\n{branch(root)})\n" for kind, root in trees),
        ]
    ).encode()


def as_xml(contours, trees):
    def points(rows):
        return "".join('<point x="{}" y="{}" z="{}" d="{}"/>\n'.format(*row) for row in rows)

    def branch(b, tag="branch", more=""):
        spines = '<spine><point x="1" y="1" z="1" d="1"/></spine>\n' * b.n_spines
        inner = points(b.points) + spines + "".join(map(branch, b.children))
        return f'<{tag} {more} leaf="{b.ending}">{inner}</{tag}>'

    outlines = (
        f'<contour name={quoteattr(name)} closed="{str(closed).lower()}">{points(rows)}</contour>'
        for name, closed, rows in contours
    )
    stems = (branch(root, "tree", f'type="{kind}"') for kind, root in trees)
    return "".join(["<mbf>", *outlines, *stems, "</mbf>"]).encode()


def as_dat(contours, trees):
    """With the two faults of real files: a marker's size, and that of block 0210."""

    def block(tag, body, size_error=0):
        return struct.pack("<HI", tag, len(body) + 6 + size_error) + body

    def listed(tag, items):
        return block(tag, struct.pack("<H", len(items)) + b"".join(items))

    def point(row):
        return block(0x0101, struct.pack("<4fH", *row, 0))

    def points(rows):
        return listed(0x0103, [point(row) for row in rows])

    def properties(*names):
        return listed(0x0105, [block(0x0104, block(1, name.encode()) + bytes(2)) for name in names])

    marker = block(
        0x0204, block(1, b"Dot") + bytes(4) + properties("Name") + points([(1, 2, 3, 4)]), 2
    )

    def branch(b, skip=0):
        head = struct.pack(
            "<HH", 7 if b.children else {"Normal": 0, "Incomplete": 4}[b.ending], len(b.children)
        )
        spines = listed(0x0207, [block(0x0206, point((1, 1, 1, 1)))] * b.n_spines)
        rest = listed(0x0205, [marker]) + spines + b"".join(map(branch, b.children))
        return block(0x0203, head + points(b.points[skip:]) + rest, 2)

    blocks = [block(0x0210, bytes(6), -2), listed(0x0205, [marker])]
    for name, closed, rows in contours:
        tags = properties(*["CellBody"] * (name == "CellBody"))
        blocks.append(
            block(
                0x0201, block(1, name.encode()) + struct.pack("<H6x", closed) + tags + points(rows)
            )
        )
    for kind, root in trees:
        head = struct.pack("<H6x", ["Axon", "Dendrite", "Apical"].index(kind)) + properties()
        blocks.append(block(0x0202, head + point(root.points[0]) + branch(root, skip=1), 2))
    return b"\x04V3 DAT file".ljust(70, b"\0") + b"".join(blocks) + b"\xdd\xcc\xbb\xaa"


WRITERS = {"cell.asc": as_asc, "cell.xml": as_xml, "cell.dat": as_dat}
