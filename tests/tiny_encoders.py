"""Small encoders with seeded random weights, saved as Hugging Face saves real ones."""

import json
import string

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from sortyard.text.encoders.architectures import ARCHITECTURES

WIDTH, POSITIONS = 8, 34
LETTERS = string.ascii_lowercase
PIECES = ["<s>", "<pad>", "</s>", "[UNK]", *LETTERS, *(f"##{letter}" for letter in LETTERS)]


def save_encoder(folder, kind="bert", seed=0, prefix="", pooling=None):
    """Every letter is one token, and a window holds 32 or 34 of them."""
    folder.mkdir(parents=True, exist_ok=True)
    names = ARCHITECTURES[kind]
    sizes = {"hidden_size": WIDTH, "intermediate_size": 16}
    config = {
        "model_type": kind,
        "vocab_size": len(PIECES),
        "max_position_embeddings": POSITIONS,
        "pad_token_id": 1,
        names.layers_key: 2,
        names.heads_key: 2,
        **({"dim": WIDTH, "hidden_dim": 16} if kind == "distilbert" else sizes),
    }
    (folder / "config.json").write_text(json.dumps(config))
    weights = _weights(kind, np.random.RandomState(seed))
    save_file({prefix + name: tensor for name, tensor in weights.items()}, folder / "model.safetensors")
    tokenizer = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(PIECES)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.save(str(folder / "tokenizer.json"))
    if pooling:
        (folder / "modules.json").write_text(
            '[{"type": "sentence_transformers.models.Pooling", "path": "p"}]'
        )
        (folder / "p").mkdir()
        (folder / "p/config.json").write_text(json.dumps({f"pooling_mode_{pooling}": True}))
    return str(folder)


def _weights(kind, random):
    names = ARCHITECTURES[kind]
    tables = {"embeddings.word_embeddings": len(PIECES), "embeddings.position_embeddings": POSITIONS}
    if kind in ("bert", "roberta"):
        tables["embeddings.token_type_embeddings"] = 2
    weights = {f"{name}.weight": random.randn(rows, WIDTH) for name, rows in tables.items()}
    if kind == "mpnet":
        weights["encoder.relative_attention_bias.weight"] = 2 * random.randn(32, 2)
    shapes = {"embeddings.LayerNorm": (WIDTH,)}
    for layer in map(names.layer.format, range(2)):
        shapes |= {
            layer + n: (WIDTH, WIDTH) for n in (names.query, names.key, names.value, names.attention_output)
        }
        shapes |= {layer + n: (WIDTH,) for n in (names.attention_norm, names.output_norm)}
        shapes |= {layer + names.expand: (16, WIDTH), layer + names.contract: (WIDTH, 16)}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = 0.3 * random.randn(*shape) + (len(shape) == 1)
        weights[f"{name}.bias"] = 0.1 * random.randn(shape[0])
    return {name: tensor.astype(np.float32) for name, tensor in weights.items()}
