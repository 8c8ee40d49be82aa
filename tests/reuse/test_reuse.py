import json
from types import SimpleNamespace

import pandas as pd
import pytest

import sortyard
from sortyard.errors import InputError, OutputError
from sortyard.reuse.documents import LONGEST
from sortyard.reuse.made_up import LICENCE, formulaic, prose, rewritten
from sortyard.runtime.together import Prepared
from sortyard.runtime.writing import Destination

PARAGRAPH, OTHER, ESSAY = prose(60, "paragraph"), prose(72, "other"), prose(300, "essay")
COPIED = prose(60, "by a class")
HOSTILE = "<script>alert(1)</script>"


def among(seed, *copied):
    return " ".join([prose(96, seed), *copied, prose(96, (seed, "after"))])


def edited(number):
    words = ESSAY.split()
    words[number::40] = prose(8, number).split()[: len(words[number::40])]
    return f"Handed in by pupil {number}. " + " ".join(words)


def pupil(number):
    """An essay with the copied paragraph in any place, also next to the licence."""
    paragraphs = [prose(60, (number, "pupil", part)) for part in range(3)]
    paragraphs.insert(number % 4, COPIED)
    return " ".join([*paragraphs, LICENCE])


def run(home, table, **more):
    """Files are quicker to write than Delta tables."""
    places = {"output": home / "out.parquet", "overwrite": True, "home": home}
    summary = sortyard.reuse(**{"input": table, "text": "text", "id": "id"} | places | more)
    passages = pd.read_parquet(summary["passages_output"])
    return SimpleNamespace(
        summary=summary,
        documents=pd.read_parquet(summary["output"]).set_index("id").sort_index(),
        passages=passages.sort_values(list(passages), ignore_index=True),
        pairs=set(zip(passages.id, passages.source_id, strict=True)),
    )


