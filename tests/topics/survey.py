"""A made-up survey whose themes, non-answers and differences are planted."""

import numpy as np
import pandas as pd

import reprlab

PHRASES = {
    "waiting": ("long waiting time", "hours delay queue late slow"),
    "staff": ("kind nurses", "caring polite gentle friendly warm"),
    "parking": ("car park", "spaces ticket barrier charge machine"),
    "food": ("cold food", "meals menu soup dinner portions"),
}
USUAL = ("waiting", "staff", "parking")


def sentence(theme, rng):
    phrase, words = PHRASES[theme]
    return (
        f"The {phrase}, and {' '.join(rng.choice(words.split(), rng.integers(2, 9)))} x{rng.integers(10**6)}."
    )


def survey(count, seed, themes=USUAL):
    rng = np.random.default_rng(seed)
    drawn = rng.choice(themes, count)
    return pd.DataFrame({"text": [sentence(theme, rng) for theme in drawn], "theme": drawn})


def themes_of(table, count=3):
    corpus = reprlab.read_corpus(table[["text"]])
    return reprlab.fit(
        "clustered_topics", corpus, init_from=reprlab.fit("tfidf", corpus), count=count
    ), corpus
