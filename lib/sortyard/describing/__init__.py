"""What a table holds: counts over all its rows, and shapes from a sample."""
