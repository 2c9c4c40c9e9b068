"""The endpoints, one router for each topic."""
