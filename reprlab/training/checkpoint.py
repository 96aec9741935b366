"""A phase's state between two epochs. There is no random state to keep: see `runtime.reseed`."""

import json
import logging
import os
import time
import zlib
from pathlib import Path
from typing import Any

from safetensors.torch import load, save
from torch import Tensor

from reprlab.files import replacing

FORMAT_VERSION = 1
DEFAULT_SECONDS = 20.0


class Checkpoint:
    """The file at `path`, in three parts: a line with a checksum of the rest, a line of JSON, and tensors."""

    def __init__(self, path: Path) -> None:
        self.path, self.written = path, time.monotonic()
        self.interval = float(os.environ.get("REPRLAB_CHECKPOINT_SECONDS", DEFAULT_SECONDS))

    @property
    def is_due(self) -> bool:
        """Return whether enough time has passed to write the checkpoint again."""
        return time.monotonic() - self.written >= self.interval

    def write(self, history: list[dict[str, Any]], tensors: dict[str, Tensor]) -> None:
        """Save `history`, which has a row per epoch, and `tensors` as safetensors, atomically."""
        copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
        body = json.dumps(history).encode() + b"\n" + save(copies)
        with replacing(self.path) as fresh:
            fresh.write_bytes(_checksum_line(body) + b"\n" + body)
        self.written = time.monotonic()

    def read(self) -> tuple[list[dict[str, Any]], dict[str, Tensor]] | None:
        """Return the saved history and tensors; None if the file is absent, damaged or of another format."""
        if not self.path.is_file():
            return None
        checksum_line, _, body = self.path.read_bytes().partition(b"\n")
        log = logging.getLogger("reprlab")
        if checksum_line != _checksum_line(body):
            log.warning(
                "The checkpoint %s is damaged or of another format, so the phase starts again.", self.path
            )
            return None
        line, _, tensors = body.partition(b"\n")
        history = json.loads(line)
        log.warning("Resuming %s after epoch %d.", history[-1]["phase"], len(history))
        return history, load(tensors)


def _checksum_line(body: bytes) -> bytes:
    return f"reprlab checkpoint {FORMAT_VERSION} {zlib.crc32(body):08x}".encode()
