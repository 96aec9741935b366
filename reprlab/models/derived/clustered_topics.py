"""Topics as clusters of another model's vectors."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from reprlab.data.corpus import TrainingData
from reprlab.data.non_answers import set_aside, shaping_rows, wording_hash
from reprlab.metrics import hierarchy
from reprlab.models.base import Context, require_readout
from reprlab.models.derived.base import OnParent, fit_standard_form, standard_form, under
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.options import Fraction, Options

SMALL_CLUSTERS, FEWEST_MEMBERS = 100, 12


class ClusteredOptions(Options):
    """The options of `clustered_topics`."""

    # The number of topics. `auto` takes the lowest from 5 to 60 at which they lie well apart.
    count: Annotated[int, Field(gt=0, le=500)] | Literal["auto"] = "auto"
    # A text fits no topic if it is further from all of them than all but this share of held-out texts are.
    misfit_share: Fraction = 0.02


@register("clustered_topics")
class ClusteredTopics(OnParent):
    """Clusters its parent's vectors, and merges the clusters into topics.

    A text's vector is its fit to each.
    """

    options: ClusteredOptions
    traits = Traits(topics_from="clusters", tier=2)

    def fit(self, data: TrainingData, context: Context) -> None:
        self.adopt(context)
        texts, asked = data.train.texts, self.options.count
        distinct = {wording_hash(texts[row]): row for row in shaping_rows(texts)}
        vectors = self.view_split(data.train)[sorted(distinct.values())]
        self.arrays = {
            f"form.{key}": array for key, array in fit_standard_form(vectors, context.seed).items()
        }
        rows = self.topic_vectors(vectors)
        wanted = max(
            min(SMALL_CLUSTERS, len(rows) // FEWEST_MEMBERS), 2 if asked == "auto" else asked * 3 // 2
        )
        centres = hierarchy.small_clusters(rows, wanted, context.seed)
        used, leaves = np.unique((rows @ centres.T).argmax(axis=1), return_inverse=True)
        self.arrays |= {"centres": centres[used], "merges": (merges := hierarchy.merges(centres[used]))}
        # Training texts lie nearer to the centres that were fitted to them than new texts will.
        answers = np.flatnonzero(set_aside(data.validation.texts) == "")
        held_out = (
            self.topic_vectors(self.view_split(data.validation))[answers] if len(answers) >= 50 else rows
        )
        strengths = (held_out @ self.arrays["centres"].T).max(axis=1)
        self.metadata["threshold"] = float(np.quantile(strengths, self.options.misfit_share)) - 1e-5
        count = hierarchy.best_count(rows, leaves, merges) if asked == "auto" else asked
        self.arrays["owners"] = hierarchy.topics_at(merges, np.bincount(leaves), count)[1]

    def topic_vectors(self, items: Any) -> np.ndarray:
        return standard_form(items, under("form", self.arrays))

    def document_vectors(self, items: Any) -> np.ndarray:
        return hierarchy.best_by_owner(
            self.topic_vectors(items) @ self.arrays["centres"].T, self.arrays["owners"]
        )

    def topic_weights(self) -> np.ndarray:
        """Return weights that follow the order of each topic's words, since it learns none on words."""
        topics = require_readout(self).topics
        weights = np.zeros((len(topics), self.schema.width), np.float32)
        for row, topic in zip(weights, topics, strict=True):
            known = [self.schema.word_ids[word] for word in topic.words if word in self.schema.word_ids]
            row[known] = 1 / np.arange(1, len(known) + 1)
        return weights
