"""The base of models that the trainer trains: a network, and phases that each have a loss."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.data.schema import Items
from reprlab.models.base import Context, Model
from reprlab.models.traits import Traits
from reprlab.training.options import TrainingOptions
from reprlab.training.runtime import (
    CPU,
    available_device,
    choose_device,
    deterministic,
    on_device,
    reproducible,
)
from reprlab.training.trainer import Phase, train

# Bounds the cells of one dense batch outside training.
BATCH_CELLS = 1 << 22


class NeuralModel(Model, nn.Module):
    """A model that is a torch network. A subclass implements `build`, `phases` and `embed`."""

    options: TrainingOptions
    traits = Traits(topics_from="units")

    def measure_data(self, data: TrainingData, context: Context) -> dict[str, Any]:
        """Return what `build` must know of `data` or the parents in `context`, as JSON for `metadata`."""
        return {}

    @abstractmethod
    def build(self) -> None:
        """Create the parameters and buffers. Loading calls this too."""

    @abstractmethod
    def phases(self, train: Any, validation: Any, data: TrainingData, context: Context) -> Iterator[Phase]:
        """Initialise from the data, then yield what to train. Each phase ends before the code resumes.

        `train` and `validation` are the usable examples of `data`, as this model reads them. `context` holds
        the seed and any parents.
        """

    @abstractmethod
    def embed(self, batch: Any) -> Tensor:
        """Return a vector for each example of `batch`."""

    def fit(self, data: TrainingData, context: Context) -> None:
        device = choose_device(self.options.device)
        with reproducible(context.seed, device):
            self.metadata = self.measure_data(data, context)
            self.build()
            self.to(device)
            context.on_start(self)
            examples = (self.usable(self.view_split(split)) for split in (data.train, data.validation))
            train_items, validation_items = examples
            self.history = train(self, self.phases(train_items, validation_items, data, context), context)
        self.eval()

    def usable(self, items: Items) -> Items:
        """Return `items` without the documents that have no known word, and so nothing to teach."""
        if isinstance(items, Packed) and not items.lengths.all():
            return Packed(items.tokens, np.unique(items.offsets))
        return items

    def state(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        with reproducible(0, CPU):  # building draws random numbers, which are not the caller's to lose
            self.build()
        self.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
        # A model that was trained on a GPU also opens where there is none.
        self.to(available_device(self.options.device))
        self.eval()

    def document_vectors(self, items: Items) -> np.ndarray:
        return self.in_batches(self.embed, items)

    @property
    def device(self) -> torch.device:
        """Return the device that the parameters are on."""
        return next(self.parameters()).device

    def tensor(self, array: np.ndarray, dtype: torch.dtype | None = None) -> Tensor:
        """Return a copy of `array` on the model's device, as `dtype` if given."""
        return on_device(array, self.device, dtype)

    def dense(self, batch: Items) -> Tensor:
        """Return `batch` as a matrix of word counts or of features, on the model's device."""
        values = batch.to_dense(self.schema.width) if isinstance(batch, Packed) else batch
        return self.tensor(values, next(self.parameters()).dtype)

    def in_batches(
        self, function: Callable[[Any], Tensor], items: Items, rows: int | None = None
    ) -> np.ndarray:
        """Return `function` of all `items`, run without gradients on at most `rows` examples at a time."""
        rows = rows or max(1, min(2048, BATCH_CELLS // self.schema.width))
        if isinstance(items, Packed):
            batches: Any = items.chunks(1 << 15, rows)
        else:
            batches = (items[start : start + rows] for start in range(0, len(items), rows))
        with torch.no_grad(), deterministic(self.device):
            results = [function(batch).cpu().numpy() for batch in batches]
            # With no input, one made-up example gives the result its shape.
            return np.concatenate(results) if results else function(self._example()).cpu().numpy()[:0]

    def _example(self) -> Items:
        is_text = self.schema.kind == "text"
        return Packed.from_lists([[0]]) if is_text else np.zeros((1, self.schema.width), np.float32)


def to_numpy(tensor: Tensor) -> np.ndarray:
    """Return a copy of `tensor` as a NumPy array."""
    return tensor.detach().cpu().numpy().copy()
