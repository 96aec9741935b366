"""The small network that `adapted` and `student` train, and that NumPy alone can run."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import NonNegativeInt, PositiveInt
from scipy.special import erf

from reprlab.training.options import TrainingOptions


class HeadOptions(TrainingOptions):
    """The options of a model that trains this network."""

    hidden: PositiveInt = 512
    epochs: PositiveInt = 12
    min_steps: NonNegativeInt = 300
    batch_size: PositiveInt = 256


def new_head(inputs: int, hidden: int, outputs: int) -> Any:
    """Return an untrained torch network with one layer of `hidden` GELU units."""
    from torch import nn

    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


def run_head(head: Any, rows: Any) -> Any:
    """Return the output of a `head` in training, whose products are in bfloat16 where the device has that."""
    import torch

    from reprlab.training.runtime import choose_precision

    use_bfloat16 = head.training and choose_precision("auto", rows.device) == "bfloat16"
    with torch.autocast(rows.device.type, torch.bfloat16, enabled=use_bfloat16):
        return head(rows).to(rows.dtype)


def head_arrays(head: Any) -> dict[str, np.ndarray]:
    """Return the weights of a trained `head`, as `apply_head` takes them."""
    layers = {"hidden": head[0], "output": head[2]}
    tensors = {f"head.{name}": layer.weight.T for name, layer in layers.items()}
    tensors |= {f"head.{name}_bias": layer.bias for name, layer in layers.items()}
    return {name: tensor.detach().cpu().contiguous().numpy() for name, tensor in tensors.items()}


def apply_head(rows: np.ndarray, arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return the head's output for each of `rows`."""
    hidden = rows @ arrays["head.hidden"] + arrays["head.hidden_bias"]
    hidden *= 0.5 + 0.5 * erf(hidden * np.float32(0.5**0.5))
    return hidden @ arrays["head.output"] + arrays["head.output_bias"]
