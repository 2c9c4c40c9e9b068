"""The tree, its soma, edits to it, flags and array types: what all else is built on."""
