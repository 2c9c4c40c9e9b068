"""Receive a form's files onto disk as they arrive, within limits.

Starlette's own parser keeps up to a megabyte of every part in memory and has no limit on the
whole, which an archive of ten thousand files would find. The files share one temporary file with
no name, which the system removes however this process ends.
"""

import io
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import IO, Any, Literal

from fastapi import HTTPException, Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from venmorph.io import limits

_HOW = 'Send a multipart form with the file in a field named "file": curl -F file=@cell.swc.'
_MAX_HEADER_BYTES = 4096
# Most cells are smaller than this, and never touch the disk.
_IN_MEMORY_BYTES = 500_000


@dataclass(frozen=True)
class Received:
    """An uploaded file: the sender's text for its name, and its stretch of the temporary file."""

    name: str
    spool: IO[bytes]
    start: int
    size: int

    def open(self, _mode: Literal["rb"] = "rb") -> IO[bytes]:
        return io.BufferedReader(_Stretch(self))

    def read(self) -> bytes:
        return limits.read_file(self.open)


class _Stretch(io.RawIOBase):
    def __init__(self, file: Received) -> None:
        self._file = file
        self._at = 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max((0, self._at, self._file.size)[whence] + offset, 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.spool.seek(self._file.start + min(self._at, self._file.size))
        data = self._file.spool.read(max(min(len(buffer), self._file.size - self._at), 0))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def file_form(many: bool) -> dict[str, Any]:
    """Describe the upload form for OpenAPI."""
    file = {"type": "string", "format": "binary"}
    field = {"type": "array", "items": file} if many else file
    schema = {"type": "object", "required": ["file"], "properties": {"file": field}}
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    }


@asynccontextmanager
async def received_files(
    request: Request, max_bytes: float, max_files: int
) -> AsyncIterator[list[Received]]:
    """Receive the request's files, and delete them when the block is left."""
    too_large = HTTPException(413, f"The upload is past the limit of {max_bytes / 1e6:g} MB.")
    if int(request.headers.get("content-length") or 0) > max_bytes:
        raise too_large
    kind, parameters = parse_options_header(request.headers.get("content-type"))
    if kind != b"multipart/form-data" or not parameters.get(b"boundary"):
        raise HTTPException(422, _HOW)

    with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as spool:
        form = _Form(spool, max_files)
        size = 0
        try:
            parser = MultipartParser(parameters[b"boundary"], form.callbacks())
            async for chunk in request.stream():
                if (size := size + len(chunk)) > max_bytes:
                    raise too_large
                parser.write(chunk)
        except FormParserError:
            raise HTTPException(422, f"The form is malformed. {_HOW}") from None
        if not form.is_whole or not form.files:
            raise HTTPException(422, f"The form is empty or cut short. {_HOW}")
        yield form.files


class _Form:
    def __init__(self, spool: IO[bytes], max_files: int) -> None:
        self.spool = spool
        self.max_files = max_files
        self.files: list[Received] = []
        self.is_whole = False
        self.head = bytearray()

    def callbacks(self) -> Any:
        return {
            "on_header_field": self.add_to_head,
            "on_header_value": self.add_to_value,
            "on_header_end": lambda: self.head.extend(b"\n"),
            "on_headers_finished": self.start_part,
            "on_part_data": self.write,
            "on_part_end": self.end_part,
            "on_end": lambda: setattr(self, "is_whole", True),
        }

    def add_to_head(self, data: bytes, start: int, end: int) -> None:
        self.add_to_value(data[start:end].lower(), 0, end - start)

    def add_to_value(self, data: bytes, start: int, end: int) -> None:
        self.head += data[start:end]
        if len(self.head) > _MAX_HEADER_BYTES:
            raise HTTPException(422, "A file's name is too long.")

    def start_part(self) -> None:
        # Each line of the head is a header's name in lower case, with its value straight after.
        disposition = bytes(self.head).partition(b"content-disposition")[2].partition(b"\n")[0]
        self.head.clear()
        _, parameters = parse_options_header(disposition)
        if parameters.get(b"name") != b"file":
            raise HTTPException(422, f"{_HOW} Options go in the URL, such as ?units=nm.")
        if len(self.files) == self.max_files:
            if self.max_files == 1:
                raise HTTPException(422, "Send one file here. POST /jobs takes many.")
            raise HTTPException(413, f"The upload is past the limit of {self.max_files:,} files.")
        name = parameters.get(b"filename", b"").decode(errors="replace").replace("\x00", "?")
        self.files.append(Received(name or "cell.swc", self.spool, self.spool.tell(), 0))

    def write(self, data: bytes, start: int, end: int) -> None:
        self.spool.write(data[start:end])

    def end_part(self) -> None:
        self.files[-1] = replace(self.files[-1], size=self.spool.tell() - self.files[-1].start)
