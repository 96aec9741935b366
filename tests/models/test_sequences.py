from itertools import product

import numpy as np
import pytest
import torch

import reprlab
from reprlab.data.packed import Packed
from reprlab.data.trees import MAX_DEPTH, parse
from tests.models.support import fit_small, gradient, randomized, text_corpus, themed_corpus, with_extras

LANGUAGE_MODELS = ["lstm_lm", "ctx_docnade", "ctx_docnadee"]
DOCUMENTS = [[2, 0, 1, 1, 2, 0, 0], [1], [0, 2], [2, 2, 1, 0]]


def tiny(name, **options):
    return randomized(fit_small(name, text_corpus([("a b c", ["x"]), ("c b", ["y"])] * 2), **options))


def plain_lstm(lstm, vectors):
    state = memory = vectors.new_zeros(lstm.hidden_size)
    for vector in vectors:
        gates = lstm.weight_ih_l0 @ vector + lstm.bias_ih_l0 + lstm.weight_hh_l0 @ state + lstm.bias_hh_l0
        write, keep, update, show = gates.chunk(4)
        memory = keep.sigmoid() * memory + write.sigmoid() * update.tanh()
        state = show.sigmoid() * memory.tanh()
        yield state


@pytest.mark.parametrize("name", LANGUAGE_MODELS)
def test_probabilities_sum_to_one(name):
    texts = [" ".join(words) for words in product("abc", repeat=4)]
    assert np.exp(tiny(name).log_likelihood(texts)).sum() == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("name", LANGUAGE_MODELS)
@pytest.mark.parametrize("place", range(5))
def test_no_conditional_sees_its_own_word_or_a_later_one(name, place):
    model, words = tiny(name), [0, 2, 1, 1, 0]
    variants = Packed.from_lists([*words[:place], word, *words[place + 1 :]] for word in range(3))
    found = model.conditionals(variants).view(3, 5).detach().numpy()
    np.testing.assert_allclose(found[:, :place], found[[0, 0, 0], :place], atol=1e-12)
    # A state that saw the word would give each candidate its own distribution.
    assert np.exp(found[:, place]).sum() == pytest.approx(1, abs=1e-9)
    assert place == 4 or np.ptp(found[:, place + 1]) > 1e-6


@pytest.mark.parametrize("name", LANGUAGE_MODELS)
def test_samples_follow_the_likelihood(name):
    model, texts = tiny(name), [" ".join(words) for words in product("abc", repeat=3)]
    drawn = model.sample(20_000, length=3)
    shares = [drawn.count(text) / len(drawn) for text in texts]
    np.testing.assert_allclose(shares, np.exp(model.log_likelihood(texts)), atol=0.012)


def test_texttovec_adds_the_lstm_state_to_docnades():
    model = tiny("ctx_docnadee", lstm_weight=0.4, length_power=0)
    table, expected = model.input_table(), []
    for words in DOCUMENTS:
        states = [0, *plain_lstm(model.lstm, table[words])]
        for place, word in enumerate(words):
            hidden = (model.c[0] + table[words[:place]].sum(0)).tanh() + 0.4 * states[place]
            expected.append((model.b[0] + model.output_table() @ hidden).log_softmax(0)[word])
    found, plain = model.conditionals(Packed.from_lists(DOCUMENTS)), torch.stack(expected)
    torch.testing.assert_close(found, plain)
    torch.testing.assert_close(gradient(found.sum(), model), gradient(plain.sum(), model))


def test_the_sequence_autoencoder_equals_a_plain_loop():
    model, nats = tiny("seq2seq"), []
    for words in DOCUMENTS:
        vectors = model.reader.words[words]
        code = torch.stack(list(plain_lstm(model.reader.lstm, vectors))).max(0).values
        heard = torch.stack([torch.cat([previous, code]) for previous in (model.start, *vectors[:-1])])
        states = plain_lstm(model.writer, heard)
        nats += [-model.output(state).log_softmax(0)[word] for state, word in zip(states, words, strict=True)]
    found, plain = model.loss(Packed.from_lists(DOCUMENTS), None), torch.stack(nats).mean()
    torch.testing.assert_close(found, plain)
    torch.testing.assert_close(gradient(found, model), gradient(plain, model))


def test_siamese_scores_are_the_manhattan_kernel_on_the_gold_scale():
    model = tiny("siamese_lstm", pooling="last")
    low, high = model.metadata["score_range"]
    first, second = ([*plain_lstm(model.reader.lstm, model.reader.words[w])][-1] for w in ([0, 1, 2], [2, 0]))
    kernel = (-((first - second) * model.log_scale.exp()).abs().sum()).exp().item()
    expected = [low + (high - low) * kernel, high]
    np.testing.assert_allclose(model.similarity(["a b c", "b"], ["c a", "b"]), expected)


@pytest.mark.parametrize("parent", ["lstm_lm", "seq2seq"])
def test_a_siamese_network_starts_from_its_parents_reader(parent):
    reader = fit_small(parent, themed_corpus(), hidden=5)
    child = fit_small("siamese_lstm", themed_corpus(), init_from=reader, learning_rate=1e-9)
    torch.testing.assert_close(child.reader.state_dict(), reader.reader.state_dict())


@pytest.mark.parametrize("cell", ["tanh", "lstm"])
def test_batched_composition_equals_a_plain_recursion(cell):
    model = tiny("recursive", cell=cell)
    texts = ["(x (y (x a) (y b)) (x (y c) (x (x a) (y a))))", "(y c)", "(y (x b) (y (x (x a) (y c)) (x b)))"]
    losses, roots = [], []

    def visit(tree, node):
        if tree.children[node]:
            state = model.cell(*(visit(tree, child) for child in tree.children[node]))
        else:
            state = model.leaf_state(model.words[[model.schema.word_ids[tree.words[node]]]])
        scores = model.head(state[0, : model.options.hidden]).log_softmax(0)
        losses.append(-scores[model.metadata["classes"].index(tree.labels[node])])
        return state

    for tree in map(parse, texts):
        roots.append(visit(tree, len(tree.labels) - 1)[0, : model.options.hidden])
    found, plain = model.loss(model.view_inputs(texts), None), torch.stack(losses).mean()
    torch.testing.assert_close(found, plain)
    torch.testing.assert_close(gradient(found, model), gradient(plain, model))
    np.testing.assert_allclose(model.encode(texts), torch.stack(roots).detach(), atol=1e-6)


def test_a_tree_at_the_nesting_limit_is_encoded_and_a_deeper_one_refused():
    def nested(depth):
        return "(x (x a) " * (depth - 1) + "(x b)" + ")" * (depth - 1)

    model = tiny("recursive")
    assert np.isfinite(model.encode([nested(MAX_DEPTH)])).all()
    with pytest.raises(reprlab.InputError, match="limit of 500"):
        model.encode([nested(MAX_DEPTH + 1)])


def test_a_model_that_needs_pairs_is_refused_without_them():
    with pytest.raises(reprlab.InputError, match="paired_text and score"):
        reprlab.fit("siamese_lstm", with_extras(themed_corpus(), ("time",)))
