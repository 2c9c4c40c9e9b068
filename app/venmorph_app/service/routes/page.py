"""The web page and its files. The service serves every one, so it works offline."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

import venmorph

_WEB = Path(__file__).parents[2] / "web"
_EXAMPLES = Path(venmorph.__file__).parent / "examples"
_POLICY = "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'"


def install(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_WEB / "index.html", headers={"Content-Security-Policy": _POLICY})

    app.mount("/static/examples", StaticFiles(directory=_EXAMPLES))
    app.mount("/static", StaticFiles(directory=_WEB))
