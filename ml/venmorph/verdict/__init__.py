"""From a checked cell to a verdict: prepare, vote, explain, word."""
