"""`score --ledger` through the orders of events that an office produces."""

import pandas as pd
import pytest

import sortyard
from sortyard.coding.made_up import catalogue
from sortyard.errors import InputError, OutputError, SettingsError

BREAD, PASTA, CHEESE = "Verdo rye loaf 500 g", "Korlu spaghetti 1kg", "Bosel cheddar 250g"
ODD = "cordless drill 18V"


def said(rows, product):
    return tuple(rows.loc[product, ["prediction", "status", "decided_by"]])


def test_a_product_is_coded_once_and_a_person_is_never_overridden(office, swapped):
    january = {"001": BREAD, "002": PASTA, "003": CHEESE, "004": BREAD, "005": "", "006": BREAD}
    summary, rows = office.score(january, "2027-01")
    assert (summary["new"], summary["empty"]) == (6, 1)
    assert list(rows.columns) == [
        *(
            "title",
            "prediction",
            "confidence",
            "alternatives",
            "status",
            "decided_by",
            "model_version",
            "period",
        )
    ]
    assert said(rows, "001") == ("01.10", "auto", "model")
    office.decide({"002": "05.20", "003": "02.20"})

    # 001 is respelled, 003 and 004 are renamed, 006 leaves, and the newer model would swap bread and pasta.
    february = {
        "001": " VERDO  Rye lóaf 500g",
        "002": PASTA,
        "003": PASTA,
        "004": CHEESE,
        "005": "",
        "007": BREAD,
    }
    summary, rows = office.score(february, "2027-02", model=swapped)
    assert [summary[name] for name in ("recorded", "new", "changed", "back_to_review")] == [3, 1, 2, 1]
    assert rows.model_version.dropna().to_dict() == {"001": 1, "004": 2, "005": 1, "007": 2}
    assert rows.prediction[["001", "004", "007"]].tolist() == ["01.10", "02.30", "01.20"]
    assert said(rows, "002") == ("05.20", "auto", "person")
    assert said(rows, "003") == ("02.20", "review", "person")
    assert rows.alternatives["003"][0]["label"] == "01.10"

    # January again: its own texts get the codes that they had, and nothing is recorded.
    before = office.rows()
    _, rows = office.score(january, "2027-01", model=swapped)
    assert said(rows, "003") == ("02.20", "auto", "person")
    assert said(rows, "004") == ("01.10", "auto", "model")
    pd.testing.assert_frame_equal(office.rows(), before)

    # The texts change back and 006 returns; only --rescore lets the newer model move anything.
    summary, rows = office.score(january, "2027-03", model=swapped)
    assert said(rows, "003") == ("02.20", "auto", "person")
    assert rows.prediction[["004", "006"]].tolist() == ["01.10", "01.10"]
    summary, rows = office.score(january, "2027-03", model=swapped, rescore=True)
    assert summary["moves"] == [{"from": "01.10", "to": "01.20", "products": 3}]
    assert said(rows, "002") == ("05.20", "auto", "person")

    history = office.run("explain", product="003")["history"]
    assert [(row["cause"], row["period"], row["decided_by"]) for row in history] == [
        ("new", "2027-01", "model"),
        ("review", "2027-01", "person"),
        ("text_changed", "2027-02", "person"),
        ("text_restored", "2027-03", "person"),
    ]


def test_a_period_that_comes_late_leaves_the_present_texts_alone(office):
    office.score({"a": BREAD}, "2027-10")
    _, rows = office.score({"a": CHEESE, "b": PASTA}, "2027-9")
    assert rows.prediction.to_dict() == {"a": "02.30", "b": "01.20"}
    assert office.codes().prediction.to_dict() == {"a": "01.10", "b": "01.20"}
    assert office.codes(period="2027-9").prediction.to_dict() == {"a": "02.30", "b": "01.20"}


def test_daily_rows_scoped_ids_and_numbers(office, variant):
    model = variant("numbers", lambda code: str(int(code.replace(".", ""))), label_type="bigint")
    days = pd.DataFrame(
        [
            ("a|b", 7, "9.1.2027", CHEESE, 1.0),
            ("a|b", 7, "10.1.2027", BREAD, 1.1),
            ("c", 7, "9.1.2027", PASTA, 2.0),
            ("c", 7, "10.1.2027", PASTA.upper(), 2.1),
        ],
        columns=["shop", "id", "day", "title", "price"],
    )
    given = {"model": model, "id": "shop,id"}
    with pytest.raises(InputError, match=r"different texts: 'a%7Cb\|7'\. .*--latest-by"):
        office.score(days, **given)
    assert not office.ledger.exists()
    _, rows = office.score(days, latest_by="day", **given)
    assert rows.set_index("price").prediction.to_dict() == {1.0: 110, 1.1: 110, 2.0: 120, 2.1: 120}

    office.run("review_import", input=office.file("ID;Shop;Label\n7.0;c;230.0\n"))
    summary, rows = office.score(days[1:].astype({"id": float}), model=model, id=None)
    assert (summary["recorded"], rows.set_index("price").prediction[2.0]) == (0, 230)
    assert office.codes().set_index("shop").prediction.to_dict() == {"a|b": 110, "c": 230}
    with pytest.raises(SettingsError, match="knows products by 'shop', 'id'"):
        office.score(days, model=model)


def test_a_single_file_keeps_the_order_of_the_input_and_its_own_columns(office):
    month = pd.DataFrame(
        {"code": ["3", "1", "2", "1"], "title": [BREAD, PASTA, CHEESE, PASTA], "status": "x"}
    )
    office.run("score", model="food", id="code", input=month, output=office.folder / "out.csv")
    rows = pd.read_csv(office.folder / "out.csv", dtype=str)
    pd.testing.assert_frame_equal(rows[month.columns], month)
    assert rows.prediction.tolist() == ["01.10", "01.20", "02.30", "01.20"]
    assert set(rows.sortyard_status) == {"auto"}


def test_what_cannot_be_a_ledger_or_an_id_is_refused(office):
    with pytest.raises(InputError, match=f"blank in 'id', such as '{ODD}'"):
        office.score({"1": BREAD, " ": ODD})
    with pytest.raises(OutputError, match="is the ledger"):
        office.score({"1": BREAD}, output=office.ledger)
    with pytest.raises(InputError, match="is no ledger"):
        office.score({"1": BREAD}, ledger=office.file("a,b\n"), overwrite=True)
    with pytest.raises(InputError, match="no ledger at"):
        office.decide({"1": "01.10"})
    assert not office.ledger.exists()


def test_removing_a_review_rule_does_not_let_a_newer_model_in(office, swapped):
    titles = {"bread": "Verdo rye loaf"}
    office.score(titles, rules=office.file("rules:\n- name: check\n  words: loaf\n  review: true\n", ".yaml"))
    _, rows = office.score(titles, model=swapped, rules=office.file("rules: []", ".yaml"))
    assert rows.loc["bread", ["prediction", "decided_by", "model_version"]].tolist() == ["01.10", "model", 1]


def test_a_missing_column_does_not_make_every_text_look_changed(office):
    rows = catalogue(100)
    sortyard.train(input=rows, text="shop,title", label="code", model="wide", home=office.common["home"])
    office.score(rows, model="wide")
    with pytest.raises(InputError, match="follows the text of 'shop', 'title'"):
        office.score(rows.drop(columns="shop"))
