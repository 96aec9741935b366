"""A head on another model's vectors that draws the corpus's own neighbours together, without labels.

Neighbour-contrastive learning, as in SCAN (Van Gansbeke et al. 2020).
"""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from reprlab.data.corpus import TrainingData
from reprlab.metrics.neighbours import nearest
from reprlab.metrics.reduction import principal_axes
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.base import Context
from reprlab.models.derived.base import OnParent, fit_standard_form, standard_form, under
from reprlab.models.derived.head import HeadOptions, apply_head, head_arrays, new_head, run_head
from reprlab.models.registry import register
from reprlab.options import Fraction

# Neighbours are looked for in a sample of this size, which keeps the time linear in the corpus.
POOL_ROWS = 10_000
MAX_INPUTS = 384
FEWEST_NEIGHBOURS = 10


class AdaptedOptions(HeadOptions):
    """The options of `adapted`."""

    outputs: PositiveInt = 128
    # The share of the corpus that counts as a text's neighbours. It has at least ten.
    neighbourhood: Annotated[float, Field(gt=0, le=0.1)] = 0.005
    temperature: PositiveFloat = 0.3
    input_dropout: Fraction = 0.1
    # The head's share of a cosine. The parent has the rest, which keeps the very nearest texts in order.
    head_share: Annotated[float, Field(gt=0, le=1)] = 0.5


def contrastive_loss(first: Any, second: Any, temperature: float) -> Any:
    """Return the InfoNCE loss of picking each row's partner out of the batch, in both directions."""
    from torch.nn import functional as F

    logits = F.normalize(first) @ F.normalize(second).T / temperature
    return -(logits.log_softmax(1).diagonal().mean() + logits.log_softmax(0).diagonal().mean()) / 2


@register("adapted")
class Adapted(OnParent):
    """Its vector is the parent's, joined with that of a head which was trained on the corpus's neighbours."""

    options: AdaptedOptions

    def fit(self, data: TrainingData, context: Context) -> None:
        from reprlab.nn.encoder import drop
        from reprlab.training.runtime import choose_device, on_device, reproducible
        from reprlab.training.trainer import Phase, train

        self.adopt(context)
        options, vectors = self.options, self.view_split(data.train)
        form = fit_standard_form(vectors, context.seed)
        rows = standard_form(vectors, form)
        axes = principal_axes(rows, MAX_INPUTS, context.seed)[1]
        rows = np.vstack([rows, standard_form(self.view_split(data.validation), form)]) @ axes
        count, device = len(data.train), choose_device(options.device)
        with reproducible(context.seed, device) as rng:
            neighbours = self._neighbours(np.asarray(unit_rows(rows)), count, rng)
            head = new_head(rows.shape[1], options.hidden, options.outputs).to(device)

            def loss(batch: np.ndarray, rng: np.random.Generator) -> Any:
                partners = neighbours[batch, rng.integers(neighbours.shape[1], size=len(batch))]
                inputs = on_device(rows[np.concatenate([batch, partners])], device)
                first, second = run_head(head, drop(inputs, options.input_dropout * head.training)).chunk(2)
                return contrastive_loss(first, second, options.temperature)

            splits = np.arange(count), np.arange(count, len(rows))
            phase = Phase(self.name, head.parameters(), loss, *splits, options)
            self.history = train(head, [phase], context)
        self.arrays = head_arrays(head) | {f"form.{key}": array for key, array in form.items()}
        self.arrays["head.hidden"] = axes @ self.arrays["head.hidden"]

    def _neighbours(self, rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return each row's nearest neighbours among the first `count`, which are the training rows."""
        pool = np.sort(rng.permutation(count)[:POOL_ROWS])
        place_in_pool = np.full(len(rows), -1)
        place_in_pool[pool] = np.arange(len(pool))
        wanted = max(FEWEST_NEIGHBOURS, round(self.options.neighbourhood * len(pool)))
        return pool[nearest(rows, rows[pool], max(1, min(wanted, len(pool) - 1)), place_in_pool)]

    def document_vectors(self, items: Any) -> np.ndarray:
        rows, share = standard_form(items, under("form", self.arrays)), self.options.head_share
        head_vectors = np.asarray(unit_rows(apply_head(rows, self.arrays)))
        if share == 1:
            return head_vectors
        return np.hstack([share**0.5 * head_vectors, (1 - share) ** 0.5 * rows])
