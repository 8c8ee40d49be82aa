"""Lines and dots on two axes, laid out for the macro `plot` of `plots.html`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

MOST_DOTS = 1_500
COLOURS = ("#17638f", "#c2571a", "#2f8a4c", "#8b4aa8", "#b3273e", "#7a6a1c", "#0f8c8c", "#5b6675")
_LEFT, _TOP, _WIDTH, _HEIGHT = 72, 12, 386, 250


def plot(
    x_title: str, y_title: str, series: Mapping[str, tuple[Any, Any]], dots: bool = False, guide: str = ""
) -> dict[str, Any]:
    """`series` has the x and y values by name. The `guide` is dashed: the `diagonal` or the `zero` line."""
    xs, ys = (np.concatenate([np.asarray(each[axis], float) for each in series.values()]) for axis in (0, 1))
    if guide == "diagonal":
        xs = ys = np.r_[xs, ys]
    x_ticks, y_ticks = _ticks(xs), _ticks(np.r_[ys, 0] if guide == "zero" else ys)

    def points(x: Any, y: Any) -> list[list[float]]:
        across = np.interp(x, x_ticks[[0, -1]], [_LEFT, _LEFT + _WIDTH])
        return np.c_[across, np.interp(y, y_ticks[[0, -1]], [_TOP + _HEIGHT, _TOP])].round(1).tolist()

    ends = x_ticks[[0, -1]]
    return {
        "x_title": x_title,
        "y_title": y_title,
        "dots": dots,
        "x_ticks": [
            (x, f"{tick:,.6g}") for (x, _), tick in zip(points(x_ticks, x_ticks), x_ticks, strict=True)
        ],
        "y_ticks": [
            (y, f"{tick:,.6g}") for (_, y), tick in zip(points(y_ticks, y_ticks), y_ticks, strict=True)
        ],
        "guide": points(ends, ends * (guide == "diagonal")) if guide else [],
        "series": [
            {"name": name, "colour": colour, "points": points(*values)}
            for (name, values), colour in zip(series.items(), COLOURS, strict=False)
        ],
    }


def residual_plots(truth: Any, prediction: Any) -> dict[str, dict[str, Any]]:
    """The rows are in random order, so the first are a sample."""
    truth, prediction = np.asarray(truth)[:MOST_DOTS], np.asarray(prediction)[:MOST_DOTS]
    return {
        "Predicted against true": plot("true", "predicted", {"": (truth, prediction)}, True, "diagonal"),
        "Residuals": plot(
            "predicted", "true less predicted", {"": (prediction, truth - prediction)}, True, "zero"
        ),
    }


def epoch_plots(epochs: Sequence[Mapping[str, float]], name: str = "") -> dict[str, dict[str, Any]]:
    """A network's loss and accuracy, on the rows that it learned from and those that it watched."""
    numbers = [each["epoch"] for each in epochs]
    return {
        f"{name or 'The network'}: {measure} by epoch": plot(
            "epoch",
            measure,
            {
                rows: (numbers, [each[key] for each in epochs])
                for rows, key in (("training rows", measure), ("held-out rows", f"watched_{measure}"))
            },
        )
        for measure in (("loss", "accuracy") if epochs else ())
    }


def _ticks(values: np.ndarray) -> np.ndarray:
    """Round numbers that span the values."""
    low, high = np.nanmin(values), np.nanmax(values)
    rough = (high - low) / 5 or abs(high) or 1
    unit = 10 ** np.floor(np.log10(rough))
    step = unit * next(each for each in (1, 2, 5, 10) if unit * each >= rough * 0.999)
    first = np.floor(low / step + 1e-9)
    return np.arange(first, max(first + 1, np.ceil(high / step - 1e-9)) + 1) * step + 0.0
