"""Paragraph vectors (Le and Mikolov 2014): gensim's distributed bag of words, trained beside skip-gram."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.models.words.word2vec import Sentences
from reprlab.options import Options
from reprlab.progress import progress


class Doc2VecOptions(Options):
    """The options of `doc2vec`."""

    hidden: PositiveInt = 100
    window: PositiveInt = 5
    # Of training, and of inferring each document's vector.
    epochs: PositiveInt = 20
    negative: PositiveInt = 5
    subsample: NonNegativeFloat = 1e-3
    # Bounded, because gensim crashes the process once a weight overflows.
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.025


class _Tagged(Sentences):
    def __iter__(self) -> Any:
        from gensim.models.doc2vec import TaggedDocument

        for row, words in enumerate(self.documents):
            yield from (TaggedDocument(piece, [row]) for piece in self.pieces(words))


@register("doc2vec")
class Doc2Vec(Model):
    """A document's vector is fitted to predict its words. Every document's is inferred, training ones too."""

    options: Doc2VecOptions

    @property
    def ordered(self) -> bool:
        return True

    def _untrained(self, seed: int) -> Any:
        from gensim.models.doc2vec import Doc2Vec as Trainer

        options = self.options
        # One worker: threads race, and no two runs would agree.
        return Trainer(
            dm=0,
            dbow_words=1,
            vector_size=options.hidden,
            window=options.window,
            negative=options.negative,
            epochs=options.epochs,
            sample=options.subsample,
            alpha=options.learning_rate,
            min_count=1,
            seed=seed,
            workers=1,
        )

    def fit(self, data: TrainingData, context: Context) -> None:
        trainer, words = self._untrained(context.seed), self.schema.vocabulary
        documents = _Tagged(data.train.documents, words)
        trainer.build_vocab(documents)
        trainer.train(documents, total_examples=trainer.corpus_count, epochs=trainer.epochs)
        rows = [self.schema.word_ids[word] for word in trainer.wv.index_to_key]
        for name, table in (("vectors", trainer.wv.vectors), ("outputs", trainer.syn1neg)):
            self.arrays[name] = np.zeros((len(words), self.options.hidden), np.float32)
            self.arrays[name][rows] = table
        self.arrays["counts"] = data.train.documents.word_counts(len(words))
        self.metadata["requirements"] = ["gensim"]

    @cached_property
    def trained(self) -> Any:
        """Return gensim's model, rebuilt from the arrays because its own files are pickles."""
        trainer = self._untrained(0)
        counts = zip(self.schema.vocabulary, self.arrays["counts"].tolist(), strict=True)
        trainer.build_vocab_from_freq({word: count for word, count in counts if count})
        trainer.syn1neg = self.arrays["outputs"][[self.schema.word_ids[w] for w in trainer.wv.index_to_key]]
        return trainer

    def document_vectors(self, items: Packed) -> np.ndarray:
        """Infer each vector as gensim's `infer_vector` does, but repeatably: from zero, with fixed draws."""
        from gensim.models.doc2vec_inner import train_document_dbow

        trainer, sentences = self.trained, Sentences(items, self.schema.vocabulary)
        vectors = np.zeros((len(items), self.options.hidden), np.float32)
        frozen = {"learn_words": False, "learn_hidden": False, "doctags_lockf": np.ones(1, np.float32)}
        for row, words in enumerate(progress(items, "inferring", delay=2)):
            trainer.random.seed(0)
            pieces = list(sentences.pieces(words))
            for rate in np.linspace(trainer.alpha, trainer.min_alpha, trainer.epochs):
                for piece in pieces:
                    train_document_dbow(
                        trainer, piece, [0], rate, doctag_vectors=vectors[row : row + 1], **frozen
                    )
        return vectors

    def word_vectors(self) -> np.ndarray:
        return self.arrays["vectors"]
