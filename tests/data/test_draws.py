"""Drawn splits, on corpora with copies, threads, customers, dates and rare classes."""

import numpy as np
import pandas as pd
import pytest

import reprlab
from reprlab.data import report
from reprlab.data.copies import copy_groups
from tests.samples import noisy_rows

ROWS = pd.DataFrame(noisy_rows(600, 0), columns=["text", "label"])
FOOTER = " ".join(f"legal{number}" for number in range(60))


def splits_of(table, column="text", **keys):
    """The splits that each value of `column` lands in."""
    corpus = reprlab.read_corpus(table.assign(row=range(len(table))), id="row", **keys)
    names = {int(id_.split("/")[0]): name for name, split in corpus.splits.items() for id_ in split.ids}
    return table.assign(split=[names[row] for row in range(len(table))]).groupby(column)["split"].agg(set)


@pytest.mark.parametrize(
    "form",
    [
        str.upper,
        "Fwd: {}".format,
        "  {}!".format,
        "Still waiting.\n\nOn Monday you wrote:\n> {}\n\nRegards".format,
        "Any news on this {} thanks a lot".format,
        lambda text: f"{text}\n{FOOTER}",
    ],
)
def test_a_copy_shares_the_split_of_its_original_and_moves_no_row(form):
    table = ROWS.assign(original=ROWS["text"])
    both = pd.concat([table.assign(text=table["text"].map(form)), table])
    assert splits_of(both, "original").equals(splits_of(table, "original"))


def test_short_quotes_small_edits_and_replies_to_a_missing_ticket_are_found():
    long = " ".join(ROWS["text"][:4])
    pairs = [
        ("Lost card", "RE: Fwd: lost card"),
        ("卡丢了", "转发：卡丢了"),
        ("Help", "Again!\n> help\nBye"),
        (long, long.replace(long.split()[20], "typo")),
        ("Yes.\n> my parcel never came to the door", "No, sorry.\n> my parcel never came to the door"),
    ]
    assert copy_groups([text for pair in pairs for text in pair]).tolist() == np.arange(5).repeat(2).tolist()


@pytest.mark.parametrize("count", [30, 600])
def test_a_footer_or_a_stock_reply_joins_no_texts(count):
    assert len(set(copy_groups([f"{text}\n{FOOTER}" for text in ROWS["text"][:count]]))) == count
    texts = [FOOTER, "Thanks", *(f"{text} {FOOTER}\nThanks" for text in ROWS["text"])]
    assert len(set(copy_groups(texts))) == len(texts)


def test_rows_of_one_group_share_a_split_also_as_it_grows():
    table = ROWS.assign(who=[f"c{row % 150}@example.org" if row % 10 else "" for row in range(600)])
    typed = table.assign(mail=[who.upper() if row % 4 else who for row, who in enumerate(table["who"])])
    found, earlier = splits_of(typed, "who", group="mail"), splits_of(typed[:300], "who", group="mail")
    assert len(found.pop("")) == 3 and set(found.map(len)) == {1} and found.equals(earlier.drop(""))
    with pytest.raises(reprlab.InputError, match="no column 'customer'"):
        splits_of(table, group="customer")


def test_a_few_large_groups_still_fill_every_split():
    found = splits_of(ROWS.assign(shop=[f"s{row % 4}" for row in range(600)]), "shop", group="shop")
    assert sorted(map(min, found)) == ["test", "train", "train", "validation"]


def test_a_row_keeps_its_split_as_the_corpus_grows_or_is_reordered():
    def drawn(table, **keys):
        corpus = reprlab.read_corpus(table, **keys)
        return {text: name for name, split in corpus.splits.items() for text in split.texts}

    first, grown = drawn(ROWS[:400]), drawn(ROWS.sample(frac=1, random_state=0))
    assert first.items() <= grown.items() and first != drawn(ROWS[:400], split_seed=1)
    assert pd.Series(grown).value_counts().tolist() == pytest.approx([432, 120, 48], abs=30)


def test_rows_of_numbers_keep_their_splits_and_only_bits_may_repeat_across_them(tmp_path):
    def drawn(matrix):
        np.save(tmp_path / "rows.npy", matrix)
        corpus = reprlab.read_corpus(tmp_path / "rows.npy")
        return {(row.tobytes(), name) for name, split in corpus.splits.items() for row in split.items}

    matrix = np.random.default_rng(0).random((400, 3))
    assert drawn(matrix[100:]) <= drawn(matrix) == drawn(matrix.repeat(2, axis=0)[::-1])
    assert len(drawn(np.eye(2)[np.arange(400) % 2])) == 6


@pytest.mark.parametrize("keys", [{}, {"time": "day"}, {"test_size": 150}])
def test_every_class_keeps_a_training_row(keys):
    rare = [f"rare {row // 2}" if row >= 200 else "usual" for row in range(300)]
    table = ROWS[:300].assign(day=range(300), second=rare)
    corpus = reprlab.read_corpus(table, label=["label", "second"], **keys)
    assert len({label for (label,) in corpus.train.labels("second")}) == 51 and len(corpus.test) > 20


def test_the_latest_rows_are_held_out_unless_a_random_draw_is_asked_for():
    table = ROWS[:200].assign(at=pd.date_range("2024-03-01", periods=200, freq="min").astype(str))
    late_reply = table[:1].assign(text=f"Re: {table['text'][0]}", at="2024-04-01")
    shuffled = pd.concat([table, late_reply]).sample(frac=1, random_state=0)
    found = splits_of(shuffled, "at", time="at").map(min).tolist()
    assert found == ["train"] * 144 + ["validation"] * 16 + ["test"] * 40 + ["train"]
    assert splits_of(shuffled, time="at", draw="random").equals(splits_of(shuffled))
    assert "latest rows are held out" in report.render(reprlab.read_corpus(table, time="at").report)


def test_copies_of_a_query_or_a_pair_share_a_split():
    table = ROWS[:200].assign(key=range(200), other=list(ROWS["text"][200:400]), score=1)
    swapped = table.assign(text=table["other"].str.upper(), other=table["text"])
    assert set(
        splits_of(pd.concat([table, swapped]), "key", paired_text="other", score="score").map(len)
    ) == {1}
    asked = table.assign(text=list(ROWS["text"][400:]), other="Fwd: " + table["other"])
    assert set(splits_of(pd.concat([table, asked]), "key", query="other").map(len)) == {1}


@pytest.mark.parametrize("ending", ["\nThanks", "\n\nBest regards", "\nStatus: open"])
def test_a_sign_off_that_is_also_a_row_links_no_mails(ending):
    mails = [f"{text}{ending}" for text in ROWS["text"][:40]]
    assert len(set(copy_groups([*mails, ending.split(":")[-1].strip()]))) == 41
