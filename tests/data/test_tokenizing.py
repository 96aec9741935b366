"""Words, stop words and the vocabulary."""

import unicodedata
from functools import partial

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reprlab
from reprlab import InputError, user_code
from reprlab.data.build import corpus_from_texts
from reprlab.data.holders import COPIES_PER_ROW
from reprlab.data.schema import Schema
from reprlab.data.words import unicode_words
from tests.data import tables
from tests.data.tables import put, words_of
from tests.samples import themed_rows

WHOLE = {"validation_size": 0, "test_size": 0}
read = partial(tables.read, min_count=2)


@pytest.fixture
def read_texts(tmp_path):
    return lambda *texts, **keys: read(put(tmp_path / "a.txt", "\n".join(texts)), **{"min_count": 1} | keys)


@pytest.mark.parametrize(
    "word", ["café", "Straße", "हिन्दी", "தமிழ்", "Tiếng", "한국어", "مُحَمَّد", "שָׁלוֹם", "Ελλάς", "ёлка", "don’t"]
)
def test_a_word_is_one_token_however_it_is_spelled(word):
    spellings = [unicodedata.normalize(form, word) for form in ("NFC", "NFD")] + [word.upper(), f"«{word}»,"]
    (token,) = unicode_words(word)
    assert [unicode_words(spelling) for spelling in spellings] == [[token]] * 4


def test_typography_changes_no_token():
    assert unicode_words("Ｔhe\u00a0ot\u00adter’s ﬁsh—12") == ["the", "otter's", "fish", "12"]


@given(st.text(st.characters(max_codepoint=127)))
def test_the_ascii_shortcut_agrees_with_the_general_rule(text):
    assert [*unicode_words(text), "é"] == unicode_words(text + " é")


@pytest.mark.parametrize(
    "text",
    ["机器学习很有趣", "これはとてもおもしろい", "ภาษาไทยสนุกมาก", "ភាសាខ្មែរពិបាកណាស់", "ꆈꌠꁱꂷꀉꑳꇬꄉ"],
)
def test_text_without_spaces_is_segmented_or_refused(read_texts, text):
    for tokenizer in ("unicode", "characters"):
        assert len(words_of(read_texts(text, tokenizer=tokenizer))[0]) >= 7
    with pytest.raises(InputError, match="tokenizer: whitespace"):
        read_texts(text, tokenizer="whitespace")


def test_scripts_mix():
    assert unicode_words("GPU很快ok") == ["gpu", "很", "很快", "快", "ok"]


@pytest.mark.parametrize(
    ("keys", "vocabulary"),
    [
        ({}, ["pear", "apple", "kiwi", "plum"]),
        ({"stop_words": None}, ["pear", "apple", "kiwi", "plum", "the"]),
        ({"stop_words": ["PEAR", "plum"]}, ["apple", "kiwi", "the"]),
        ({"vocabulary_size": 3}, ["pear", "apple", "kiwi"]),
        ({"min_count": 2}, ["pear"]),
        ({"max_document_share": 0.5}, ["apple", "kiwi", "plum"]),
        ({"vocabulary": ["Zebra", "apple", "the"], "vocabulary_size": 1}, ["zebra", "apple", "the"]),
        ({"tokenizer": "whitespace"}, ["pear", "Apple,", "The", "apple", "kiwi", "plum"]),
    ],
)
def test_the_vocabulary_follows_its_settings(read_texts, keys, vocabulary):
    texts = ["The plum pear pear", "Apple, apple pear kiwi"]
    corpus = read_texts(*texts, **keys)
    assert corpus.vocabulary == vocabulary
    assert corpus.schema.prepare(texts).tokens.tolist() == corpus.train.documents.tokens.tolist()


LETTER = "refund order quickly says Zorbek Quillfeather from Ulm"


@pytest.mark.parametrize(
    "rows",
    [
        [LETTER],
        [f"{LETTER} Zorbek Zorbek"],
        [LETTER, LETTER, LETTER.upper()],
        [LETTER, f"Fwd: {LETTER}", f"Thanks!\n> {LETTER}"],
    ],
)
@pytest.mark.parametrize("keys", [{}, {"group": "shop"}])
def test_a_word_of_one_row_and_its_copies_is_not_in_the_vocabulary(rows, keys):
    texts = [*rows, "late refund", "lost order"]
    shops = ["a"] * len(texts) if keys else range(len(texts))
    assert set(read(pd.DataFrame({"text": texts, "shop": shops}), **keys).vocabulary) == {"refund", "order"}


def test_an_alert_that_is_sent_many_times_keeps_its_words_and_a_given_vocabulary_stays():
    texts = ["disk quota"] * (COPIES_PER_ROW + 1) + [LETTER]
    assert read(texts).vocabulary == ["disk", "quota"]
    assert read(texts, vocabulary=["zorbek", "disk"]).vocabulary == ["zorbek", "disk"]


@pytest.mark.parametrize("keys", [{"query": "other"}, {"paired_text": "other", "score": "score"}])
@pytest.mark.parametrize("group", [None, "score"])
def test_two_cells_of_a_row_are_one_row(keys, group):
    table = {"text": ["Zorbek's refund Ulm", "late refund"], "other": ["Ulm", "parcel"], "score": [1, 2]}
    assert read(pd.DataFrame(table), group=group, **keys).vocabulary == ["refund"]


