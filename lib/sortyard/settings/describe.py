"""Settings of `describe`."""

from typing import Literal

from pydantic import Field

from sortyard.settings.base import Names, Period, Reading
from sortyard.settings.learning import Task


class DescribeSettings(Reading):
    """Show what a table holds: classes, frequent words, missing values, outliers and correlations."""

    label: str | None = Field(None, description="the column that a model would learn to predict")
    text: Names = Field([], description="the columns whose words are counted; by default all of text")
    categories: Names = Field([], description="columns of numbers that stand for categories")
    drop: Names = Field([], description="columns not to describe")
    task: Literal["auto", Task] = Field("auto", description="whether the label is a class or a quantity")
    period: Period | None = Field(None, description="the period to describe, of a table kept by period")
