"""The options that every trained network has."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from reprlab.options import Options


class TrainingOptions(Options):
    """How a network is trained. The options of each neural model extend these."""

    epochs: PositiveInt = 30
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
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
