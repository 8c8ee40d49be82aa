"""A seeded table in which `size` and `colour` decide the labels, and the other columns are noise."""

import numpy as np
import pandas as pd


def table(rows, seed=0):
    random = np.random.default_rng(seed)
    size, colour = random.uniform(0, 10, rows), random.choice(["red", "green", "blue"], rows)
    price = 3 * size + 20 * (colour == "red") + random.normal(0, 1, rows)
    return pd.DataFrame(
        {
            "the.size": size.round(3),
            "colour": colour,
            "noise": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows).round(3)),
            "day": pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 300, rows), "D"),
            "price": price.round(3),
            "grade": np.where(colour == "red", "hot", np.where(price > 15, "high", "low")),
        }
    )
