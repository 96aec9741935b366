import json
from collections import Counter
from itertools import permutations, product

import numpy as np
import pytest
import torch

import reprlab
from benchmarks.plain_docnade import PlainDocNade
from reprlab.data.packed import Packed
from reprlab.models import registry
from reprlab.models.priors import aligned_vectors
from reprlab.nn import softmax
from reprlab.nn.bags import prefix_sums
from tests.models.support import fit_small, gradient, randomized, text_corpus, themed_corpus

NAMES = ["docnade", "idocnade", "docnadee", "idocnadee", "deepdne", "ideepdne", "deepdnee", "ideepdnee"]
DOCUMENTS = [[0, 1, 1, 2], [2], [1, 0, 2], [0, 0]]
CORPUS = text_corpus(["a b b c", "c", "b a c", "a a"])
every_variant = pytest.mark.parametrize("name", NAMES)
both_outputs = pytest.mark.parametrize("output", ["softmax", "tree"])
TEXTS = ["apple apple apple mango", "", "zebra drill red"]


def tiny(name, prior_width=2, **options):
    if registry.find(name).default_options().use_prior:
        options |= {"prior": fit_small("lsa", CORPUS, hidden=prior_width), "prior_weight": 0.6}
    return randomized(fit_small(name, CORPUS, hidden=3, epochs=1, **options))


def plain_hidden(model, words, direction):
    total = model.c[direction]
    for word in words:
        total = total + model.W[word]
        if model.options.use_prior:
            vector = model.prior[word]
            total = total + 0.6 * (vector if len(vector) == len(total) else vector @ model.into_W)
    state = total.tanh()
    for layer in model.deep:
        state = (layer.weight @ state + layer.bias).tanh()
    return state


def plain_word(model, state, direction, word):
    if model.options.output == "softmax":
        U = model.U + model.prior @ model.into_U if model.options.use_prior else model.U
        return (model.b[direction] + U @ state).log_softmax(0)[word]
    U = model.U + model.head.contrasts @ model.into_U if model.options.use_prior else model.U
    right, ends, total = (model.b[direction] + U @ state).sigmoid(), model.head.below.tolist(), 0
    while word in ends:
        node, side = divmod(ends.index(word), 2)
        total, word = total + (right[node] if side else 1 - right[node]).log(), len(model.W) + node
    return total


def plain_log_likelihood(model, words):
    """One value per direction, a word at a time."""
    totals = []
    for direction in model.directions:
        total = 0
        for i, word in enumerate(words):
            seen = words[i + 1 :] if direction else words[:i]
            total += plain_word(model, plain_hidden(model, seen, direction), direction, word)
        totals.append(total)
    return torch.stack(totals)


@every_variant
def test_a_name_says_what_the_model_has(name):
    model = tiny(name)
    expected = (1 + name.startswith("i"), "deep" in name, name.endswith("ee"))
    assert (len(model.b), len(model.deep), "prior" in model.state()) == expected


@every_variant
@both_outputs
def test_probabilities_sum_to_one_in_each_direction(name, output):
    nats = tiny(name, output=output).exact_log_likelihood(Packed.from_lists(product(range(3), repeat=4)))
    np.testing.assert_allclose(np.exp(nats).sum(axis=0), 1)


@every_variant
@both_outputs
def test_a_word_moves_only_later_conditionals_of_its_own_document(name, output):
    model = tiny(name, output=output)
    for direction in model.directions:
        before, after = (
            model.conditionals(Packed.from_lists([[0, 1, word, 1, 0], [2, 1]]), direction) for word in (2, 0)
        )
        assert ((before - after).abs() > 1e-12).tolist() == [False, False, True, True, True, False, False]


@every_variant
@pytest.mark.parametrize("prior_width", [2, 3])
@both_outputs
def test_likelihoods_and_vectors_equal_a_plain_loop(name, prior_width, output):
    model, texts = tiny(name, prior_width, output=output), CORPUS.train.texts
    with torch.no_grad():
        nats = [plain_log_likelihood(model, words).mean() for words in DOCUMENTS]
        vectors = [
            sum(plain_hidden(model, words, d) for d in model.directions).numpy() for words in DOCUMENTS
        ]
    np.testing.assert_allclose(model.log_likelihood(texts), nats)
    np.testing.assert_allclose(model.encode(texts), vectors, atol=1e-6)


