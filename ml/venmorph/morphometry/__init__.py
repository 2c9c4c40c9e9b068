"""Morphometrics: true quantities, and the study's L-Measure columns."""