@pytest.fixture(scope="module")
def collection():
    texts = {f"licensed {n}": f"{prose(36 + n, -1 - n)} {LICENCE}" for n in range(40)}
    texts |= {f"edited {n}": edited(n) for n in range(40)} | {
        f"same {n}": prose(50, "same") for n in range(60)
    }
    texts |= {f"padded {n}": f"{prose(240, 'model answer')} {prose(48, (n, 'pad'))}" for n in range(22)}
    texts |= {f"doubled {n}": f"{prose(300, (n, 'half'))} {prose(480, 'long essay')}" for n in range(22)}
    texts |= {f"pupil {n}": pupil(n) for n in range(25)}
    texts |= {f"abstract {n}": formulaic(n) for n in range(100)}
    texts |= {
        "thesis": " ".join([prose(20_000, "thesis"), PARAGRAPH, prose(20_000, "end"), OTHER, LICENCE]),
        "also": among("also", PARAGRAPH),
        HOSTILE: f"😀 İß {HOSTILE} {PARAGRAPH.upper()} {among(100, rewritten(OTHER, 1))} {LICENCE}",
        "borrower": among("borrower", " ".join(ESSAY.split()[120:192])),
        "licence alone": LICENCE,
        "repeats": "The quick brown fox jumps over the lazy dog. " * 5000,
        "repeats too": prose(30, "fox") + " The quick brown fox jumps over the lazy dog." * 3000,
        "null": None,
        "blank": " … ",
        "short": "Too few words.",
        "long": "a " * (LONGEST // 2) + "a",
    }
    return pd.DataFrame({"id": list(texts), "text": list(texts.values())})


@pytest.fixture(scope="module")
def whole(spark, new_home, collection):
    return run(new_home(), collection)


def test_every_row_has_a_status(whole, collection):
    assert list(whole.documents) == ["reused_share", "top_source", "status"]
    assert sorted(whole.documents.index) == sorted(collection.id)
    unchecked = whole.documents[whole.documents.reused_share.isna()].status.to_dict()
    assert unchecked == {"null": "empty", "blank": "empty", "short": "too_short", "long": "too_long"}


def test_one_paragraph_of_a_thesis_is_found_with_its_offsets(whole, collection):
    texts = collection.set_index("id").text
    found = whole.passages[whole.passages.id == HOSTILE]
    assert list(found) == ["id", "source_id", "start", "end", "source_start", "source_end"]
    cut = [
        (texts[p.id][p.start : p.end], texts[p.source_id][p.source_start : p.source_end])
        for p in found.itertuples()
    ]
    assert cut == [(PARAGRAPH.upper(), PARAGRAPH)] * 2 + [(rewritten(OTHER, 1), OTHER)]
    row = whole.documents.loc[HOSTILE]
    assert row.top_source == "thesis"
    assert row.reused_share == len(PARAGRAPH + rewritten(OTHER, 1)) / len(texts[HOSTILE])
    assert ("thesis", HOSTILE) in whole.pairs


def test_boilerplate_is_no_reuse_but_many_copies_are(whole):
    shares = whole.documents.reused_share
    assert set(shares.filter(like="licen")) == {0}
    assert whole.summary["with_boilerplate"] == 43 + 25
    assert set(shares.filter(like="same")) == {1}
    assert shares.filter(like="edited").min() > 0.95
    assert whole.passages.id.str.startswith("same").sum() <= 2 * 60
    assert whole.documents.top_source["borrower"].startswith("edited")
    assert shares["repeats"] > 0.99


def test_a_whole_class_may_copy(whole, collection):
    shares, lengths = whole.documents.reused_share, collection.set_index("id").text.str.len()
    for name, copied in (
        ("pupil", COPIED),
        ("padded", prose(240, "model answer")),
        ("doubled", prose(480, "long essay")),
    ):
        found = (shares * lengths).filter(like=name)
        assert list(found) == pytest.approx([len(copied)] * len(found), abs=15)


def test_stock_terms_are_no_reuse(whole):
    assert (whole.documents.reused_share.filter(like="abstract") > 0).sum() < 10


def test_boilerplate_is_quoted_and_documents_that_are_mostly_that_are_named(whole, open_report):
    page = open_report(whole.summary["report"])
    assert "1 document(s), such as 'licence alone'" in page.inner_text("body")
    text, count, _ = page.locator("#boilerplate td").all_inner_texts()[:3]
    assert LICENCE.startswith(text)
    assert int(count) > 60


def test_the_partitioning_and_the_size_of_buckets_change_nothing(spark, home, whole, collection, monkeypatch):
    monkeypatch.setattr("sortyard.reuse.candidates._PRINTS_IN_BUCKET", 8000)
    again = run(home, spark.createDataFrame(collection[::-1]).repartition(3))
    assert again.documents.equals(whole.documents)
    assert again.passages.equals(whole.passages)


def test_against_keeps_two_collections_ids_apart_and_reports(spark, home, open_report):
    ours = pd.DataFrame({"id": [1, 2, 3, 4], "text": [among(1, PARAGRAPH, HOSTILE), ESSAY, OTHER, OTHER]})
    theirs = pd.DataFrame({"n": [1, 2], "body": [among(2, PARAGRAPH, HOSTILE), ESSAY]})
    found = run(home, ours, against=theirs, against_id="n", against_text="body")
    assert found.pairs == {(1, 1)}
    assert (found.summary["own_id"], found.summary["in_both"]) == (1, 1)
    page = open_report(found.summary["report"])
    assert "not a verdict" in page.inner_text("#caution")
    left, right = page.locator("#d1 figure").all()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    for side in (left, right):
        assert side.locator(".passage").inner_text() == f"{PARAGRAPH} {HOSTILE}"
        assert side.locator("mark").first.inner_text().startswith(PARAGRAPH)


def test_against_finds_a_classs_one_source_and_counts_the_later_ones(spark, home):
    answers = [(f"answer {n}", 2020, f"{COPIED} {prose(60, (n, 'answer'))} {LICENCE}") for n in range(25)]
    answers += [(f"own {n}", 2020, f"{prose(120, (n, 'own'))} {LICENCE}") for n in range(8)]
    answers += [("early", 2020, among("early", OTHER))]
    sources = [("article", 2019, f"{COPIED} {ESSAY} {LICENCE}"), ("other", 2019, f"{PARAGRAPH} {LICENCE}")]
    sources += [(f"late {n}", 2021, among(n, OTHER)) for n in range(2)] + [("unrelated", 2021, among(3))]
    ours, theirs = (pd.DataFrame(rows, columns=["id", "year", "text"]) for rows in (answers, sources))
    found = run(home, ours, against=theirs)
    assert found.pairs == {(f"answer {n}", "article") for n in range(25)}
    assert set(found.passages.end) == {len(COPIED)}
    assert (found.summary["later_sources"], found.summary["with_later_source"]) == (2, 1)
    assert "2 source(s) in --against share passages with 1 document(s)" in " ".join(found.summary.notes)


def test_a_batch_against_an_index_agrees_with_a_whole_run(spark, home, whole, collection):
    some = collection[collection.id.str.match("pupil|abstract|licensed")]
    last = some.id.str.fullmatch(r"\w+ \d")
    for batch in (some[~last], some[last]):
        found = run(home, batch, index=home / "index").documents.reused_share
    assert found.equals(whole.documents.reused_share[found.index])


def test_batches_through_an_index(spark, home, monkeypatch):
    def batch(*rows, **more):
        table = pd.DataFrame(rows, columns=["id", "date", "text"])
        return run(home, table, **more or {"index": home / "index"})

    def filed(found):
        return [found.summary[fact] for fact in ("added", "changed", "indexed")]

    first = [
        ("a", "31 Jan 2020", among("a", PARAGRAPH)),
        ("b", "2021", among("b", PARAGRAPH)),
        ("c", None, among("c", ESSAY)),
        ("d", "2024-05-01", among("d", OTHER)),
        *((f"copy {n}", "2019", prose(90, "many") + f" No. {n}") for n in range(25)),
    ]
    with monkeypatch.context() as patch:  # the run dies between the index's commit and the others
        patch.setattr(Destination, "prepare", lambda *_: Prepared(None, lambda: 1 / 0, lambda: None))
        with pytest.raises(ZeroDivisionError):
            batch(*first)

    second = batch(
        ("b", None, among("b", prose(60, "revised"))),
        ("c", None, among("c", ESSAY)),
        ("e", "2023", among("e", OTHER, prose(9, 0), PARAGRAPH)),
        ("f", None, among("f", ESSAY)),
        ("g", "2022", among("g", prose(48, "many"))),
    )
    assert filed(second) == [3, 1, 32]
    assert {pair for pair in second.pairs if pair[0] != "g"} == {("e", "a"), ("f", "c")}
    assert second.documents.top_source["g"].startswith("copy")
    assert second.summary["later"] == ["d"]

    again = batch(*first)  # with the old "b", which must not displace the revised one
    assert filed(again) == [0, 0, 32]
    assert again.summary["outdated"] == 1
    assert {pair for pair in again.pairs if len(pair[0]) == 1} == {("b", "a"), ("d", "e")}

    draft = batch(("x", "2022", among("x", PARAGRAPH, prose(60, "revised"))), against=home / "index")
    assert draft.summary["later"] == ["e"]
    assert draft.pairs == {("x", "a"), ("x", "b")}
    assert draft.passages.set_index("source_id").start.diff().iloc[1] == len(PARAGRAPH) + 1
    stored = spark.read.format("delta").load(str(home / "index"))
    assert stored.count() == 33
    assert stored.schema.simpleString() == (
        "struct<id:string,key:bigint,date:timestamp,since:int,entry:int,length:int,text:string,"
        "status:string,digest:bigint,prints:binary,copy:boolean>"
    )

    assert filed(batch(first[1])) == [0, 1, 32]  # alone, it goes back

    with pytest.raises(OutputError, match="is a reuse index"):
        batch(*first, output=home / "index")
    head = max((home / "index/_sortyard").glob("*.json"))
    head.write_text(json.dumps(json.loads(head.read_text()) | {"fingerprint_format": 2}))
    with pytest.raises(InputError, match="Upgrade"):
        batch(*first)
