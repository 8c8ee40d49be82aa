"""The loop that each training process runs on its part of the rows."""

import sys
import time
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import distributed, nn

from sortyard.learners.networks import watching
from sortyard.learners.networks.job import ROWS_PER_STEP, WATCHED, Job, Outcome
from sortyard.learners.networks.layers import build
from sortyard.learners.networks.rows import spool

WARM_UP = 0.1
REPORT_SECONDS = 30


def train(job: Job, batches: Iterable[pa.RecordBatch], processes: int) -> Outcome:
    """Several processes find each other through the environment that `TorchDistributor` gives them."""
    device = torch.device("cuda", 0) if torch.cuda.is_available() else torch.device("cpu")
    if not job.is_heavy:  # small products lose more to threads than they gain
        torch.set_num_threads(min(torch.get_num_threads(), job.batch // ROWS_PER_STEP[0]))
    torch.backends.cudnn.deterministic = True
    if processes == 1:
        return Trainer(job, batches, device).run()
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    outcome = Trainer(job, batches, device).run()
    distributed.destroy_process_group()
    return outcome


class Trainer:
    """AdamW, with a rate that rises and then falls to nothing. The epoch of least watched loss is kept."""

    def __init__(self, job: Job, batches: Iterable[pa.RecordBatch], device: torch.device) -> None:
        self.job, self.device, self.together = job, device, distributed.is_initialized()
        self.rank = distributed.get_rank() if self.together else 0
        self.rows, facts = spool(batches)
        order = np.lexsort((facts.label, facts.draw))
        watched = facts[WATCHED].to_numpy()[order]
        self.learned, self.watched = order[~watched], order[watched]
        self.labels, self.shares = facts.label.to_numpy(np.int64), facts.share.to_numpy(np.float32)
        self.random = np.random.default_rng([job.seed % 2**64, self.rank])
        torch.manual_seed(int(self.random.integers(2**63)))
        self.layers = build(job.kind, len(job.sizes), job.shape, job.start).to(device)
        self.layers.output.bias.data = torch.tensor(job.sizes).add(1e-3).log().log_softmax(0).to(device)
        self.synced: Any = nn.parallel.DistributedDataParallel(self.layers) if self.together else self.layers
        self.optimiser = torch.optim.AdamW(self.layers.groups(job.schedule.rate), fused=True)
        steps = job.steps * job.epochs
        self.rates = torch.optim.lr_scheduler.LambdaLR(
            self.optimiser, lambda step: min((step + 1) / (WARM_UP * steps + 1), 1 - step / steps)
        )
        self.narrow = job.is_heavy and _has_bfloat16(device)
        self.rare = watching.rarity(job.sizes)

    def run(self) -> Outcome:
        curves: list[dict[str, Any]] = []
        best = 0
        for epoch in range(1, self.job.epochs + 1):
            loss, accuracy = self._learn(epoch)
            watched_loss, watched_accuracy, favour = self._watch()
            figures = {"loss": loss, "accuracy": accuracy}
            figures |= {"watched_loss": watched_loss, "watched_accuracy": watched_accuracy}
            curves.append({"epoch": epoch, **figures})
            self._say(epoch, ", ".join(f"{key.replace('_', ' ')} {at:.3f}" for key, at in figures.items()))
            if not best or watched_loss < curves[best - 1]["watched_loss"]:
                best, best_favour, weights = epoch, favour, self._weights()
            elif epoch - best >= self.job.schedule.patience:
                break
        weights["output.bias"] += best_favour * self.rare
        chosen = {
            "best_epoch": best,
            "epochs": len(curves),
            "favour": best_favour,
            "device": self.device.type,
        }
        return Outcome(weights, chosen, curves)

    def _learn(self, epoch: int) -> list[float]:
        self.layers.train()
        sums, reported = torch.zeros(3, dtype=torch.float64, device=self.device), time.monotonic()
        batches = self.rows.shuffled(self.learned, self.job.steps, self.random, alike=self.job.is_heavy)
        for step, places in enumerate(batches):
            sums += self._add_gradients(places)
            nn.utils.clip_grad_norm_(self.layers.parameters(), 1.0, foreach=True)
            self.optimiser.step()
            self.optimiser.zero_grad()
            self.rates.step()
            if time.monotonic() - reported > REPORT_SECONDS:
                self._say(epoch, f"{step / self.job.steps:.0%} done")
                reported = time.monotonic()
        return self._means(sums)

    def _add_gradients(self, places: np.ndarray) -> torch.Tensor:
        """An encoder takes a batch of long texts in parts, so that its memory is bounded."""
        parts = list(self.rows.by_length(places)) if self.job.is_heavy else [places]
        expected_share, sums = len(places) * sum(self.job.sizes) / self.job.rows, []
        for part in parts:
            with self.synced.no_sync() if self.together and part is not parts[-1] else nullcontext():
                _, found = self._judge(self.synced, part)
                (found[0] / expected_share).backward()
            sums.append(found.detach())
        return torch.stack(sums).sum(0)

    @torch.no_grad()
    def _watch(self) -> list[float]:
        """The loss, the accuracy and the favour for small classes."""
        self.layers.eval()
        if self.together:
            for statistics in self.layers.buffers():  # all judge the network that the first one returns
                distributed.broadcast(statistics, 0)
        sums = torch.zeros(3, dtype=torch.float64, device=self.device)
        tallies = np.zeros((len(watching.FAVOURS), 2, len(self.rare)))
        for places in self.rows.by_length(self.watched):
            scores, found = self._judge(self.layers, places)
            sums += found
            if self.job.favour_small_classes:
                known = self.labels[places], self.shares[places]
                tallies += watching.tallies(scores.cpu().numpy(), *known, self.rare)
        if not self.job.favour_small_classes:
            return [*self._means(sums), 0.0]
        return [*self._means(sums), watching.best_favour(self._total(torch.from_numpy(tallies)))]

    def _judge(self, network: nn.Module, places: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """The rows' scores, and the weighted sums of their losses, their hits and themselves."""
        labels, shares = (
            torch.from_numpy(each[places]).to(self.device) for each in (self.labels, self.shares)
        )
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.narrow):
            scores = network(*self.rows.padded(places, self.device))
        losses = nn.functional.cross_entropy(scores, labels, reduction="none")
        return scores, torch.stack(
            [losses @ shares, (scores.argmax(1) == labels).float() @ shares, shares.sum()]
        )

    def _means(self, sums: torch.Tensor) -> list[float]:
        *totals, weight = self._total(sums)
        return [float(total / weight) for total in totals]

    def _total(self, sums: torch.Tensor) -> np.ndarray:
        if self.together:
            distributed.all_reduce(sums := sums.to(self.device))
        return sums.cpu().numpy()

    def _weights(self) -> dict[str, Any]:
        fixed = {name for name, each in self.layers.named_parameters() if not each.requires_grad}
        state = self.layers.state_dict()
        return {name: None if name in fixed else each.cpu().numpy().copy() for name, each in state.items()}

    def _say(self, epoch: int, news: str) -> None:
        if self.rank == 0 and not self.job.quiet:
            print(f"Epoch {epoch} of at most {self.job.epochs}: {news}", file=sys.stderr, flush=True)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
