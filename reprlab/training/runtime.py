"""Devices, precision and seeds."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np
import torch
import torch.utils.deterministic

from reprlab.errors import InputError

Precision = Literal["auto", "float32", "bfloat16"]


def choose_precision(name: Precision, device: torch.device) -> str:
    """Without instructions for it, bfloat16 is slower than float32."""
    if name != "auto":
        return name
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    return "bfloat16" if native else "float32"


def on_device(array: np.ndarray, device: torch.device, dtype: torch.dtype | None = None) -> torch.Tensor:
    """A copy. From pinned memory, sending it to a GPU waits for no queued work."""
    tensor = torch.tensor(array, dtype=dtype)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"device: {name} is not available here. Use auto or cpu.")
    return device


def reseed(seed: int, *place: int | str) -> np.random.Generator:
    """Seed torch for one place in a run, such as an epoch, and return NumPy's generator for it.

    No place draws from another's stream. So validating changes no weight, and a checkpoint's epoch
    number is all the random state there is.
    """
    rng = np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in place)])
    torch_seed = int(rng.integers(1 << 62))
    torch.default_generator.manual_seed(torch_seed)
    if torch.cuda.is_available():
        torch.cuda.manual_seed_all(torch_seed)
    return rng


@contextmanager
def reproducible(seed: int) -> Iterator[np.random.Generator]:
    """Seeded and deterministic inside; the caller's random state and settings are put back."""
    settings = torch.utils.deterministic
    mode, fill = torch.get_deterministic_debug_mode(), settings.fill_uninitialized_memory  # type: ignore[attr-defined]
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        # Some CUDA kernels have no deterministic form; the promise is made for the CPU.
        torch.set_deterministic_debug_mode("default" if torch.cuda.is_available() else "error")
        settings.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        try:
            yield reseed(seed)
        finally:
            torch.set_deterministic_debug_mode(mode)
            settings.fill_uninitialized_memory = fill  # type: ignore[attr-defined]
