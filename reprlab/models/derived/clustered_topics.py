"""Topics as clusters of another model's vectors, each described by its distinctive words."""

import json
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from reprlab.data.corpus import TrainingData
from reprlab.errors import InputError
from reprlab.models.base import Context
from reprlab.models.derived.base import OnParent, fit_standard_form, standard_form, under
from reprlab.models.registry import register
from reprlab.options import Fraction, Options
from reprlab.topics import hierarchy, wording
from reprlab.topics.readout import Group, Readout, in_reading_order
from reprlab.topics.terms import Terms

SMALL_CLUSTERS, FEWEST_MEMBERS = 100, 12


class ClusteredOptions(Options):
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

    def fit(self, data: TrainingData, context: Context) -> None:
        self.adopt(context)
        vectors, asked = self.view_split(data.train), self.options.count
        self.arrays = {
            f"form.{key}": array for key, array in fit_standard_form(vectors, context.seed).items()
        }
        rows = self._standard(vectors)
        wanted = max(
            min(SMALL_CLUSTERS, len(rows) // FEWEST_MEMBERS), 2 if asked == "auto" else asked * 3 // 2
        )
        centres = hierarchy.small_clusters(rows, wanted, context.seed)
        cosines = rows @ centres.T
        used, leaves = np.unique(cosines.argmax(axis=1), return_inverse=True)
        self.arrays |= {"centres": centres[used], "merges": hierarchy.merges(centres[used])}
        self._describe_nodes(data, cosines[:, used], leaves)
        # Training texts lie nearer to the centres that were fitted to them than new texts will.
        held_out = self._standard(self.view_split(data.validation)) if len(data.validation) >= 50 else rows
        strengths = (held_out @ self.arrays["centres"].T).max(axis=1)
        self.metadata["threshold"] = float(np.quantile(strengths, self.options.misfit_share)) - 1e-5
        count = hierarchy.best_count(rows, leaves, self.arrays["merges"]) if asked == "auto" else asked
        self.readout = self.readout_at(min(count, len(used)))

    def _describe_nodes(self, data: TrainingData, cosines: np.ndarray, leaves: np.ndarray) -> None:
        """Every node of the tree, so that any cut can be read without the corpus."""
        terms, ids, texts = Terms.of(data.train, self.schema), data.train.ids, data.train.texts
        member = csr_array((np.ones(len(leaves), np.float32), (leaves, np.arange(len(leaves)))))
        counts, sizes = list((member @ terms.presence).toarray()), np.bincount(leaves)
        below = [np.array([leaf]) for leaf in range(len(sizes))]
        for first, second in self.arrays["merges"]:
            counts.append(counts[first] + counts[second])
            below.append(np.concatenate([below[first], below[second]]))
        groups, ties = [], np.zeros((len(counts), wording.CANDIDATES, wording.CANDIDATES), np.float16)
        for node, own in enumerate(below):
            members, words = (
                np.flatnonzero(np.isin(leaves, own)),
                wording.distinctive_words(counts[node], terms),
            )
            central = cosines[np.ix_(members, own)] @ sizes[own]
            ties[node, : len(words), : len(words)] = terms.ties(words)
            ranked = members[np.argsort(-central, kind="stable")]
            groups.append(Group.describe([terms.words[word] for word in words], ranked, ids, texts))
        self.arrays["ties"] = ties
        self._keep_nodes(groups)

    def _keep_nodes(self, groups: list[Group]) -> None:
        self.nodes, self.attachments["nodes.json"] = groups, json.dumps([group.stored() for group in groups])

    def restore(self, state: dict[str, np.ndarray]) -> None:
        super().restore(state)
        self._keep_nodes([Group(**group) for group in json.loads(self.attachments["nodes.json"])])

    @property
    def most_topics(self) -> int:
        return len(self.arrays["centres"])

    def readout_at(self, count: int) -> Readout:
        """Return the topics with the tree cut at `count` of them, largest first."""
        if count > len(centres := self.arrays["centres"]):
            raise InputError(
                f"This model has at most {len(centres)} topics. For more, train it with a higher count."
            )
        groups, holders = self.nodes, hierarchy.cut(self.arrays["merges"], count).tolist()
        nodes = sorted(set(holders), key=lambda node: (-groups[node].size, node))
        words = in_reading_order(
            [groups[n].words for n in nodes], self.arrays["ties"][nodes].astype(np.float32)
        )
        topics = [replace(groups[node], words=own) for node, own in zip(nodes, words, strict=True)]
        owners = np.array([nodes.index(node) for node in holders])
        return Readout(
            topics, np.zeros(centres.shape[1], np.float32), centres, owners, self.metadata["threshold"]
        )

    def _standard(self, vectors: Any) -> np.ndarray:
        return standard_form(vectors, under("form", self.arrays))

    def topic_vectors(self, items: Any) -> np.ndarray:
        return self._standard(items)

    def document_vectors(self, items: Any) -> np.ndarray:
        return self.readable().strengths(self._standard(items))

    def topic_weights(self) -> np.ndarray:
        weights = np.zeros((len(self.readable().topics), self.schema.width), np.float32)
        for row, topic in zip(weights, self.readable().topics, strict=True):
            known = [self.schema.word_ids[word] for word in topic.words if word in self.schema.word_ids]
            row[known] = 1 / np.arange(1, len(known) + 1)
        return weights
