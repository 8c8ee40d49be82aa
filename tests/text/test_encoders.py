import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyspark.ml import PipelineModel
from safetensors.numpy import load_file, save_file

from sortyard.errors import ModelError, SettingsError
from sortyard.text.encoders.stage import Encoder
from sortyard.text.encoders.windows import in_groups
from sortyard.text.vectors import EMBEDDING
from tiny_encoders import save_encoder

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
PANGRAM = "Sphinx of black quartz judge my vow"
# The pangram's vector from transformers 5.27, on the same seeded weights.
FROM_TRANSFORMERS = {
    ("bert", "mean_tokens"): [-0.027, -0.488, -0.164, -0.275, -0.21, 0.74, 0.025, 0.258],
    ("bert", "cls_token"): [-0.45, -0.554, -0.254, -0.062, 0.524, 0.209, -0.003, 0.322],
    ("roberta", "cls_token"): [0.639, 0.183, -0.344, -0.092, -0.589, 0.27, -0.097, 0.044],
    ("mpnet", "cls_token"): [0.411, 0.327, -0.388, 0.259, 0.109, -0.488, -0.227, -0.452],
    ("distilbert", "mean_tokens"): [0.455, 0.55, 0.023, -0.522, -0.343, -0.055, 0.109, -0.291],
}
ENGINES = ["openvino", "spark-nlp"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("tiny"))


def vectors(spark, encoder, texts):
    frame = spark.createDataFrame([(text,) for text in texts], "text string").coalesce(1)
    result = encoder.transform(frame)
    assert result.columns == ["text", EMBEDDING]
    return [row[EMBEDDING] and np.array(row[EMBEDDING]) for row in result.collect()]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("kind", "pooling"), FROM_TRANSFORMERS)
def test_each_architecture_matches_transformers(spark, tmp_path, kind, pooling, engine):
    encoder = Encoder.named(save_encoder(tmp_path, kind, pooling=pooling), engine=engine)
    (vector,) = vectors(spark, encoder, [PANGRAM])
    assert vector == pytest.approx(
        FROM_TRANSFORMERS[kind, pooling], abs=0.03 if engine == "openvino" else 0.001
    )


@pytest.mark.parametrize(("kind", "pooling"), FROM_TRANSFORMERS)
def test_each_architecture_runs_in_8_bits(spark, tmp_path, kind, pooling):
    encoder = Encoder.named(save_encoder(tmp_path, kind, pooling=pooling), engine="openvino-int8")
    assert vectors(spark, encoder, [PANGRAM])[0] @ FROM_TRANSFORMERS[kind, pooling] > 0.99


def test_an_encoder_that_8_bits_would_spoil_is_refused(spark, tmp_path):
    file = Path(save_encoder(tmp_path, pooling="cls_token"), "model.safetensors")
    weights = load_file(file)  # larger weights make the attention so sharp that rounding redirects it
    save_file({name: each * (30 if "attention.self" in name else 1) for name, each in weights.items()}, file)
    with pytest.raises(ModelError, match="8-bit integers change the vectors"):
        vectors(spark, Encoder.named(str(tmp_path), engine="openvino-int8"), ["a"])


def test_bert_takes_the_mean_of_a_checkpoint_with_a_task_head(spark, tmp_path):
    encoder = Encoder.named(save_encoder(tmp_path, prefix="bert.", pooling="cls_token"), kind="bert")
    assert vectors(spark, encoder, [PANGRAM])[0] @ FROM_TRANSFORMERS["bert", "mean_tokens"] > 0.999


def test_minilm_from_safetensors_matches_a_published_onnx_export(spark):
    texts = [
        "Whole milk 1 l",
        "Crisp™ 100% juice® ½ 東京",
        "Crème brûlée,\u00a0€4",
        "The trial followed patients with heart failure. " * 40,
    ]
    exported = vectors(spark, Encoder.named("Xenova/all-MiniLM-L6-v2", tokens=256), texts)
    for engine in ENGINES:
        built = vectors(spark, Encoder.named(MINILM, engine=engine), texts)
        assert min(a @ b for a, b in zip(built, exported, strict=True)) > 0.999
    rounded = vectors(spark, Encoder.named(MINILM, engine="openvino-int8"), texts)
    assert all(0.99 < a @ b < 0.9999 for a, b in zip(rounded, exported, strict=True))
    assert exported[0] @ exported[-1] < 0.3


