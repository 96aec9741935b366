"""A Hugging Face text encoder. It needs the extra `reprlab[hub]`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from reprlab.data.sources import File
from reprlab.errors import InputError
from reprlab.progress import progress

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
BATCH_TOKENS = 2048

# A name on the hub, or a local folder. As a File, a folder is hashed into the run's plan.
EncoderName = Annotated[
    str | File,
    Field(union_mode="left_to_right"),
    BeforeValidator(
        lambda name: File(path=str(name)) if isinstance(name, str | Path) and Path(name).is_dir() else name
    ),
]
Pooling = Literal["mean", "first"]


class HubEncoder:
    def __init__(self, name: str | File, revision: str | None) -> None:
        try:
            import transformers
        except ImportError:
            raise InputError("A Hugging Face encoder needs `pip install 'reprlab[hub]'`.") from None
        from reprlab.training.runtime import choose_device, reproducible

        transformers.logging.disable_progress_bar()
        place = str(name.local_path()) if isinstance(name, File) else name
        settings = {"revision": revision, "trust_remote_code": False}
        try:
            with reproducible(0):  # layers that the file lacks are drawn at random
                # Other weight files are pickles.
                self.network = transformers.AutoModel.from_pretrained(place, use_safetensors=True, **settings)
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(place, **settings)
        except (OSError, ValueError) as error:
            raise InputError(f"encoder: {name} cannot be loaded. {error}") from None
        self.network.float().to(choose_device("auto")).eval()
        # The commit that a branch's name stood for.
        self.revision: str | None = getattr(self.network.config, "_commit_hash", None) or revision

    def encode(self, texts: Sequence[str], pooling: Pooling, max_tokens: int) -> np.ndarray:
        """Rows at unit length. Texts of one length go together, so nothing is padded."""
        import torch

        vectors = np.zeros((len(texts), self.network.config.hidden_size), np.float32)
        limit = min(max_tokens, self.tokenizer.model_max_length)
        tokens: Any = (
            self.tokenizer(list(texts), truncation=True, max_length=limit)["input_ids"] if texts else []
        )
        lengths = np.array([len(row) for row in tokens], int)
        for length in progress(np.unique(lengths[lengths > 0]), "encoding", delay=2):
            alike = np.flatnonzero(lengths == length)
            for rows in np.array_split(alike, min(len(alike), -(-len(alike) * length // BATCH_TOKENS))):
                batch = torch.tensor([tokens[row] for row in rows], device=self.network.device)
                with torch.inference_mode():
                    states = self.network(batch, attention_mask=torch.ones_like(batch)).last_hidden_state
                pooled = states.mean(1) if pooling == "mean" else states[:, 0]
                vectors[rows] = torch.nn.functional.normalize(pooled).cpu().numpy()
        return vectors
