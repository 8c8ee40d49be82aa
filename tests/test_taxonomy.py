import pandas as pd
import pytest

from sortyard.coding.taxonomy import Taxonomy
from sortyard.errors import InputError


def read(spark, rows, names=("Code", "Title", "Parent")):
    return Taxonomy.of(spark.createDataFrame(rows, list(names)), "codes.csv")


def test_paths_and_accuracy_at_each_level(spark):
    taxonomy = read(spark, [("01.1", "Food", "01"), ("01.1.1", "Bread", "01.1 "), ("01.1.2", "Meat", "01.1")])
    assert taxonomy.path("01.1.2") == ["01", "01.1", "01.1.2"]
    assert taxonomy.unknown(["01", "1.1"]) == ["1.1"]
    pairs = pd.DataFrame({"truth": "01.1.1", "prediction": ["01.1.1", "01.1.2", None], "weight": [2, 1, 1]})
    assert taxonomy.accuracy_by_level(pairs) == [0.75, 0.75, 0.5]


@pytest.mark.parametrize(
    ("rows", "names", "cause"),
    [
        ([("a", "b"), ("b", "a")], ("code", "parent"), "its own ancestor"),
        ([("a", "b"), ("a", "c")], ("label", "parent"), "two titles or parents"),
        ([("a", "b")], ("x", "y"), "needs `code`"),
    ],
)
def test_a_broken_taxonomy_is_refused(spark, rows, names, cause):
    with pytest.raises(InputError, match=cause):
        read(spark, rows, names)
