"""The shipped models, as package data. MODEL_CARD.md describes them."""
