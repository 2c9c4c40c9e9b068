"""The names of the verdicts."""

VON_ECONOMO = "von_economo"
PYRAMIDAL = "pyramidal"
OTHER = "other"
UNDETERMINED = "undetermined"
