"""Sortyard."""
