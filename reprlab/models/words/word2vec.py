"""word2vec (Mikolov et al. 2013), trained by gensim."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.models.base import Context
from reprlab.models.registry import register
from reprlab.models.words.base import WordModel, WordOptions
from reprlab.progress import progress

# gensim silently drops the words of a sentence past this length.
GENSIM_SENTENCE_WORDS = 10_000


class Word2VecOptions(WordOptions):
    """The options of `cbow` and `skipgram`."""

    architecture: Literal["cbow", "skipgram"]
    hidden: PositiveInt = 100
    window: PositiveInt = 5
    epochs: PositiveInt = 10
    negative: PositiveInt = 5
    subsample: NonNegativeFloat = 1e-3
    # Bounded, because gensim crashes the process once a weight overflows.
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.025


@dataclass
class Sentences:
    """The documents as lists of words, which gensim can iterate over once per epoch."""

    documents: Packed
    vocabulary: list[str]

    def __iter__(self) -> Iterator[list[str]]:
        for words in self.documents:
            yield from self.pieces(words)

    def pieces(self, words: np.ndarray) -> Iterator[list[str]]:
        """Yield the ids `words` as lists of strings, each short enough for gensim to read whole."""
        for start in range(0, len(words), GENSIM_SENTENCE_WORDS):
            yield [self.vocabulary[w] for w in words[start : start + GENSIM_SENTENCE_WORDS].tolist()]


@register("cbow", architecture="cbow", learning_rate=0.05)
@register("skipgram", architecture="skipgram")
class Word2Vec(WordModel):
    """Word vectors that predict, or are predicted by, their neighbours."""

    options: Word2VecOptions

    def fit(self, data: TrainingData, context: Context) -> None:
        from gensim.models import Word2Vec as Trainer
        from gensim.models.callbacks import CallbackAny2Vec

        options, words, history = self.options, self.schema.vocabulary, self.history
        bar = progress(None, self.name, total=options.epochs, unit="epoch")

        class EpochRecorder(CallbackAny2Vec):
            def on_epoch_end(self, trainer: Any) -> None:
                loss = trainer.get_latest_training_loss() / len(data.train.documents.tokens)
                trainer.running_training_loss = 0.0  # a float32 total, which stops growing if left to run
                history.append({"phase": "word2vec", "epoch": len(history) + 1, "train_loss": loss})
                context.on_epoch(history[-1])
                bar.update()

        with bar:
            trained = Trainer(
                Sentences(data.train.documents, words),
                sg=options.architecture == "skipgram",
                vector_size=options.hidden,
                window=options.window,
                epochs=options.epochs,
                negative=options.negative,
                sample=options.subsample,
                alpha=options.learning_rate,
                min_count=1,
                seed=context.seed,
                workers=1,  # threads race, and no two runs would agree
                compute_loss=True,
                callbacks=[EpochRecorder()],
            ).wv
        unseen = np.zeros(options.hidden, np.float32)
        self.arrays["vectors"] = np.stack(
            [trained[word] if trained.has_index_for(word) else unseen for word in words]
        )
