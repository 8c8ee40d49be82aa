"""Columns of numbers, dates and categories: reading, preparing, selecting and balancing them."""
