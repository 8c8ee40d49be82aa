"""How much of a workbook or an ARFF file, which pass through the driver, is read."""

from sortyard.errors import InputError

MOST_COLUMNS = 10_000
MOST_CELLS = 20_000_000
MOST_CHARACTERS = 300_000_000


def within(amount: int, most: int, unit: str, file: str) -> int:
    if amount > most:
        remedy = "Keep the columns that you need." if unit == "columns" else "Save it as CSV or Parquet."
        raise InputError(f"{file} has more than {most:,} {unit}.", remedy)
    return amount
