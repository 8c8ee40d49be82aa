"""Count each topic's documents by date."""

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.runtime.dates import read_dates

_MOST_PERIODS = 40
_STRAYS = 0.002


def counts_by_period(placed: DataFrame) -> pd.DataFrame:
    """Periods by topic ids, from the columns `date` and `cluster`. Rows with no readable date are left out.

    Periods are months, quarters or years, whichever gives at most 40. The first and last take in strays,
    so that one mistyped year does not stretch the axis.
    """
    month = F.date_format(read_dates(placed, "date", guess=True), "yyyy-MM").alias("month")
    dated = placed.select(month, "cluster").where(F.col("cluster").isNotNull())
    counts = dated.groupBy("month", "cluster").count().toPandas().dropna().sort_values("month")
    if counts.empty:
        return pd.DataFrame()
    passed = counts["count"].cumsum() / counts["count"].sum()
    first, last = (counts["month"][passed >= share].iloc[0] for share in (_STRAYS, 1 - _STRAYS))
    months = pd.PeriodIndex(counts["month"].clip(first, last), freq="M")
    units = "Y" if (months.month == 1).all() else "MQY"
    spans = [pd.period_range(first, last, freq=unit) for unit in units]
    span = next((each for each in spans if len(each) <= _MOST_PERIODS), spans[-1])
    table = counts.groupby([months.asfreq(span.freq), "cluster"])["count"].sum().unstack(fill_value=0)
    return table.reindex(span, fill_value=0)
