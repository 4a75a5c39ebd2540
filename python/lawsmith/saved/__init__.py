"""Saved models: the file, its schema, and the migration of older files."""
