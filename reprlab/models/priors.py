"""Another model's word vectors, lined up with this vocabulary."""

from collections.abc import Sequence

import numpy as np

from reprlab.errors import InputError
from reprlab.models.base import Model
from reprlab.models.capabilities import WordVectors
from reprlab.nn.priors import standardized


def aligned_vectors(prior: Model, vocabulary: Sequence[str], *, standardize: bool = False) -> np.ndarray:
    """Return the vector that `prior` has for each word of `vocabulary`, or zeros where it has none.

    With `standardize`, the vectors are centred and scaled to a mean square norm of 1.
    """
    prior_vectors = prior.require(WordVectors).word_vectors()
    rows = np.array([prior.schema.word_ids.get(word, -1) for word in vocabulary])
    if not (rows >= 0).any():
        raise InputError(f"prior: {prior.name} has a vector for no word of this vocabulary.")
    vectors = np.where(rows[:, None] >= 0, prior_vectors[rows], 0).astype(np.float32)
    return standardized(vectors) if standardize else vectors
