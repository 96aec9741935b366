import numpy as np
import pandas as pd
import pytest

import reprlab
from tests.samples import themed_rows, write_csv

FRAME = pd.DataFrame(themed_rows(), columns=["id", "body", "queue"])


def contents(corpus):
    return corpus.vocabulary, [(split.ids, split.texts, split.labels()) for split in corpus.splits.values()]


def test_a_frame_a_series_and_a_list_give_what_their_file_gives(tmp_path):
    keys = {"text": "body", "label": "queue"}
    saved = reprlab.read_corpus(write_csv(tmp_path / "a.csv", header=list(FRAME)), **keys)
    assert contents(reprlab.read_corpus(FRAME, **keys)) == contents(saved)
    assert contents(reprlab.read_corpus(FRAME["body"])) == contents(reprlab.read_corpus(list(FRAME["body"])))
    assert reprlab.read_corpus({"train": FRAME[:200], "test": FRAME[200:]}, **keys).test.ids == list(
        FRAME["id"][200:]
    )
    with pytest.raises(reprlab.InputError, match="Did you mean 'body'"):
        reprlab.read_corpus(FRAME, text="bodi")


def test_missing_values_numbers_and_lists_in_a_frame():
    frame = pd.DataFrame(
        {
            "text": ["a b", None, "c d", "e f"],
            "n": [1, 2, np.nan, 3],
            "tags": [np.array(["x", "y"]), [], pd.NA, ("x",)],
        }
    )
    train = reprlab.read_corpus(frame, label=["n", "tags"], validation_size=0, test_size=0).train
    assert (train.labels("n"), train.labels("tags")) == ([["1"], [], ["3"]], [["x", "y"], [], ["x"]])


def test_compare_gives_the_leaderboard_across_vocabularies():
    corpus, small = (
        reprlab.read_corpus(FRAME, text="body", label="queue", vocabulary_size=n) for n in (99, 3)
    )
    models = {
        "poor": reprlab.fit("unigram", small),
        "good": reprlab.fit("unigram", corpus),
        "same": reprlab.fit("tfidf", corpus),
    }
    table = reprlab.compare(models | {"told": reprlab.fit("probe", corpus, init_from=models["same"])}, corpus)
    assert list(table.index[2:]) == ["poor", "told"] and list(table["verdict"]) == [
        "best",
        "tied",
        "behind",
        "",
    ]
    poor = table.loc["poor"]
    assert (
        poor["ir_precision_low"] < poor["ir_precision"] < poor["ir_precision_high"]
        and poor["perplexity_verdict"] == ""
    )
    assert table.loc["good", "accuracy"] == reprlab.evaluate(models["good"], corpus)["test"]["accuracy"]
