"""Bytes to text, for every file that people type or export."""

from charset_normalizer import from_bytes

# Latin-1 takes any bytes, so that a comment in another encoding cannot spoil the numbers.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """Tables of numbers look like noise to the detector, so no text is too untidy for it."""
    found = from_bytes(data, threshold=99, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    return str(found.best()).replace("\x00", "").replace("\x1a", "")  # Padding, and DOS's end mark.
