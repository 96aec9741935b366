"""Devices, precision and seeds."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

import numpy as np
import torch
import torch.utils.deterministic

from reprlab.errors import InputError

Precision = Literal["auto", "float32", "bfloat16"]
CPU = torch.device("cpu")
_seeded_device: ContextVar[torch.device | None] = ContextVar("seeded_device", default=None)


def choose_precision(name: Precision, device: torch.device) -> str:
    """Return the precision `name`. For `auto` it is bfloat16 only if `device` has instructions for that.

    Without them, bfloat16 is slower than float32.
    """
    if name != "auto":
        return name
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    return "bfloat16" if native else "float32"


def on_device(array: np.ndarray, device: torch.device, dtype: torch.dtype | None = None) -> torch.Tensor:
    """Return `array` copied to `device` as `dtype`. For a GPU it is pinned, so waits for no queued work."""
    tensor = torch.tensor(array, dtype=dtype)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def choose_device(name: str) -> torch.device:
    """Return the device `name`, where `auto` prefers a GPU. Raise InputError for a GPU that is not there."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"device: {name} is not available here. Use auto or cpu.")
    return device


def available_device(name: str) -> torch.device:
    """Like `choose_device`, for a saved model: if the GPU `name` is not here, return whatever is."""
    try:
        return choose_device(name)
    except InputError:
        return choose_device("auto")


@contextmanager
def deterministic(device: torch.device) -> Iterator[None]:
    """Use deterministic kernels inside. On a CUDA `device`, one that has none warns and runs."""
    settings = torch.utils.deterministic
    mode, fill = torch.get_deterministic_debug_mode(), settings.fill_uninitialized_memory  # type: ignore[attr-defined]
    if device.type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.backends.cudnn.allow_tf32 = False  # it would round convolutions to three digits
    torch.set_deterministic_debug_mode("warn" if device.type == "cuda" else "error")
    settings.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        settings.fill_uninitialized_memory = fill  # type: ignore[attr-defined]


def reseed(seed: int, *place: int | str) -> np.random.Generator:
    """Seed torch from `seed` for one `place` in a run, such as an epoch, and return NumPy's generator for it.

    No place draws from another's stream. So validating changes no weight, and a checkpoint's epoch number is
    all the random state there is.
    """
    rng = np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in place)])
    torch_seed = int(rng.integers(1 << 62))
    for generator in _generators(_seeded_device.get()):
        generator.manual_seed(torch_seed)
    return rng


def _generators(device: torch.device | None) -> list[torch.Generator]:
    """Return the generators in use. CUDA is left alone if unused: with an old driver, even asking fails."""
    if device is not None and device.type == "cuda":
        torch.cuda.init()
    on_gpu = (device is None or device.type == "cuda") and torch.cuda.is_initialized()
    return [torch.default_generator, *(torch.cuda.default_generators if on_gpu else ())]


@contextmanager
def reproducible(seed: int, device: torch.device | None = None) -> Iterator[np.random.Generator]:
    """Make torch seeded and deterministic inside, and put the caller's random state and settings back.

    Args:
        seed: The run's seed.
        device: Where the work runs. By default, the CPU and any GPU that this process already uses.

    Yields:
        NumPy's generator for that seed.
    """
    states = [(generator, generator.get_state()) for generator in _generators(device)]
    outer = _seeded_device.set(device)
    try:
        with deterministic(torch.device("cuda") if len(states) > 1 else CPU):
            yield reseed(seed)
    finally:
        _seeded_device.reset(outer)
        for generator, state in states:
            generator.set_state(state)
