"""Mannerly on a PostgreSQL at a distance."""
