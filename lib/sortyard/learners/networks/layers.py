"""The four networks. Each takes padded rows and their mask, and ends in the dense layer `output`.

Padding has no effect on a row's scores. The layers' names are part of a model's format.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

EARLY_DROPOUT, LATE_DROPOUT = 0.2, 0.5  # more of the first would skew the batch normalisation after it
FIRST_SPREAD = 0.05  # PyTorch's 1 drowns what a rare word learns


class Layers(nn.Module):
    """`features` makes one vector of each row."""

    output: nn.Linear

    def features(self, values: Tensor, mask: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        features = self.features(values, mask)
        with torch.autocast(values.device.type, enabled=False):
            return self.output(features.float())

    def groups(self, rate: float) -> list[dict[str, Any]]:
        """The parameters that learn, with their rates."""
        return [{"params": list(self.parameters()), "lr": rate}]


class Cnn(Layers):
    def __init__(self, classes: int, words: int, width: int) -> None:
        super().__init__()
        self.embedding = _embedding(words, width)
        self.filters = nn.Conv1d(width, 64, 3, padding=1)
        self.dense = nn.Sequential(*_dense(64, 256), nn.BatchNorm1d(256))
        self.output = nn.Linear(256, classes)

    def features(self, values: Tensor, mask: Tensor) -> Tensor:
        found = self.filters(self.embedding(values).mT).mT.relu()
        return self.dense(_largest(found, mask))


class Lstm(Layers):
    def __init__(self, classes: int, words: int, width: int) -> None:
        super().__init__()
        self.embedding = _embedding(words, width)
        self.memory = nn.LSTM(width, 80, batch_first=True)
        self.dense = nn.Sequential(*_dense(80, 80))
        self.output = nn.Linear(80, classes)

    def features(self, values: Tensor, mask: Tensor) -> Tensor:
        return self.dense(_largest(self.memory(self.embedding(values))[0], mask))


class Dense(Layers):
    """Reads the vectors of a frozen encoder."""

    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.output = nn.Linear(width, classes)

    def features(self, values: Tensor, mask: Tensor) -> Tensor:
        return values


class Tuned(Layers):
    """A pretrained encoder, averaged over its tokens.

    The table of word pieces stays as it is: it is most of the weights, and the pieces that no training
    text has would be left behind by the rest.
    """

    def __init__(self, classes: int, config: dict[str, Any]) -> None:
        from transformers import AutoConfig, AutoModel

        super().__init__()
        # A config can name attention code to download and run; a model's files must never do that.
        plain = {key: value for key, value in config.items() if key[0] != "_" and "implementation" not in key}
        self.encoder: Any = AutoModel.from_config(AutoConfig.for_model(**plain), dtype=torch.float32)
        self.encoder.pooler = None
        self.encoder.get_input_embeddings().requires_grad_(False)
        self.output = nn.Linear(self.encoder.config.hidden_size, classes)

    def features(self, values: Tensor, mask: Tensor) -> Tensor:
        states = self.encoder(input_ids=values, attention_mask=mask.long())[0]
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def groups(self, rate: float) -> list[dict[str, Any]]:
        """Wider encoders take smaller steps: a tenth of the rate at 384, a twentieth at 768."""
        learning = [each for each in self.encoder.parameters() if each.requires_grad]
        slow = rate / 10 * 384 / max(384, self.output.in_features)
        return [{"params": learning, "lr": slow}, {"params": list(self.output.parameters()), "lr": rate}]


KINDS: dict[str, type[Layers]] = {"cnn": Cnn, "lstm": Lstm, "frozen-encoder": Dense, "tuned-encoder": Tuned}


def build(kind: str, classes: int, shape: dict[str, Any], weights: dict[str, np.ndarray]) -> Layers:
    """A network with those of the weights that it has a place for, and the others at random."""
    layers = KINDS[kind](classes, **shape)
    layers.load_state_dict({name: torch.tensor(array) for name, array in weights.items()}, strict=False)
    return layers


def _embedding(words: int, width: int) -> nn.Embedding:
    """Row 0 is the padding, and stays zero."""
    embedding = nn.Embedding(words, width, padding_idx=0)
    embedding.weight.data *= FIRST_SPREAD
    return embedding


def _dense(inputs: int, width: int) -> list[nn.Module]:
    return [
        nn.Dropout(EARLY_DROPOUT),
        nn.BatchNorm1d(inputs),
        nn.Linear(inputs, width),
        nn.ReLU(),
        nn.Dropout(LATE_DROPOUT),
    ]


def _largest(states: Tensor, mask: Tensor) -> Tensor:
    return states.masked_fill(~mask[..., None], -torch.inf).max(1).values
