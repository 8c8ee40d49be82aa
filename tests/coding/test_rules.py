import pandas as pd
import pytest

from sortyard.coding.matching import MATCHED, Matcher
from sortyard.coding.rules import Rules
from sortyard.errors import SettingsError

RULES = """
codes: [09.90]
rules:
  - {name: drills, words: [drill*, wiertarka], code: 09.90}
  - {name: cheap cheese, words: cheddar, columns: {Shop: [corner], price: {below: 2}}, review: true}
  - {name: power tools, pattern: '\\d+ ?v\\b', code: 01.10}
  - {name: never, words: zeppelin, code: 01.10}
"""
TABLE = pd.DataFrame(
    [
        ("1", "Cordless DRILLS 18V", "x", "9"),
        ("2", "Bosel cheddar 250g", "Corner", "1,50"),
        ("3", "Bosel cheddar 250g", "Corner", "2.50"),
    ],
    columns=["id", "title", "shop", "price"],
)
EXPECTED = {
    "1": ["09.90", "auto", "rule", "drills"],
    "2": ["02.30", "review", "rule", "cheap cheese"],
    "3": ["02.30", "auto", "model", None],
}


def outcomes(rows):
    return rows[["prediction", "status", "decided_by", "rule"]].T.to_dict("list")


def test_rules_beat_the_model_and_are_counted(office):
    summary, rows = office.score(TABLE, rules=office.file(RULES, ".yaml"), ledger=None)
    assert outcomes(rows) == EXPECTED
    assert [(rule["hits"], rule["first"]) for rule in summary["rules"]] == [(1, 1), (1, 1), (1, 0), (0, 0)]
    assert summary["rule_conflicts"] == [{"rule": "drills", "over": "power tools", "rows": 1}]
    assert summary["rules_never_matched"] == ["never"]


def test_the_ledger_follows_the_rules_as_they_change(office, swapped):
    table = pd.concat([TABLE, TABLE[:1].assign(id="4"), TABLE[:1].assign(id="5", title="Verdo rye loaf")])
    _, rows = office.score(table, rules=office.file(RULES, ".yaml"))
    assert outcomes(rows.loc[list(EXPECTED)]) == EXPECTED
    office.decide({"4": "05.10"})

    edited = (
        "rules:\n  - {name: drills, words: drills, code: 05.20}\n  - {name: rye, words: rye, code: 03.10}"
    )
    _, rows = office.score(table, rules=office.file(edited, ".yaml"))
    assert rows.prediction.to_dict() == {"1": "05.20", "2": "02.30", "3": "02.30", "4": "05.10", "5": "03.10"}
    assert rows.status["2"] == "auto"

    summary, rows = office.score(table, rescore=True)
    assert (summary["recorded"], rows.prediction["5"]) == (0, "03.10")
    assert "Earlier runs had --rules" in summary["notes"][0]

    _, rows = office.score(table, rules=office.file("rules: []", ".yaml"), model=swapped)
    assert rows.loc["5", ["prediction", "model_version"]].tolist() == ["01.10", 1]
    explained = office.run("explain", product=5)
    assert [row["cause"] for row in explained["history"]] == ["new", "rule", "rule_removed"]
    assert list(explained["rules"].values()) == [{"name": "rye", "words": ["rye"], "code": "03.10"}]


def test_words_match_whatever_the_case_accents_and_spacing(spark):
    cases = [
        ({"words": "zolty ser"}, "ŻÓŁTY  Ser", "żółty serek"),
        ({"words": "crème"}, "CRE\u0300ME fraîche", "cremes"),
        ({"words": "750 ml"}, "wino 750ML", "wino 1750ml"),
        ({"words": "piw*", "without": "0%"}, "Piwo 0,5 l", "piwo 0 %"),
        ({"all_words": ["m&m", "weiß"]}, "WEISS m&amp;m", "m&m"),
        ({"words": "牛奶"}, "纯牛奶250ml", "牛肉奶酪"),
        ({"pattern": r"^żel\b"}, "ŻEL pod prysznic", "żelki"),
    ]
    rules = Rules(rules=[{"name": "a", "review": True, **match} for match, _, _ in cases]).rules
    titles = pd.DataFrame({"title": [title for _, *both in cases for title in both]})
    found = Matcher(rules, ["title"]).mark(spark.createDataFrame(titles)).collect()
    assert [row[MATCHED] for row in found] == [each for at in range(len(cases)) for each in ([at], [])]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("{name: a, pattern: '(x', code: 01.10}", "Rule 'a' has a broken pattern"),
        ("{name: a, words: x, code: 1.1}", "Rule 'a' gives the unknown code '1.1'"),
        ("{name: a, columns: {shpo: x}, review: true}", "Rule 'a' cannot run.*Did you mean 'shop'"),
        ("{name: a, word: x, code: 01.10}", "rule 'a', at `word`: there is no such key"),
        ("{name: a, code: 01.10}", "rule 'a': it has no condition"),
        ("{name: a, words: x}", "rule 'a': give either `code` or `review: true`"),
        ("{words: '+', review: true}", "rule 1, at `words`: '\\+' has no letter"),
        ("{name: a, words: [x, code: 01.10}", "Cannot read"),
    ],
)
def test_a_broken_rule_is_named_and_nothing_is_written(office, rule, message):
    with pytest.raises(SettingsError, match=message):
        office.score(TABLE, rules=office.file(f"rules:\n  - {rule}", ".yaml"))
    assert not office.ledger.exists()


def test_the_sample_rules_are_valid(request):
    assert Rules.read(request.config.rootpath / "conf" / "rules.yaml").rules
