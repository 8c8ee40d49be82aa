"""Learners, and the table of their names."""
