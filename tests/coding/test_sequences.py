"""Random sequences of commands, against a plain account of what people decided and was given out."""

import os
import random

import pandas as pd
import pytest

import sortyard
from sortyard.coding import ledger
from sortyard.coding.ledger import Ledger
from sortyard.coding.made_up import CLASSES

SEEDS = range(int(os.environ.get("SORTYARD_SEQUENCES", "1")))
MAPPING = {code: [f"N{code}"] for code in CLASSES} | {"01.20": ["N01.10"], "02.30": ["N02.30", "N01.20"]}
STEPS = ["score"] * 3 + ["review"] * 2 + ["promote", "rescore", "recode", "rerun"]


@pytest.fixture(scope="module")
def versions(variant):
    """For each edition, two models that disagree on every title."""
    shifted = dict(zip(CLASSES, [*list(CLASSES)[1:], "01.10"], strict=True))
    ways = [lambda code: code, shifted.get]
    return [[variant("walk", lambda c, w=way, m=mark: m + w(c)) for way in ways] for mark in ("", "N")]


class Walk:
    def __init__(self, office, versions, seed):
        self.office, self.versions, self.pick = office, versions, random.Random(seed)
        titles = iter(
            self.pick.sample([name.lower() for _, names in CLASSES.values() for name in names.split("|")], 60)
        )
        self.names = {f"{number:03d}": [next(titles), next(titles)] for number in range(30)}
        self.edition, self.turn = 0, 0
        self.text = {}  # product: its present text
        self.said = {}  # (product, text): the last word of a person; None once its code is split
        self.standing = {}  # product: what it was last given, until something may change that
        self.given = {}  # period: its input and its output
        self.promote()

    def promote(self):
        self.turn += 1
        sortyard.promote(model=self.versions[self.edition][self.turn % 2], home=self.office.common["home"])

    def score(self):
        month = {}
        for product in self.pick.sample(sorted(self.names), 24):
            if product not in self.text or self.pick.random() < 0.3:
                self.text[product] = self.pick.choice(self.names[product])
            month[product] = self.pick.choice([str.lower, str.upper])(self.text[product])
        self.publish(f"2027-{len(self.given) + 1}", month)

    def rescore(self):
        period = list(self.given)[-1]
        for product in self.given[period][0]:
            self.standing.pop(product, None)
        self.publish(period, self.given[period][0], rescore=True)

    def publish(self, period, month, **more):
        _, rows = self.office.score(month, period, model="walk", **more)
        self.given[period] = month, rows
        for product, row in rows.iterrows():
            text = self.text[product]
            theirs = {said: code for (whose, said), code in self.said.items() if whose == product}
            assert (row.decided_by == "person") == bool(theirs)
            if theirs and row.status == "auto":
                assert row.prediction == theirs[text]
            if self.standing.get(product, [None])[0] == text:
                assert (text, row.prediction, row.status) == self.standing[product]
            self.standing[product] = text, row.prediction, row.status

    def rerun(self):
        period = self.pick.choice(list(self.given))
        if period == list(self.given)[-1]:
            self.publish(period, self.given[period][0])
            return
        summary, rows = self.office.score(self.given[period][0], period, model="walk")
        assert summary["recorded"] == 0
        for product, row in rows.iterrows():
            if (code := self.said.get((product, row.title.lower()))) and row.status == "auto":
                assert row.prediction == code

    def review(self):
        codes = [code if self.edition == 0 else f"N{code}" for code in CLASSES]
        labels = {product: self.pick.choice(codes) for product in self.pick.sample(sorted(self.text), 9)}
        self.office.decide(labels)
        for product, code in labels.items():
            self.said[product, self.text[product]] = code
            self.standing[product] = self.text[product], code, "auto"

    def recode(self):
        pairs = [(old, new) for old, codes in MAPPING.items() for new in codes]
        self.office.run("recode", mapping=pd.DataFrame(pairs, columns=["old", "new"]))
        single = {old: codes[0] for old, codes in MAPPING.items() if len(codes) == 1}
        self.said = {key: single.get(code) for key, code in self.said.items()}
        for product, (text, code, status) in self.standing.items():
            self.standing[product] = text, MAPPING[code][0], status if code in single else "review"
        self.edition = 1
        self.promote()


@pytest.mark.parametrize("seed", SEEDS)
def test_no_decision_is_lost_and_every_period_can_be_reproduced(office, versions, seed, monkeypatch):
    monkeypatch.setattr(ledger, "SMALL_BYTES", 0)  # the other tests take the way of a small ledger
    walk, before = Walk(office, versions, seed), None
    for step in ["score", "review", *walk.pick.sample(STEPS, len(STEPS)), "score"]:
        getattr(walk, step)()
        rows = office.rows()
        if before is not None:
            pd.testing.assert_frame_equal(rows[: len(before)], before, check_dtype=False)
        before = rows
    learned = Ledger.at(str(office.ledger)).human_decisions().collect()
    expected = [(text, code) for (_, text), code in walk.said.items() if code]
    assert sorted((text.lower(), code) for text, code in learned) == sorted(expected)
    for period, (_, rows) in walk.given.items():
        columns = ["prediction", "confidence", "status", "decided_by", "model_version"]
        again = office.codes(period=period).loc[rows.index, columns]
        pd.testing.assert_frame_equal(again, rows[columns], check_dtype=False)