@pytest.mark.parametrize("engine", ENGINES)
def test_a_long_text_is_the_mean_of_its_windows_by_tokens(spark, tiny, engine):
    texts = ["abcd efgh zzy", "abcd efgh", "zzy", None, "", " \n", "\u200b"]
    whole, first, second, *empty = vectors(spark, Encoder.named(tiny, tokens=10, engine=engine), texts)
    mean = 8 * first + 3 * second
    assert whole == pytest.approx(mean / np.linalg.norm(mean), abs=1e-4)
    assert whole != pytest.approx(first, abs=0.02)
    assert empty == [None] * 4
    (cut,) = vectors(spark, Encoder.named(tiny, tokens=10, windows=1, engine=engine), texts[:1])
    assert cut == pytest.approx(first, abs=1e-4)


@pytest.mark.parametrize("engine", [*ENGINES, "openvino-int8"])
def test_a_vector_does_not_depend_on_its_neighbours(spark, tiny, engine):
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("abcdef "), random.integers(2, 70))) + "a" for _ in range(200)]
    encoder = Encoder.named(tiny, engine=engine)
    together, apart = vectors(spark, encoder, texts), vectors(spark, encoder, texts[::-40])
    assert np.array(apart) == pytest.approx(np.array(together[::-40]), abs=1e-5)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_batch_with_no_text_has_no_vectors(spark, tiny, engine):
    assert vectors(spark, Encoder.named(tiny, engine=engine), [None, ""]) == [None, None]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.none() | st.integers(0, 1_500_000).map(lambda size: "a" * size), max_size=8))
def test_groups_keep_every_text_in_order(texts):
    assert [text for group in in_groups(texts) for text in group] == texts


def test_a_saved_encoder_loads_and_refuses_changed_weights(spark, tmp_path):
    encoder = Encoder.named(save_encoder(tmp_path / "encoder"))
    PipelineModel([encoder]).save(str(tmp_path / "model"))
    loaded = PipelineModel.load(str(tmp_path / "model"))
    assert vectors(spark, loaded, [PANGRAM])[0] == pytest.approx(vectors(spark, encoder, [PANGRAM])[0])
    save_encoder(tmp_path / "encoder", seed=1)
    with pytest.raises(ModelError, match="have changed"):
        vectors(spark, loaded, [PANGRAM])


def test_the_space_follows_content_and_options_not_the_folder(tmp_path, tiny):
    space = Encoder.named(tiny).space
    assert Encoder.named(save_encoder(tmp_path / "copy")).space == space
    others = [{"tokens": 10}, {"windows": 1}, {"engine": "spark-nlp"}, {"engine": "openvino-int8"}]
    assert space not in [Encoder.named(tiny, **options).space for options in others]
    assert Encoder.named(save_encoder(tmp_path / "other", seed=1)).space != space


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", None, "never opens pickled weights"),
        ("model.safetensors", "not weights", "damaged"),
        ("tokenizer.json", None, "lacks config.json or tokenizer.json"),
        ("tokenizer.json", "{}", "not a tokenizer"),
        ("config.json", "{", "not JSON"),
        ("config.json", '{"model_type": "gpt2"}', "of type 'gpt2'"),
        ("modules.json", '[{"type": "sentence_transformers.models.Dense", "path": "d"}]', "needs 'Dense'"),
    ],
)
def test_an_unfit_folder_is_explained(spark, tmp_path, file, content, message):
    save_encoder(tmp_path)
    if content:
        (tmp_path / file).write_text(content)
    else:
        (tmp_path / file).unlink()
    with pytest.raises(ModelError, match=message):
        vectors(spark, Encoder.named(str(tmp_path)), ["a"])


def test_an_encoder_that_cannot_be_fetched_is_explained():
    with pytest.raises(ModelError, match="not a folder and could not be fetched"):
        Encoder.named("./no/such/folder")


def test_a_window_larger_than_the_network_is_refused(tiny):
    with pytest.raises(SettingsError, match="at most 34"):
        Encoder.named(tiny, tokens=35)


def test_both_engines_read_a_vocabulary_that_is_not_wordpiece(spark, tmp_path):
    file = Path(save_encoder(tmp_path), "tokenizer.json")
    tokenizer = json.loads(file.read_text())
    tokenizer["model"] = {"type": "WordLevel", "vocab": tokenizer["model"]["vocab"], "unk_token": "[UNK]"}
    file.write_text(json.dumps(tokenizer))
    one, other = (vectors(spark, Encoder.named(str(tmp_path), engine=e), ["a bc d"])[0] for e in ENGINES)
    assert one == pytest.approx(other, abs=0.03)


def test_openvino_loads_without_its_telemetry():
    script = (
        "import sys; from sortyard.text.encoders.inference import openvino_core; openvino_core();"
        "print([name for name, module in sys.modules.items() if module and 'openvino_telemetry' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
