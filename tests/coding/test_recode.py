import pandas as pd
import pytest

from sortyard.coding import editions
from sortyard.coding.book import Book, in_order
from sortyard.coding.ledger import Ledger
from sortyard.coding.taxonomy import Taxonomy
from sortyard.errors import InputError, ModelError, SettingsError

TITLES = {
    "bread": "Verdo rye loaf",
    "pasta": "Korlu spaghetti",
    "cheese": "Bosel cheddar",
    "a": "drill",
    "b": "socks",
}
MOVES = [("01.10", "1.A"), ("01.20", "1.A"), ("02.30", "2.B"), ("02.30", "2.C"), ("03.10", "3.D")]


def test_codes_move_splits_wait_and_old_models_are_refused(office, variant):
    office.score(TITLES, "2027-01")
    path = office.folder / "old.csv"
    office.run("review_export", output=path, audit=0)
    office.decide({"a": "03.10"})
    mapping = office.file(pd.DataFrame(MOVES, columns=["coicop_1999", "coicop_2018"]))
    summary = office.run("recode", mapping=mapping)
    assert (summary["edition"], summary["split"]) == (2, ["02.30"])
    assert office.run("recode", mapping=mapping)["edition"] == 2
    with pytest.raises(ModelError, match="old edition"):
        office.score(TITLES, "2027-02")
    with pytest.raises(InputError, match="It is of an old edition"):
        office.decide({"b": "01.20"})
    stale = pd.read_csv(path, dtype=str).query("id == 'b'").assign(label="01.20")
    office.run("review_import", input=office.file(stale))

    model = variant("next", lambda code: {"01.20": "2.C"}.get(code, dict(MOVES[::-1]).get(code, code)))
    summary, rows = office.score(TITLES, "2027-02", model=model)
    assert rows.prediction.to_dict() == {
        "bread": "1.A",
        "pasta": "1.A",
        "cheese": "2.B",
        "a": "3.D",
        "b": "1.A",
    }
    assert (summary["recorded"], rows.index[rows.status == "review"].tolist()) == (0, ["cheese"])
    assert rows.alternatives["cheese"][0]["label"] == "2.C"
    assert office.codes(period="2027-01").prediction["pasta"] == "01.20"

    ledger = Ledger.at(str(office.ledger))
    first_set = office.spark.createDataFrame(pd.DataFrame({"code": ["01.20", "02.30", "05.10"]}))
    assert [row.code for row in ledger.move_labels(first_set, "code")[0].collect()] == ["1.A", None, "05.10"]


def test_a_mapping_that_only_swaps_codes_still_tells_models_and_labels_apart(spark):
    first = Book(["id"], ["title"], codes=["1", "2"], models=["used"])
    book, _ = editions.next_edition(first, [("1", "2"), ("2", "1")], Taxonomy())
    ended = book.editions[0].ended
    for run, trained in (("used", ended + 1), ("unused", ended - 1)):
        with pytest.raises(ModelError, match="old edition"):
            editions.check_model(book, "m/1", run, ["1", "2"], lambda trained=trained: trained)
    editions.check_model(book, "m/2", "newer", ["1", "2"], lambda: ended + 1)
    labels = spark.createDataFrame(pd.DataFrame({"code": [1]}))
    with pytest.raises(InputError, match="--edition"):
        editions.move_labels(labels, "code", book, None)
    assert editions.move_labels(labels, "code", book, 1)[0].first().code == "2"


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("1.1", "5")], "'1.1' where the ledger has '01.10'"),
        ([("01.10", "03.11;03.12")], "a row of its own"),
        ([("5", "01.10")], "none of the ledger's codes"),
    ],
)
def test_a_mapping_that_does_not_fit_is_refused(pairs, message):
    with pytest.raises(InputError, match=message):
        editions.next_edition(Book(["id"], ["title"], codes=["01.10", "02.20"]), pairs, Taxonomy())


def test_nothing_moves_a_code_twice_or_back(office, variant):
    rules = office.file("rules:\n- name: loaves\n  words: loaf\n  code: 01.10\n", ".yaml")
    office.score(TITLES, rules=rules)
    with pytest.raises(InputError, match="not a header"):
        office.run("recode", mapping=office.file("02.30,02.31\n02.30,02.32\n"))
    office.run("recode", mapping=office.file("old,new\n01.10,01.20\n01.20,01.10\n"))
    with pytest.raises(InputError, match="applied already"):
        office.run("recode", mapping=office.file("old,new\n01.10,01.20\n01.20,01.10\n02.30,02.31\n"))
    with pytest.raises(SettingsError, match=r"'loaves' still gives '01.10'"):
        office.score(TITLES, rules=rules, model=variant("renumbered", lambda code: code))
    assert office.codes().prediction["bread"] == "01.20"


def test_periods_are_ordered_by_date_or_else_by_arrival():
    assert in_order(["2027-10", "2026-12", "2027-9"]) == ["2026-12", "2027-9", "2027-10"]
    assert in_order(["jan", "feb", "2026"]) == ["jan", "feb", "2026"]