def test_rows_that_share_no_word_still_serve_a_model_that_reads_text(tmp_path):
    read(["ripe apple", "wild zebra"]).save(tmp_path / "corpus")
    corpus = reprlab.Corpus.load(tmp_path / "corpus")
    vectors = reprlab.fit("ngrams", corpus).encode(["apple", "ripe apple", "zebra"])
    assert corpus.vocabulary == [] and vectors[0] @ vectors[1] > vectors[0] @ vectors[2]


def test_word_lists_come_from_files(tmp_path, read_texts):
    words = put(tmp_path / "words", "\ufeffZebra\r\n\r\n cafe\u0301 \r\n")
    assert words_of(read_texts("café plum zebra", vocabulary=words)) == [["café", "zebra"]]
    assert read_texts("café plum zebra", stop_words=words).vocabulary == ["plum"]


def test_the_vocabulary_comes_from_training_text_only(tmp_path):
    table = "text,split\napple,train\npear pear,dev\nplum apple,test\n"
    corpus = read(put(tmp_path / "a.csv", table), min_count=1)
    assert (corpus.vocabulary, words_of(corpus, "test")) == (["apple"], [["apple"]])


@pytest.mark.parametrize(("counts", "kept"), [("raw", 6), ("log", 3), ("sets", 2)])
def test_counts(read_texts, counts, kept):
    corpus = read_texts("apple " * 5 + "pear", counts=counts)
    assert corpus.train.documents.capped(corpus.schema.counts).lengths.tolist() == [kept]


def test_own_functions_do_not_share_a_name(read_texts):
    first = read_texts("A-b c", tokenizer=lambda text: text.split("-"))
    second = read_texts("A-b c", tokenizer=lambda text: iter(text.split()))
    assert (first.schema.tokenize("x-y z"), second.schema.tokenize("x-y z")) == (["x", "y z"], ["x-y", "z"])
    assert words_of(first) == [["A", "b c"]]


def test_code_in_a_file_runs_only_when_trusted(tmp_path, read_texts):
    reference = f"{put(tmp_path / 'own.py', 'def cut(text): return list(text)')}:cut"
    with pytest.raises(InputError, match="trust_code"):
        Schema(vocabulary=["a"], tokenizer=reference).prepare(["a"])
    assert words_of(read_texts("ab", tokenizer=reference)) == [["a", "b"]]


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("own.py:missing", "defines no 'missing'"),
        ("own:NUMBER", "not a function"),
        ("absent.py:cut", "no file or module"),
        ("own.txt:cut", "no file or module"),
        (".:cut", "no file or module"),
    ],
)
def test_a_bad_reference_is_explained(tmp_path, monkeypatch, reference, message):
    monkeypatch.chdir(tmp_path)
    for name in ("own.py", "own.txt"):
        put(tmp_path / name, "NUMBER = 1")
    with pytest.raises(InputError, match=message):
        user_code.resolve(reference, trusted=True)


@pytest.mark.parametrize("result", [None, "apple", 3, [1]])
def test_a_function_must_return_words(read_texts, result):
    with pytest.raises(InputError, match="must return a list of strings"):
        read_texts("apple", tokenizer=lambda text: result)


@pytest.mark.parametrize("keys", [{"stop_words": ["apple"]}, {"vocabulary": ["pear"]}, {"vocabulary": []}])
def test_no_usable_word_is_an_error(read_texts, keys):
    with pytest.raises(InputError, match=next(iter(keys))):
        read_texts("apple", **keys)


def test_new_input_gives_one_document_per_text():
    schema = Schema(vocabulary=["apple"])
    assert schema.prepare(["Apple", None, float("nan"), "pear"]).lengths.tolist() == [1, 0, 0, 0]
    assert schema.prepare("apple apple").lengths.tolist() == [2]
    with pytest.raises(InputError, match="Text 2 is of type int"):
        schema.prepare(["apple", 3])


def tickets(count=240, seed=0):
    return pd.DataFrame(themed_rows(count, seed), columns=["id", "text", "queue"])


def router_of(table, parent="tfidf", **keys):
    corpus = reprlab.read_corpus(table, **{"label": "queue"} | keys)
    return reprlab.fit("probe", corpus, init_from=reprlab.fit(parent, corpus))


def test_a_class_that_shows_only_in_an_emoji_is_learned():
    table = tickets().assign(queue=["glad", "sad"] * 120)
    table["text"] += table["queue"].map({"glad": " 😀", "sad": "😡"})
    assert router_of(table).predict_proba(["apple pear 😡", "apple pear😀"]).idxmax(axis=1).tolist() == [
        "sad",
        "glad",
    ]


def test_a_dotted_capital_i_is_an_i_also_for_a_model_that_kept_the_dot():
    assert corpus_from_texts(["İstanbul", "istanbul now"], **WHOLE).vocabulary == ["istanbul"]
    assert Schema("text", ["a", "i\u0307zmir"]).prepare(["İzmir"]).tokens.tolist() == [1]