@every_variant
@both_outputs
def test_the_next_word_loss_equals_a_plain_loop_in_value_and_gradient(name, output):
    model = tiny(name, output=output, objective="next_word", word_order="given")
    fast = model.loss(Packed.from_lists(DOCUMENTS), None)
    plain = -sum(plain_log_likelihood(model, words).mean() for words in DOCUMENTS) / 10
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(gradient(fast, model), gradient(plain, model))


@every_variant
@pytest.mark.parametrize(
    ("objective", "cuts"), [("order_agnostic", 1), ("order_agnostic", 3), ("next_word", 1)]
)
@both_outputs
def test_the_shuffled_losses_are_unbiased(name, objective, cuts, output):
    model = tiny(name, output=output, objective=objective, cuts=cuts)
    orders = [[plain_log_likelihood(model, order).mean() for order in permutations(d)] for d in DOCUMENTS]
    exact = -sum(sum(nats) / len(nats) for nats in orders) / 10
    estimate = model.loss(Packed.from_lists(DOCUMENTS * 8000), np.random.default_rng(0))
    torch.testing.assert_close(estimate, exact, atol=0, rtol=0.01)
    expected = gradient(exact, model)
    assert (gradient(estimate, model) - expected).norm() < 0.03 * expected.norm()


@pytest.mark.parametrize(
    ("name", "output"), [*product(["docnade", "ideepdnee"], ["softmax", "tree"]), ("unigram", None)]
)
def test_samples_follow_the_forward_distribution(name, output):
    model = tiny(name, output=output) if output else fit_small(name, CORPUS)
    texts = [" ".join(words) for words in product("abc", repeat=3)]
    expected = np.exp(model.exact_log_likelihood(model.schema.prepare(texts))[:, 0])
    seen = Counter(model.sample(20_000, length=3))
    errors = np.array([seen[text] for text in texts]) - 20_000 * expected
    assert (np.abs(errors) < 1 + 4 * np.sqrt(20_000 * expected)).all()


def test_the_softmax_is_the_same_across_chunks():
    words, rng = softmax.CHUNK_CELLS // softmax.MIN_ROWS, np.random.default_rng(0)
    count = 2 * softmax.MIN_ROWS + 7
    shapes = [(count, 3), (words, 3), (words,)]
    hidden, weight, bias = inputs = torch.nn.ParameterList(torch.tensor(rng.normal(size=s)) for s in shapes)
    # Rows have no target, one or several, and some targets repeat.
    rows = np.sort(rng.integers(count, size=1500))
    targets = softmax.Targets(rows, rng.choice([0, 1, 77, words - 1], 1500), rng.random(1500))
    table = (hidden @ weight.T + bias).log_softmax(1)
    plain = -table[rows, targets.words] @ torch.tensor(targets.weights)
    fast = softmax.softmax_loss(hidden, weight, bias, targets)
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(gradient(3 * fast, inputs), gradient(3 * plain, inputs))
    chosen = torch.tensor(rng.integers(words, size=count))
    found = softmax.word_log_probabilities(hidden, weight, bias, chosen)
    torch.testing.assert_close(found, table[range(count), chosen])


def test_the_end_of_a_long_batch_keeps_float32_precision():
    rng = np.random.default_rng(0)
    table = torch.tensor(1 + rng.random((50, 4)), dtype=torch.float32)
    documents = Packed.from_lengths(rng.integers(50, size=300_000), [10] * 30_000)
    vectors = table[documents.tokens[-10:].tolist()]
    torch.testing.assert_close(prefix_sums(table, documents)[-10:], vectors.cumsum(0) - vectors)


