import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyspark.ml import PipelineModel
from pyspark.sql import functions as F
from sklearn.metrics import f1_score

from sortyard.coding.made_up import catalogue
from sortyard.errors import SetupError
from sortyard.learners.fitted import PROBABILITIES
from sortyard.learners.networks import launching, learner, watching
from sortyard.learners.networks.job import INPUT, WATCHED, Job
from sortyard.learners.networks.layers import build
from sortyard.learners.networks.model import Network
from sortyard.learners.networks.rows import Rows
from sortyard.learners.networks.scoring import Scorer
from sortyard.learners.networks.training import train
from sortyard.learners.networks.words import FIRST_WORD, NO_WORDS, _split, word_ids
from sortyard.runtime.registry import artifact, register
from sortyard.runtime.tracking import recorded
from sortyard.settings.base import Settings
from sortyard.settings.learning import Method
from sortyard.text.encoders.architectures import ARCHITECTURES
from sortyard.text.encoders.graph import read_weights
from sortyard.text.inputs import TEXT
from tiny_encoders import save_encoder

ODD_TEXTS = [b"", None, b" \t", b"\xff\xfe milk", b"a\x00b", "牛奶 🥛".encode(), b"milk " * 20_001]


def lesson(rows=400, noise=0.0):
    """The class is the first id of a row; the other ids are chance. The third class is absent."""
    random = np.random.default_rng(0)
    labels = (random.random(rows) < 0.2).astype(np.int32)
    ids = [[1 + label, *random.integers(3, 300, random.integers(9))] for label in labels]
    labels ^= random.random(rows) < noise
    draws = random.random(rows)
    columns = {INPUT: pa.array(ids, pa.list_(pa.int32())), "label": labels, "share": np.ones(rows)}
    table = pa.table(columns | {"draw": draws, WATCHED: draws < 0.25})
    sizes = np.bincount(labels[draws >= 0.25], minlength=3)
    return Job("cnn", {"words": 300, "width": 8}, sizes.tolist(), int(sizes.sum()), quiet=True), table


def answers(job, outcome, table):
    inputs = [np.array(row) for row in table[INPUT].to_pylist()]
    return Scorer(job.kind, len(job.sizes), job.shape, outcome.weights)(inputs)


@pytest.mark.parametrize("kind", ["cnn", "lstm"])
def test_the_seed_decides_the_weights_and_the_order_of_rows_does_not(kind):
    job, table = lesson()
    job, mixed = replace(job, kind=kind, most_epochs=2), table.take(np.random.default_rng(1).permutation(400))
    first, again = train(job, table.to_batches(), 1), train(job, mixed.to_batches(37), 1)
    other = train(replace(job, seed=1), table.to_batches(), 1)
    np.testing.assert_array_equal(answers(job, first, table), answers(job, again, table))
    assert not np.allclose(answers(job, first, table), answers(job, other, table), atol=1e-3)


def test_training_stops_early_and_keeps_the_best_epoch():
    job, table = lesson(noise=0.25)
    outcome = train(replace(job, most_epochs=40), table.to_batches(), 1)
    losses = [epoch["watched_loss"] for epoch in outcome.curves]
    assert len(losses) == outcome.chosen["best_epoch"] + job.schedule.patience < 40
    watched = table.filter(table[WATCHED])
    chances = answers(job, outcome, watched)[np.arange(len(watched)), watched["label"].to_numpy()]
    assert -np.log(chances).mean() == pytest.approx(min(losses), abs=1e-5)


@pytest.mark.parametrize("favour", [False, True])
def test_shares_weigh_and_only_macro_f1_favours_the_small_class(favour):
    """One input has both labels, at 7 to 3 by share; another has only the large class."""
    rows = [(0.0, 0, 0.7), (0.0, 1, 0.3), (1.0, 0, 1.0), (1.0, 0, 1.0)] * 64
    values, labels, shares = zip(*rows, strict=True)
    columns = {INPUT: pa.array([[each] for each in values], pa.list_(pa.float32())), "label": labels}
    table = pa.table(columns | {"share": shares, "draw": np.arange(256), WATCHED: np.arange(256) < 128})
    job = Job("frozen-encoder", {"width": 1}, [86.4, 9.6, 0], 128, favour_small_classes=favour, quiet=True)
    outcome = train(replace(job, most_epochs=200), table.to_batches(), 1)
    found = Scorer(job.kind, 3, job.shape, outcome.weights)([np.float32([0]), np.float32([1])])
    assert found.argmax(axis=1).tolist() == [int(favour), 0]
    assert favour or found[0, 1] == pytest.approx(0.3, abs=0.03)


def test_one_row_is_enough_to_finish():
    job, table = lesson()
    pair = pa.concat_tables([table.filter(table[WATCHED])[:1], table.filter(~table[WATCHED].to_numpy())[:1]])
    outcome = train(replace(job, rows=1, sizes=[1.0, 0, 0], most_epochs=2), pair.to_batches(), 1)
    assert np.isfinite(answers(job, outcome, pair)).all()


