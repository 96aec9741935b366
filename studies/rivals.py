"""What you would use instead of reprlab, as model classes, so that one protocol scores both."""

from typing import Any

import numpy as np

from reprlab.data.corpus import TrainingData
from reprlab.data.non_answers import shaping_rows
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.base import Context
from reprlab.models.derived.base import OnParent
from reprlab.models.derived.clustered_topics import ClusteredTopics


class Regression(OnParent):
    """scikit-learn's logistic regression on its parent's vectors. Cross-validation chooses the strength."""

    supervised = True

    def fit(self, data: TrainingData, context: Context) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import GridSearchCV

        self.adopt(context)
        labelled = data.train.take(np.flatnonzero([bool(labels) for labels in data.train.labels()]))
        search = GridSearchCV(LogisticRegression(max_iter=300), {"C": [1, 10, 100, 1000]}, cv=3)
        best = search.fit(self.view_split(labelled), [row[0] for row in labelled.labels()]).best_estimator_
        self.arrays |= {"weight": np.ascontiguousarray(best.coef_), "bias": best.intercept_}
        self.metadata["classes"] = best.classes_.tolist()

    def document_vectors(self, items: Any) -> np.ndarray:
        return items

    def predictions(self, items: Any) -> dict[str, list[list[str]]]:
        places = (items @ self.arrays["weight"].T + self.arrays["bias"]).argmax(axis=1)
        return {"label": [[self.metadata["classes"][place]] for place in places]}


class Bertopic(ClusteredTopics):
    """BERTopic with its defaults on its parent's vectors, reduced to `count` topics.

    It gets the aids that reprlab's own topics get. Non-answers are set aside, every text goes to its nearest
    cluster, so that none is an outlier, and the same code picks the words.
    """

    def fit(self, data: TrainingData, context: Context) -> None:
        from bertopic import BERTopic
        from sklearn.feature_extraction.text import CountVectorizer
        from umap import UMAP

        self.adopt(context)
        train = data.train.take(shaping_rows(data.train.texts))
        reducer = UMAP(n_components=5, min_dist=0.0, metric="cosine", random_state=context.seed)
        model = BERTopic(umap_model=reducer, vectorizer_model=CountVectorizer(stop_words="english"))
        clusters = np.array(model.fit(train.texts, self.view_split(train)).topics_)
        has_outliers = int(clusters.min() < 0)
        centres = unit_rows(model.topic_embeddings_[has_outliers:]).astype(np.float32)
        topics = np.array(model.reduce_topics(train.texts, self.options.count + has_outliers).topics_)
        owners = np.array([topics[clusters == cluster][0] for cluster in range(len(centres))])
        self.arrays |= {"centres": centres, "owners": owners, "merges": _merges(owners)}
        self.metadata["threshold"] = -1.0

    def topic_vectors(self, items: Any) -> np.ndarray:
        return np.asarray(unit_rows(items))


def _merges(owners: np.ndarray) -> np.ndarray:
    """Return a tree that first joins the clusters of each topic, and then the topics."""
    merges: list[tuple[int, int]] = []

    def join(nodes: list[int]) -> int:
        top = nodes[0]
        for node in nodes[1:]:
            merges.append((top, node))
            top = len(owners) + len(merges) - 1
        return top

    join([join(np.flatnonzero(owners == topic).tolist()) for topic in np.unique(owners)])
    return np.array(merges)
