"""Spark and its jars, tables, and the model registry."""
