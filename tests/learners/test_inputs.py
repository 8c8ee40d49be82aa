import pytest

from sortyard.coding.made_up import CLASSES, catalogue
from sortyard.errors import InputError
from sortyard.learners.inputs import choose_inputs

ROWS = catalogue(300).dropna()


def test_without_text_the_useful_columns_are_chosen(spark):
    more = {"class name": [CLASSES[code][0] for code in ROWS.code], "ref": "A-" + ROWS.id, "unit": "each"}
    frame = spark.createDataFrame(ROWS.assign(weight=1.5, note=ROWS.title, **more))
    inputs, left_out = choose_inputs(frame, "CODE", None, ["note"])
    assert inputs == ["shop", "title"]
    assert left_out == {
        "id": "not text",
        "price": "not text",
        "weight": "not text",
        "class name": "restates the label",
        "ref": "an identifier",
        "unit": "empty or constant",
    }


def test_the_label_is_never_an_input(spark):
    with pytest.raises(InputError, match="names the label"):
        choose_inputs(spark.createDataFrame(ROWS), "code", ["title", "Code"], [])
