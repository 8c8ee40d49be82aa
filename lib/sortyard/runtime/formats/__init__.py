"""File formats: one module for each that needs more than a call to Spark."""
