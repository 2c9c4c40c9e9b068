"""Tables and figures as answers."""

from typing import Annotated, Literal

from fastapi import Response
from pydantic import Field

from venmorph.io.tables import Table

Step = Annotated[float, Field(ge=0.1, le=1e6, description="Between Sholl's spheres, in µm")]
TableFormat = Literal["csv", "xlsx"]
FigureFormat = Literal["png", "svg", "pdf"]
TABLE_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
FIGURE_TYPES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}


def table_file(table: Table, format: str) -> Response:
    """CSV is plain UTF-8 here. The page adds the mark that Excel needs."""
    content = table.as_file(format) if format == "xlsx" else "".join(table.csv_lines())
    return Response(content, media_type=TABLE_TYPES[format])
