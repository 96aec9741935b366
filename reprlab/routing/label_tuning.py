"""Fine-tune a sentence encoder on labelled texts, in batches of like length."""

from collections.abc import Callable
from typing import Any

import numpy as np

from reprlab.models.base import Context
from reprlab.models.baselines.sentence_encoder import SentenceEncoder
from reprlab.training.options import TrainingOptions

WARM_UP = 0.1


def tune_on_labels(
    encoder: SentenceEncoder,
    texts: list[str],
    head: list[np.ndarray],
    head_loss: Callable[[Any, Any, np.ndarray], Any],
    options: TrainingOptions,
    context: Context,
    *,
    name: str,
    centre: np.ndarray,
    max_tokens: int,
    word_dropout: float = 0.0,
) -> tuple[Any, list[np.ndarray], list[dict[str, Any]]]:
    """Train a torch copy of an `encoder` together with a `head`. The words' embeddings stay as they are.

    Args:
        encoder: It is not changed.
        texts: The examples.
        head: The first values of the head's weights.
        head_loss: Gives a batch's loss from its vectors, the head's weights, and its rows' places in `texts`.
        options: How it is trained.
        context: The run's seed, checkpoints and listener.
        name: The phase's name in the history.
        centre: What is taken off each vector.
        max_tokens: The most tokens that are read of a text.
        word_dropout: The share of a text's words that is hidden at each step.

    Returns:
        The trained copy, the head's weights, and a row of losses per epoch.
    """
    import torch

    from reprlab.nn.encoder_tuning import fine_tune
    from reprlab.training.runtime import choose_device, on_device

    device = choose_device(options.device)
    trainable = encoder.on_torch(str(device))
    weights = torch.nn.ParameterList([on_device(np.array(array), device) for array in head])
    for module in trainable.network.modules():
        if isinstance(module, torch.nn.Embedding):  # most of the weights, and few rows meet each
            module.requires_grad_(False)
    # Texts of about one length share a batch, so that little is padded. The trainer draws one at a time.
    lengths = trainable.lengths([start_of(text, max_tokens) for text in texts]).clip(max=max_tokens)
    order = np.argsort(lengths + 3 * np.random.default_rng(context.seed).random(len(texts)))
    batches = np.array_split(order, -(-len(order) // options.batch_size))
    steps, settings = np.arange(len(batches)), options.model_copy(update={"batch_size": 1})

    def windows(step: np.ndarray, rng: np.random.Generator) -> list[list[str]]:
        starts = (start_of(texts[row], max_tokens) for row in batches[step.item()])
        return [
            [" ".join(word for word in text.split() if rng.random() >= word_dropout) or text]
            for text in starts
        ]

    history = fine_tune(
        trainable, weights, (steps, steps[:0]), settings, context,
        name=name, windows=windows, centre=centre,
        head_loss=lambda vectors, step: head_loss(vectors, weights, batches[step.item()]),
        prompt=encoder.metadata.get("prompt", ""), pooling=encoder.options.pooling,
        dropout=False, max_tokens=max_tokens, precision="auto", warm_up=WARM_UP,
    )  # fmt: skip
    return trainable, [weight.detach().cpu().numpy() for weight in weights], history


def start_of(text: str, tokens: int) -> str:
    """Return as much of a `text` as that many `tokens` can hold, with single spaces."""
    return " ".join(text.split(maxsplit=2 * tokens)[: 2 * tokens])
