"""What a file is, by its content. This is the one place that tells."""

import codecs
import re

from venmorph.errors import ReadError
from venmorph.io.tracings.formats import FORMATS, SWC, Format, format_of

_AS_SWC = "Export it as SWC."
_SEE_A_BATCH = "Score it as a batch, or unpack it."
_FAILED = "The download probably failed."
# How each kind of file that is not read starts, and what to do about it.
_NOT_READ = {
    rb"\x1f\x8b": "This is gzip data, not text. Add .gz to the file's name, or unpack it.",
    rb"PK\x03\x04": f"This is a zip archive or a workbook. {_SEE_A_BATCH}",
    rb".{257}ustar": f"This is a tar archive. {_SEE_A_BATCH}",
    rb"(<\?xml[^>]*>\s*)?(<!doctype html|<html)": f"This is a web page. {_FAILED}",
    rb"version https://git-lfs": f"This is only Git LFS's pointer to a file. {_FAILED}",
    rb'\{.*"(neurons|allenId|parentNumber)"': f"This is a tracing as MouseLight's JSON. {_AS_SWC}",
    rb"(?![#;(<]|\d).*\bpt3d(add|clear) ?\(|[^#;<]*\bcreate +soma\b": (
        "This is a model in NEURON's HOC language. Send the tracing that it was made from, or "
        "export it from NEURON's ModelView as NeuroML."
    ),
    rb"\{|\[\s*[\[{\"]": f"This is JSON, and no tracing. {_FAILED}",
    rb"<.*<morphml\b|<.*morphml\.org": "This is NeuroML 1. Convert it to NeuroML 2, or to SWC.",
    rb"(<[?!].*)?<things\b": f"This is a skeleton of KNOSSOS or WEBKNOSSOS. {_AS_SWC}",
    rb"# ?(AmiraMesh|HyperMesh|Avizo)": f"This is a file of Amira. {_AS_SWC}",
    rb"ply\r?\n|solid |OFF\r?\n|([#mog][^\n]*\n\s*)*v -?\d": (
        "This is a mesh, and no tracing. Make a skeleton of it first."
    ),
    rb"II\*\0|MM\0\*|II\+\0|\x89PNG|\xff\xd8\xff|%PDF": "This is a picture, and no tracing.",
    rb"\xd0\xcf\x11\xe0": "This is an old .xls workbook. Save it as CSV, and name that .swc.",
}
_FLAGS = re.IGNORECASE | re.DOTALL
_PATTERNS = {re.compile(pattern, _FLAGS): cause for pattern, cause in _NOT_READ.items()}
# SNT's files start with a long DTD.
_LOOKED_AT_BYTES = 4000


def identify(name: str, data: bytes) -> Format:
    """Choose the format to read a file as.

    A file whose name says another format may be a mix-up, and is refused.
    """
    named = format_of(name) or SWC
    start = data[:_LOOKED_AT_BYTES].removeprefix(codecs.BOM_UTF8).lstrip()
    for pattern, cause in _PATTERNS.items():
        if pattern.match(start):
            raise ReadError(cause, 1)
    found = next((f for f in FORMATS if re.match(f.signature, start, _FLAGS)), named)
    if found is named and start.startswith(b"<?xml") and not named.is_xml:
        raise ReadError(
            f"This is XML, not {named.title}. If Neurolucida wrote it, name it .xml.", 1
        )
    if found is named or (found.is_xml and named.is_xml):
        return found
    raise ReadError(
        f"This looks like {found.title}, not {named.title}. Name it {found.endings[0]}.", 1
    )