def test_a_prior_is_matched_by_word_and_never_trained():
    prior = fit_small("lsa", text_corpus(["c z a", "z z c", "a"], vocabulary="zca"), hidden=2)
    _, c, a = prior.word_vectors()
    model = fit_small("docnadee", CORPUS, prior=prior, standardize_prior=False)
    np.testing.assert_array_equal(model.state()["prior"], [a, [0, 0], c])
    assert model.metadata["prior_coverage"] == pytest.approx(2 / 3)
    unit = (a - c) / np.linalg.norm(a - c)
    np.testing.assert_allclose(
        aligned_vectors(prior, "abc", standardize=True), [unit, [0, 0], -unit], atol=1e-6
    )


@pytest.mark.parametrize("objective", ["next_word", "order_agnostic"])
def test_bfloat16_gives_float32s_loss_and_gradient_to_rounding(objective):
    corpus = themed_corpus()
    model = fit_small(
        "idocnadee", corpus, objective=objective, dropout=0, epochs=10, learning_rate=0.03
    ).train()
    found = {}
    for precision in ("float32", "bfloat16"):
        model.metadata["precision"] = precision
        loss = model.loss(corpus.test.documents, np.random.default_rng(0))
        found[precision] = loss.item(), gradient(loss, model)
    (exact, exact_slope), (rounded, rounded_slope) = found.values()
    assert rounded == pytest.approx(exact, rel=0.005)
    assert 0 < (rounded_slope - exact_slope).norm() < 0.03 * exact_slope.norm()


def test_the_benchmarks_padded_baseline_is_the_same_model():
    corpus = themed_corpus()
    model = randomized(fit_small("docnade", corpus, activation="sigmoid"))
    plain = PlainDocNade(corpus.schema.width, 6).double()
    plain.load_state_dict(
        {"W.weight": model.W, "c": model.c[0], "output.weight": model.U, "output.bias": model.b[0]}
    )
    np.testing.assert_allclose(
        -plain(corpus.test.documents).detach(), model.log_likelihood(corpus.test.texts)
    )


def test_length_power_divides_the_sum():
    model = randomized(fit_small("docnade", themed_corpus(), length_power=0.5))
    rows = model.W[[model.schema.word_ids[word] for word in ("apple", "pear", "old", "pear")]]
    expected = (model.c[0] + rows.sum(0) / 2).tanh().detach()
    np.testing.assert_allclose(model.encode(["apple pear old pear"])[0], expected, atol=1e-6)


@pytest.mark.parametrize("name", ["docnade", "deepdnee"])
@pytest.mark.parametrize("counts", ["raw", "log"])
def test_fine_tuning_starts_from_the_parents_vectors(name, counts, tmp_path):
    corpus = themed_corpus(counts=counts)
    parent, texts = fit_small(name, corpus, length_power=0.5), [*corpus.test.texts, "", "apple " * 9]
    fit_small("classifier", corpus, init_from=parent, frozen=True).save(tmp_path / "model")
    np.testing.assert_allclose(
        reprlab.load(tmp_path / "model").encode(texts), parent.encode(texts), atol=1e-6
    )


def test_a_classifier_that_was_saved_without_length_power_divides_nothing(tmp_path):
    corpus = themed_corpus()
    parent = fit_small("docnade", corpus, length_power=0.5)
    fit_small("classifier", corpus, init_from=parent, frozen=True).save(tmp_path / "model")
    path = tmp_path / "model" / "model.json"
    header = json.loads(path.read_text())
    del header["facts"]["encoder"]["length_power"]
    path.write_text(json.dumps(header))
    rows = parent.W[[parent.schema.word_ids[word] for word in ("apple", "pear", "old", "pear")]]
    expected = (parent.c[0] + rows.sum(0)).tanh().detach()
    np.testing.assert_allclose(
        reprlab.load(path.parent).encode(["apple pear old pear"])[0], expected, atol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "options"), [("docnade", {}), ("ideepdnee", {"length_power": 0.5, "activation": "relu"})]
)
def test_a_frozen_docnade_gives_the_networks_vectors(name, options):
    model = fit_small(name, themed_corpus(), **options)
    np.testing.assert_allclose(model.as_view().encode(TEXTS), model.encode(TEXTS), atol=1e-6)