def test_tallies_give_scikit_learns_macro_f1():
    random = np.random.default_rng(0)
    scores, labels, shares = random.normal(size=(300, 4)), random.integers(4, size=300), random.random(300)
    rare = watching.rarity([90, 9, 30, 1])
    for (hits, rows), favour in zip(
        watching.tallies(scores, labels, shares, rare), watching.FAVOURS, strict=True
    ):
        expected = f1_score(labels, (scores + favour * rare).argmax(1), average="macro", sample_weight=shares)
        assert (2 * hits / rows).mean() == pytest.approx(expected)


@pytest.mark.parametrize("alike", [False, True])
def test_an_epoch_has_every_row_once(alike):
    random = np.random.default_rng(0)
    for count, steps in [(2, 1), (33, 2), (1001, 120)]:
        lengths = random.integers(1, 30, count)
        batches = Rows.of(np.ones(lengths.sum(), int), lengths).shuffled(
            np.arange(count), steps, random, alike
        )
        assert len(batches) == steps
        assert sorted(np.concatenate(batches)) == list(range(count))


@pytest.mark.parametrize("kind", ["cnn", "lstm", *ARCHITECTURES])
def test_padding_changes_no_score_and_an_encoder_starts_from_all_its_weights(kind, tmp_path):
    shape, start = {"words": 50, "width": 8}, {}
    if kind in ARCHITECTURES:
        folder = Path(save_encoder(tmp_path, kind, prefix="model."))
        start = {f"encoder.{name}": each for name, each in read_weights(folder / "model.safetensors").items()}
        config = json.loads((folder / "config.json").read_text()) | {"attn_implementation": "no-such-code"}
        kind, shape = "tuned-encoder", {"config": config}
    weights = {name: each.numpy() for name, each in build(kind, 3, shape, start).state_dict().items()}
    for name in (name for name in weights if name.startswith("encoder.")):
        np.testing.assert_array_equal(weights[name], start.get(name, weights[name]))
        assert name in start or "token_type" in name
    score, random = Scorer(kind, 3, shape, weights), np.random.default_rng(0)
    inputs = [random.integers(3, 50, length) for length in (1, 30, 2, 7)]
    np.testing.assert_allclose(score(inputs), [score([each])[0] for each in inputs], atol=1e-6)


def test_words_are_folded_and_unknown_ones_keep_their_shape():
    vocabulary = np.sort(_split(pa.array(["creme &"]), 80)[0])
    texts = ["CRÈME &amp;", "creme&", "0123 4567 012 abcd", "", "x " * 99]
    known, same, unknown, empty, long = word_ids(pa.array(texts), vocabulary, 80)
    assert known.tolist() == same.tolist()
    assert sorted(known) == [FIRST_WORD, FIRST_WORD + 1]
    assert unknown[0] == unknown[1]
    assert len(set(unknown)) == 3
    assert NO_WORDS < unknown.min() <= unknown.max() < FIRST_WORD
    assert (empty.tolist(), len(long)) == ([NO_WORDS], 80)


def test_the_driver_does_not_import_torch():
    code = (
        "import sys, sortyard.learners.networks.learner; print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_a_missing_extra_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(SetupError, match=r'needs transformers.*pip install "\.\[neural\]"'):
        learner.fit_network("tuned-encoder", Method(), None, None, 2)


def test_a_saved_network_requires_the_extra(home):
    with recorded("train", Settings(home=home)) as run:
        version = register(run, Settings(home=home), "net", PipelineModel([Network()]), "classifier")
    assert "sortyard[neural]==" in artifact(home, version, "model/requirements.txt", "").read_text()


def test_two_processes_learn_one_network_from_word2vec(spark, monkeypatch, tmp_path):
    monkeypatch.setitem(spark.sparkContext.environment, "GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setattr(learner, "launch", lambda job, frame: launching.on_workers(job, frame, 2))
    titles = catalogue(900).dropna().drop_duplicates("title")
    labels, names = titles.code.factorize()
    known = titles.assign(label=labels, share=1.0, draw=np.random.default_rng(0).random(len(titles)))
    frame = spark.createDataFrame(known[["title", "label", "share", "draw"]]).withColumnRenamed("title", TEXT)
    rows, watched = frame.where("draw >= 0.2"), frame.where("draw < 0.2")
    fitted = learner.fit_network(
        "cnn", Method(representation="skipgram", epochs=12), rows, watched, len(names)
    )

    PipelineModel(fitted.stages).save(str(tmp_path / "model"))
    odd = spark.createDataFrame([(text, -1) for text in ODD_TEXTS], "text binary, label long")
    both = watched.select(TEXT, "label").union(odd.select(F.col("text").cast("string"), "label"))
    found = PipelineModel.load(str(tmp_path / "model")).transform(both).drop(TEXT).toPandas()
    chances = np.stack(found[PROBABILITIES])
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-5)
    # The curve is summed over both processes, so it holds for the returned weights only if theirs agree.
    best, truth = fitted.curves[fitted.chosen["best_epoch"] - 1], found.label[found.label >= 0]
    assert -np.log(chances[truth.index, truth]).mean() == pytest.approx(best["watched_loss"], abs=1e-4)
    assert best["watched_accuracy"] > 0.7
