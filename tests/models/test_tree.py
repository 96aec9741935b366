import numpy as np
import pytest
import torch

import reprlab
from reprlab.nn import tree
from reprlab.nn.softmax import Targets
from tests.models.support import fit_small, gradient, text_corpus, themed_corpus


def grown(counts, prior=None):
    head = tree.WordTree(len(counts), 0 if prior is None else prior.shape[1])
    return head, head.start(np.log(np.array(counts) / sum(counts)), prior)


def test_path_lengths_are_huffmans():
    head, _ = grown([45, 13, 12, 16, 9, 5])
    assert head.paths(torch.arange(6))[0].bincount().tolist() == [1, 3, 3, 3, 4, 4]


def test_the_starting_bias_gives_the_frequencies():
    counts = np.random.default_rng(0).integers(1, 30, 50)
    head, bias = grown(counts)
    nats = head.log_probabilities(
        torch.zeros(50, 1), torch.ones(49, 1), torch.tensor(bias).float(), torch.arange(50)
    )
    np.testing.assert_allclose(nats.exp(), counts / counts.sum(), rtol=1e-5)


def test_a_nodes_prior_is_the_contrast_between_its_sides():
    head, _ = grown([1, 3, 6], np.array([[8.0], [4.0], [-1.0]]))
    assert head.contrasts[:, 0].tolist() == pytest.approx([4 - 8, -1 - (8 + 3 * 4) / 4])


def test_the_loss_equals_a_dense_table_across_chunks(monkeypatch):
    monkeypatch.setattr(tree, "CHUNK_CELLS", 100)
    rng = np.random.default_rng(0)
    head, _ = grown(1 / np.arange(1, 41))
    shapes = [(30, 3), (39, 3), (39,)]
    hidden, weight, bias = inputs = torch.nn.ParameterList(torch.tensor(rng.normal(size=s)) for s in shapes)
    right = (hidden @ weight.T + bias).sigmoid()
    reach = {78: 1}
    for node, (first, second) in reversed(list(enumerate(head.below.view(-1, 2).tolist()))):
        reach |= {first: reach[40 + node] * (1 - right[:, node]), second: reach[40 + node] * right[:, node]}
    table = torch.stack([reach[word] for word in range(40)], 1).log()
    # Rows have no target, one or several, and some nodes are never reached.
    targets = Targets(np.sort(rng.integers(28, size=50)), rng.integers(20, size=50), rng.random(50))
    plain = -table[targets.rows, targets.words] @ torch.tensor(targets.weights)
    fast = head.loss(hidden, weight, bias, targets)
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(gradient(fast, inputs), gradient(plain, inputs))


def test_the_tree_is_saved_with_the_model(tmp_path):
    corpus = themed_corpus()
    model = fit_small("idocnadee", corpus, output="tree")
    model.save(tmp_path / "model")
    loaded, texts = reprlab.load(tmp_path / "model"), corpus.test.texts
    np.testing.assert_allclose(loaded.log_likelihood(texts), model.log_likelihood(texts), rtol=1e-5)


def test_a_vocabulary_of_one_word_needs_no_node():
    model = fit_small("docnade", text_corpus(["a a", "a"]), output="tree")
    assert model.log_likelihood(["a a"]) == [0] and model.sample(1, length=2) == ["a a"]
