"""The one training loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from reprlab.errors import TrainingError
from reprlab.progress import progress
from reprlab.training.checkpoint import Checkpoint
from reprlab.training.optimizer import Optimizer
from reprlab.training.options import TrainingOptions
from reprlab.training.runtime import reseed

AUTO_PATIENCE = 10
# Few enough that a moment cannot fall from above the optimiser's floor to a denormal number in between.
FORGET_STEPS = 128

# A batch's mean loss. Draw random numbers from torch, or from the generator that is passed.
Loss = Callable[[Any, np.random.Generator], Tensor]


class RunContext(Protocol):
    """What the trainer needs to know of a run: its seed, where to keep checkpoints, and whom to tell."""

    @property
    def seed(self) -> int:
        """Return the run's seed."""

    @property
    def checkpoints(self) -> Path | None:
        """Return the folder for checkpoints, or None to keep none."""

    @property
    def on_epoch(self) -> Callable[[dict[str, Any]], None]:
        """Return the function to call with each epoch's row of losses."""


@dataclass
class Phase:
    """One loss, minimised over some parameters. Examples are anything with `len` and `[row numbers]`."""

    name: str
    parameters: Iterable[Tensor]
    loss: Loss
    train: Any
    validation: Any
    options: TrainingOptions
    # What early stopping watches, when that is not the loss. Lower is better.
    validation_loss: Loss | None = None
    # The loss also has this much of half the matrices' sum of squares. The optimiser adds its gradient.
    l2: float = 0.0
    # `patience: auto` stops nothing before this many steps.
    grace_steps: int = 0
    # The share of the steps over which the learning rate rises from zero.
    warm_up: float = 0.0


def train(network: nn.Module, phases: Iterable[Phase], context: RunContext) -> list[dict[str, Any]]:
    """Train `network` on each of `phases` in turn, under `context`, and return a row of losses per epoch."""
    # Freeing one large block teaches glibc to keep smaller ones, and not to map them anew at every step.
    np.empty(30 << 20, np.uint8)
    history = []
    for number, phase in enumerate(phases, 1):
        checkpoint = Checkpoint(context.checkpoints / f"phase{number}") if context.checkpoints else None
        history += _PhaseRun(network, phase, context).run(checkpoint)
        network.eval()
        reseed(context.seed, phase.name, "after")
    return history


class _PhaseRun:
    """The training of one phase, with its optimiser, its history and its best weights."""

    def __init__(self, network: nn.Module, phase: Phase, context: RunContext) -> None:
        self.network, self.phase, self.context = network, phase, context
        self.options = phase.options.for_rows(len(phase.train))
        self.optimizer = Optimizer(list(phase.parameters), phase.options, phase.l2)
        self.history: list[dict[str, Any]] = []
        self.best: dict[str, Tensor] = {}

    def run(self, checkpoint: Checkpoint | None) -> list[dict[str, Any]]:
        """Train the phase, resuming from any `checkpoint`, and return a row of losses per epoch."""
        if saved := checkpoint and checkpoint.read():
            self._resume(*saved)
        with progress(
            None, self.phase.name, total=self.options.epochs, initial=len(self.history), unit="epoch"
        ) as bar:
            while len(self.history) < self.options.epochs and not self._out_of_patience():
                row = self._epoch(len(self.history) + 1)
                if checkpoint and checkpoint.is_due:
                    checkpoint.write(
                        self.history, self._tensors() | {f"best.{k}": v for k, v in self.best.items()}
                    )
                self.network.eval()
                self.context.on_epoch(row)
                bar.set_postfix({key: value for key, value in row.items() if "loss" in key}, refresh=False)
                bar.update()
        # Unless patience was asked for, validating must not change a run that does all its epochs.
        if self.best and (self.options.patience != "auto" or len(self.history) < self.options.epochs):
            self.network.load_state_dict(self.best)
        return self.history

    def _tensors(self) -> dict[str, Tensor]:
        """Return the tensors of the network and the optimiser by name, not copies."""
        owners = {"network": self.network.state_dict(), "optimizer": self.optimizer.state()}
        return {
            f"{owner}.{name}": tensor for owner, state in owners.items() for name, tensor in state.items()
        }

    def _resume(self, history: list[dict[str, Any]], saved: dict[str, Tensor]) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(saved.pop(name))
        self.history = history
        self.best = {name.removeprefix("best."): tensor for name, tensor in saved.items()}

    def _epoch(self, epoch: int) -> dict[str, Any]:
        row = {
            "phase": self.phase.name,
            "epoch": epoch,
            "train_loss": self._finite(self._train(epoch), epoch),
        }
        self.history.append(row)
        every = self.options.validate_every
        if every and len(self.phase.validation) and (epoch % every == 0 or epoch == self.options.epochs):
            row["validation_loss"] = self._finite(self._validate(), epoch)
            if self.options.patience and self._validations_since_best() == 0:
                self.best = {name: tensor.clone() for name, tensor in self.network.state_dict().items()}
        return row

    def _train(self, epoch: int) -> float:
        self.network.train()
        rng = reseed(self.context.seed, self.phase.name, epoch)
        batches = self._batches(rng.permutation(len(self.phase.train)))
        # Summed on the device: reading a loss at every step would make a GPU wait.
        total: Any = 0.0
        for step, rows in enumerate(progress(batches, "batches", delay=3)):
            done = (epoch - 1 + step / len(batches)) / self.options.epochs
            rate = self.options.learning_rate * (1 - done if self.options.schedule == "linear" else 1)
            rate *= min(1, done / self.phase.warm_up) if self.phase.warm_up else 1
            loss = self.phase.loss(self.phase.train[rows], rng)
            self.optimizer.step(loss, rate)
            total += loss.detach() * len(rows)
            if ((epoch - 1) * len(batches) + step + 1) % FORGET_STEPS == 0:
                self.optimizer.flush_denormals()
        weights_are_finite = all(parameter.sum().isfinite() for parameter in self.optimizer.parameters)
        return float(total) / len(self.phase.train) if weights_are_finite else math.nan

    @torch.no_grad()
    def _validate(self) -> float:
        self.network.eval()
        # The same draws at every epoch, so that two epochs differ only by their weights.
        rng = reseed(self.context.seed, self.phase.name, "validation")
        chosen = rng.permutation(len(self.phase.validation))[: self.options.validation_limit]
        loss = self.phase.validation_loss or self.phase.loss
        total = sum(loss(self.phase.validation[rows], rng) * len(rows) for rows in self._batches(chosen))
        return float(total) / len(chosen)

    def _batches(self, rows: np.ndarray) -> list[np.ndarray]:
        # Equal sizes: a last batch of a few examples would take as large a step as the others.
        return np.array_split(rows, math.ceil(len(rows) / self.options.batch_size))

    def _validations_since_best(self) -> int:
        losses = [row["validation_loss"] for row in self.history if "validation_loss" in row]
        return len(losses) - 1 - int(np.argmin(losses)) if losses else 0

    def _out_of_patience(self) -> bool:
        steps = len(self.history) * math.ceil(len(self.phase.train) / self.options.batch_size)
        if self.options.patience == "auto" and steps < self.phase.grace_steps:
            return False
        patience = AUTO_PATIENCE if self.options.patience == "auto" else self.options.patience
        return patience is not None and self._validations_since_best() >= patience

    def _finite(self, loss: float, epoch: int) -> float:
        if not math.isfinite(loss):
            raise TrainingError(
                f"The loss is not finite at epoch {epoch} of {self.phase.name}. "
                f"Lower learning_rate, which is {self.options.learning_rate:g}."
            )
        return loss
