"""Durable batch scoring: the database, and the workers that share it."""
