"""The models that vote on a cell, and the folder that stores them."""
