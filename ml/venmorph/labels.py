"""The names of the verdicts."""

import re

VON_ECONOMO = "von_economo"
PYRAMIDAL = "pyramidal"
OTHER = "other"
UNDETERMINED = "undetermined"


def words(key: str) -> str:
    """A label or a code as people read it."""
    return re.sub(r"^z ", "Z ", key.replace("_", " ").replace("von economo", "von Economo"))
