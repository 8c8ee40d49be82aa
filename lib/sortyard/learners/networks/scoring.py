"""Run a trained network inside a Spark task."""

from typing import Any

import numpy as np
import torch
from pyspark import TaskContext

from sortyard.learners.networks.layers import KINDS
from sortyard.learners.networks.rows import Rows


class Scorer:
    """Works in float32, so that a row's neighbours in a batch change nothing but the last digits.

    It takes a GPU only where Spark has given the task one: otherwise every core would load a copy onto it.
    """

    def __init__(
        self, kind: str, classes: int, shape: dict[str, Any], weights: dict[str, np.ndarray]
    ) -> None:
        task = TaskContext.get()
        torch.set_num_threads(task.cpus() if task else 1)
        gpus = task.resources().get("gpu") if task else None
        self.device = torch.device("cuda", int(gpus.addresses[0])) if gpus else torch.device("cpu")
        self.layers = KINDS[kind](classes, **shape)
        self.layers.load_state_dict(
            {name: torch.from_numpy(each) for name, each in weights.items()}, assign=True
        )
        self.layers.to(self.device).eval()

    @torch.inference_mode()
    def __call__(self, inputs: list[np.ndarray]) -> np.ndarray:
        rows = Rows.of(np.concatenate(inputs), np.array([len(each) for each in inputs]))
        found = np.empty((len(inputs), self.layers.output.out_features), np.float32)
        for places in rows.by_length(np.arange(len(inputs))):
            found[places] = self.layers(*rows.padded(places, self.device)).softmax(1).cpu().numpy()
        return found
