"""Bytes to text, for every file that people type or export."""

from bs4.dammit import UnicodeDammit

# Latin-1 takes any bytes, so that a comment in another encoding cannot spoil the numbers.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]


def decode(data: bytes) -> str:
    """Decode text by its byte order mark, or else by the first encoding that fits."""
    if not data:
        return ""  # The library would log that it could not decode it.
    text = UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""
    for mark in "\x00\x1a":  # Padding, and DOS's end mark. Looking is quicker than replacing.
        if mark in text:
            text = text.replace(mark, "")
    return text
