"""Tables for model cards and terminals."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Format a Markdown table with its columns lined up."""
    lines = [[_plain(cell) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def _plain(cell: object) -> str:
    text = "".join(c if c.isprintable() else " " for c in str(cell))
    return text.replace("|", r"\|").replace("<", r"\<")
