"""Users' file names, made safe to print and to write."""

import re
from pathlib import PurePosixPath

from venmorph.io.formats import without_ending


def printable(text: str) -> str:
    """A file's name must not be able to move the cursor or start a line."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def safe_stem(name: str) -> str:
    """A plain file name, without its ending, made from any text."""
    base = PurePosixPath(name.replace("\\", "/")).name
    plain = re.sub(r"[^\w.-]+", "_", without_ending(base)).strip(".-")
    return plain.encode()[:120].decode(errors="ignore") or "cell"
