"""The deciding words, and the nearest labelled rows."""

import numpy as np
import pandas as pd
import pytest

import reprlab
from reprlab.routing import explaining
from reprlab.routing.explaining import explain
from tests.samples import write_csv


@pytest.fixture(scope="module")
def router(corpus):
    return reprlab.fit("probe", corpus, init_from=reprlab.fit("tfidf", corpus))


def test_the_first_word_is_the_one_whose_removal_lowers_the_probability_most(router, corpus):
    for text, because in zip(corpus.test.texts, explain(router, corpus.test.texts)["because"], strict=True):
        guess, words = router.predict_proba([text]).iloc[0].idxmax(), sorted(set(text.split()))
        shorter = [" ".join(word for word in text.split() if word != gone) for gone in words]
        others = dict(zip(words, router.predict_proba(shorter).drop(columns=guess).sum(axis=1), strict=True))
        assert not because or others[because.split(", ")[0]] == pytest.approx(max(others.values()), rel=0.01)


def test_a_word_is_found_in_a_long_text_and_blank_texts_have_none(router):
    filler = [f"filler{n}" for n in range(900)]
    found = explain(router, [" ".join([*filler[:700], "Zebra's", "ZEBRA,", *filler[700:]]), "", "qqq"])
    assert list(found["because"]) == ["zebra", "", ""]
    assert explaining.words_of("Don't 银行卡片 नमस्ते") == ["don't", "银行", "卡片", "नमस्ते"]


def test_similar_rows_are_the_nearest_with_their_ids_from_a_corpus_or_a_file(router, corpus, tmp_path):
    table = pd.read_csv(file := write_csv(tmp_path / "rows.csv"))
    cosines = np.sort(router.encode(table["text"]) @ router.encode(["hammer drill red"])[0])[::-1]
    for documents in (corpus, explaining.labelled_documents(router, file)):
        lines = explain(router, ["hammer drill red"], documents)["similar"][0].splitlines()
        named = table.set_index("id").loc[[line.split()[0] for line in lines]]
        np.testing.assert_allclose(
            router.encode(named["text"]) @ router.encode(["hammer drill red"])[0], cosines[:3], atol=1e-5
        )
        assert all("[tools]" in line for line in lines)
