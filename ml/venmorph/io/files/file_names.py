"""Users' file names, made safe to print and to write."""

import re

from venmorph.io.tracings.formats import without_ending

_MAX_BYTES = 200
_MAX_FOLDERS = 8


def printable(text: str) -> str:
    """Escape control characters, so that a file's name cannot move the cursor or start a line."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def safe_stem(name: str) -> str:
    """Reduce a file's name to a stem that any system allows, as near to the user's as possible."""
    return _safe(without_ending(_parts(name)[-1])) or "cell"


def safe_name(name: str) -> str:
    """Reduce a file's name to one that any system allows, and keep its ending."""
    return _safe(_parts(name)[-1]) or "cell"


def safe_folders(name: str) -> list[str]:
    """List the last folders before a file's name, made so that none can lead upwards."""
    return list(filter(None, map(_safe, _parts(name)[:-1])))[-_MAX_FOLDERS:]


def _parts(name: str) -> list[str]:
    return re.split(r"[/\\]", name)


def _safe(part: str) -> str:
    allowed = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in part)
    return allowed.encode()[:_MAX_BYTES].decode(errors="ignore").lstrip(".- ").rstrip(". ")
