"""Fine-tune a pre-trained encoder together with a head that reads its vectors."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.nn.text_encoder import Pooling
from reprlab.nn.torch_encoder import TorchEncoder
from reprlab.training.options import TrainingOptions
from reprlab.training.runtime import Precision, choose_precision, on_device, reproducible
from reprlab.training.trainer import Phase, RunContext, train


def fine_tune(
    encoder: TorchEncoder,
    head: nn.Module,
    examples: tuple[Any, Any],
    options: TrainingOptions,
    context: RunContext,
    *,
    name: str,
    windows: Callable[[Any, np.random.Generator], list[list[str]]],
    head_loss: Callable[[Tensor, Any], Tensor],
    centre: np.ndarray,
    prompt: str,
    pooling: Pooling,
    max_tokens: int | None,
    dropout: bool = True,
    precision: Precision = "float32",
    warm_up: float = 0.0,
) -> list[dict[str, Any]]:
    """Train those weights of `encoder` and `head` that take gradients, and return a row of losses per epoch.

    Args:
        encoder: It is changed in place, on its own device.
        head: It should already fit, since a random one's gradients undo what is known (Kumar et al. 2022).
        examples: Those for training and for validation, as a `Phase` takes them.
        options: How it is trained.
        context: The run's seed, checkpoints and listener.
        name: The phase's name in the history.
        windows: Gives the pieces that are read of each text in a batch of examples.
        head_loss: Gives a batch's loss from its texts' vectors, which are centred and at unit length.
        centre: The mean of the vectors before training. Wider vectors are cut to its width.
        prompt: Goes before each piece.
        pooling: How a piece's tokens become its vector.
        max_tokens: The most tokens that are read of a piece.
        dropout: Whether the encoder's own dropout is on.
        precision: That of the encoder's products. Its weights stay in float32.
        warm_up: The share of the steps over which the learning rate rises from zero.
    """
    device, network = encoder.device, nn.ModuleList([encoder.network, head])
    mean = on_device(centre, device, torch.float32)
    use_bfloat16 = choose_precision(precision, device) == "bfloat16"

    def loss(batch: Any, rng: np.random.Generator) -> Tensor:
        encoder.network.train(dropout and network.training)
        pieces = windows(batch, rng)
        with torch.autocast(device.type, torch.bfloat16, enabled=use_bfloat16):
            rows = encoder.embed(encoder.features(list(chain(*pieces)), max_tokens, prompt), pooling)
        sums = [text.sum(0) for text in rows[:, : len(mean)].split(list(map(len, pieces)))]
        return head_loss(F.normalize(F.normalize(torch.stack(sums)) - mean), batch)

    trainable = [weight for weight in network.parameters() if weight.requires_grad]
    with reproducible(context.seed, device):
        history = train(network, [Phase(name, trainable, loss, *examples, options, warm_up=warm_up)], context)
    if encoder.transformer is not None:  # `features` lowered it, and it is saved with the weights
        encoder.network.max_seq_length = encoder.token_limit
    return history
