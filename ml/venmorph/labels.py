"""The names of the verdicts."""

VON_ECONOMO = "von_economo"
PYRAMIDAL = "pyramidal"
UNDETERMINED = "undetermined"
