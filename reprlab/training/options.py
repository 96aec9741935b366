"""The options that every trained network has."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from reprlab.options import Options

Device = Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]


class TrainingOptions(Options):
    """How a network is trained. The options of each neural model extend these."""

    default_steps: ClassVar[int] = 0

    epochs: PositiveInt = 30
    # A small training set gets more epochs, until it has had this many steps, and is validated less often.
    min_steps: NonNegativeInt = 0
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.003
    # `linear` falls to zero at the last step.
    schedule: Literal["linear", "constant"] = "linear"
    # `adam` is AdamW; `sgd` has momentum 0.9.
    optimizer: Literal["adam", "sgd"] = "adam"
    # Applies to matrices, never to biases.
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: PositiveFloat | None = None
    # Stop after this many validations without a better loss, and keep the best weights.
    # With null, every epoch runs and the last weights are kept.
    # `auto` is 10, except that a run which is not cut short keeps its last weights.
    patience: PositiveInt | Literal["auto"] | None = "auto"
    # In epochs; 0 is never.
    validate_every: NonNegativeInt = 1
    # Early stopping looks at no more validation examples than this.
    validation_limit: PositiveInt = 5000
    device: Device = "auto"

    @model_validator(mode="before")
    @classmethod
    def _enough_steps(cls, values: Any) -> Any:
        """Default `min_steps` to `default_steps` unless epochs are given.

        On a small corpus an epoch is only a few steps.
        """
        counts_steps = cls.default_steps and isinstance(values, Mapping) and "epochs" not in values
        return {"min_steps": cls.default_steps, **values} if counts_steps else values

    def for_rows(self, rows: int) -> Self:
        """Return these options with the epochs that `min_steps` asks for, on that many training `rows`."""
        epochs = max(self.epochs, math.ceil(self.min_steps / max(1, math.ceil(rows / self.batch_size))))
        validate_every = self.validate_every * math.ceil(epochs / self.epochs)
        return self.model_copy(update={"epochs": epochs, "validate_every": validate_every})
