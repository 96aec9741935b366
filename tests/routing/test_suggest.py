"""Which rows are suggested for labelling."""

import reprlab
from reprlab.routing.suggest import suggest
from tests.models.support import text_corpus, themed

TEXTS = ["apple apple apple mango", "", "zebra drill red"]


def test_suggest_gives_every_row_if_there_are_no_more(corpus):
    router = reprlab.fit("probe", corpus, init_from=reprlab.fit("tfidf", corpus))
    picks = suggest(router, [*TEXTS, TEXTS[0]], 1000)
    assert picks.index.tolist() == [2, 0] and picks["stands_for"].tolist() == [1, 1]


def test_suggestions_are_of_the_class_that_has_no_label_yet():
    rows = [(text, [] if labels == ["tools"] else labels) for text, labels in themed(150, 0)]
    corpus, pool = text_corpus(rows), [*themed(150, 1), ("", [])]
    words = reprlab.fit("tfidf", corpus)
    picks = suggest(reprlab.fit("probe", corpus, init_from=words), [text for text, _ in pool], 8)
    assert [pool[place][1] for place in picks.index] == [["tools"]] * 8
    assert len({pool[place][1][0] for place in suggest(words, [text for text, _ in pool], 3).index}) == 3
