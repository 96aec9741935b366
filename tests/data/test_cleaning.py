"""Cleaning takes out markup and footers, and never the message."""

import numpy as np
import pandas as pd
import pytest

import reprlab
from reprlab.routing.audit import audit
from tests.samples import noisy_rows, themed_rows

FOOTER = (
    "This message and any files with it are private, and are meant only for the person named above. "
    "If it has reached you by mistake, tell the sender and delete it. Reference {}."
)
LETTERS = {
    "cancel": "I hereby cancel my plan at the earliest possible date, and ask you to confirm that to me.",
    "data": "Under the law I request a copy of all personal data that you hold about me, within a month.",
    "price": "I object to the price increase, and will pay the higher sum only with all my rights reserved.",
}
ERROR = "The gateway refused the payment with code {} because the bank did not answer in the time allowed."
WHOLE = {"test_size": 0, "validation_size": 0}
TICKETS = pd.DataFrame(themed_rows(), columns=["id", "text", "label"])


def accuracy(table):
    corpus = reprlab.read_corpus(table, label="label", test_size=0.3)
    return reprlab.evaluate(reprlab.fit("ngrams", corpus), corpus)["test"]["accuracy"]


def chatter(count):
    return [text for text, _ in noisy_rows(count, 0)]


@pytest.mark.parametrize("label", ["label", None])
@pytest.mark.parametrize(
    "dress",
    [
        "{text}\n\n{footer}",
        "{footer}\n{text}",
        "<html><style>p {{}}</style><p>{text}</p><br>{footer}",
    ],
)
def test_markup_and_a_footer_change_nothing_that_a_model_reads_and_nothing_that_she_gets_back(dress, label):
    texts = [dress.format(text=text, footer=FOOTER.format(n)) for n, text in enumerate(TICKETS["text"])]
    dressed = TICKETS.assign(text=texts)[["text", *filter(None, [label])]]
    corpus, plain = reprlab.read_corpus(dressed, label=label, **WHOLE), reprlab.read_corpus(TICKETS, **WHOLE)
    assert (corpus.train.texts, corpus.train.written) == (plain.train.texts, texts)
    assert corpus.report["cleaning"]["boilerplate"] == 240 and not plain.report["cleaning"]
    model = reprlab.fit("ngrams", corpus)
    np.testing.assert_array_equal(model.encode(texts[:3]), model.encode(TICKETS["text"][:3]))
    assert reprlab.Index(model, texts).hits("zebra")[0]["text"] in texts
    assert set(audit(model, corpus)["outliers"]["text"]) <= set(texts)
    assert reprlab.read_corpus(texts, clean=False, **WHOLE).train.texts == texts


def test_form_letters_are_routed_by_the_letter_and_not_by_the_name_below_it():
    labels = list(LETTERS) * 100
    texts = [f"{LETTERS[label]}\n\n{name}" for label, name in zip(labels, chatter(300), strict=True)]
    assert accuracy(pd.DataFrame({"text": texts, "label": labels})) == 1


@pytest.mark.parametrize(
    "errors", [[LETTERS["data"], LETTERS["price"]], [ERROR.format(402), ERROR.format(517)]]
)
def test_a_pasted_error_that_decides_the_queue_is_kept(errors):
    labels = ["first", "second", "other", "other", "other", "other"] * 60
    pasted = dict(zip(labels, errors, strict=False))
    texts = [f"{text}\n\n{pasted.get(label, '')}" for label, text in zip(labels, chatter(360), strict=True)]
    assert accuracy(pd.DataFrame({"text": texts, "label": labels})) > 0.97


def test_without_labels_a_letter_that_does_not_close_the_text_is_kept():
    letters = list(LETTERS.values()) * 100
    texts = [f"{letter}\n\n{name}" for letter, name in zip(letters, chatter(300), strict=True)]
    assert reprlab.read_corpus(texts, **WHOLE).train.texts == texts


def test_text_about_code_and_whole_templates_are_left_alone():
    texts = [
        "if a < b and c > d",
        "ACME &lt;ACM> rises",
        "List<String> x",
        "The page breaks after </div> when I add <script> to it, and checkout fails.",
        "Why does `<br>` show in the mail? I also tried <style> and nothing helps.",
        *(FOOTER.format(n) for n in range(50)),
    ]
    assert reprlab.read_corpus(texts, **WHOLE).train.texts == texts


def test_a_word_that_many_messages_end_with_is_no_part_of_their_footer():
    bare = [text + " card" * (row % 4 == 0) for row, text in enumerate(TICKETS["text"])]
    assert reprlab.read_corpus([f"{text} {FOOTER.format(1)}" for text in bare], **WHOLE).train.texts == bare
