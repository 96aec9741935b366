from itertools import product

import numpy as np
import pytest
import torch
from scipy.special import expit

import reprlab
from reprlab.data.packed import Packed
from reprlab.models.autoencoders.conv import cropped
from tests.models.support import corpus_of_kind, fit_small, matrix_corpus, randomized, themed_corpus


def taps(shape):
    """Each cell of the halved map, kernel cell, and the cell of the whole map that they touch."""
    halved = (range((side + 1) // 2) for side in shape)
    for y, x, i, j in product(*halved, range(3), range(3)):
        if 0 <= 2 * y + i - 1 < shape[0] and 0 <= 2 * x + j - 1 < shape[1]:
            yield (y, x), (i, j), (2 * y + i - 1, 2 * x + j - 1)


def test_images_equal_a_plain_loop():
    rows = np.random.default_rng(0).random((4, 30))
    model = randomized(fit_small("conv_ae", matrix_corpus("unit", rows, shape=[5, 6]), channels=[2]))
    at = {key.removeprefix("coder."): array for key, array in model.state().items()}
    image, maps = rows[0].reshape(5, 6), np.zeros((3, 3, 2)) + at["down.0.bias"]
    for small, (i, j), large in taps(image.shape):
        maps[small] += at["down.0.weight"][:, 0, i, j] * image[large]
    code = at["to_code.weight"] @ maps.clip(0).transpose(2, 0, 1).ravel() + at["to_code.bias"]
    maps = (at["from_code.weight"] @ code + at["from_code.bias"]).clip(0).reshape(2, 3, 3).transpose(1, 2, 0)
    logits = at["output_bias"].reshape(5, 6) + at["up.0.bias"]
    for small, (i, j), large in taps(image.shape):
        logits[large] += at["up.0.weight"][:, 0, i, j] @ maps[small]
    np.testing.assert_allclose(model.document_vectors(rows)[0], code)
    np.testing.assert_allclose(model.reconstruct(rows)[0], expit(logits).ravel())


@pytest.mark.parametrize("window", [1, 3, 5])
def test_texts_equal_a_plain_loop_over_each_alone(window):
    model = randomized(fit_small("conv_ae", themed_corpus(), channels=[4, 3], window=window, word_width=5))
    at = {key.removeprefix("coder."): array for key, array in model.state().items()}
    documents = [[3, 1, 4, 1, 5, 9, 2], [6], [], [5, 3]]
    for words, vector in zip(documents, model.document_vectors(Packed.from_lists(documents)), strict=True):
        rows = at["vectors"][words]
        for depth in range(2):
            kernel = np.split(at[f"down.{depth}.weight"], window, axis=1)
            maps = np.tile(at[f"down.{depth}.bias"], (len(words), 1))
            for here, there in product(range(len(words)), repeat=2):
                if abs(there - here) <= window // 2:
                    maps[here] += kernel[there - here + window // 2] @ rows[there]
            rows = maps.clip(0)
        pooled = rows.sum(0) / max(len(words), 1)
        np.testing.assert_allclose(vector, at["to_code.weight"] @ pooled + at["to_code.bias"])


def test_equal_word_vectors_score_no_better_than_chance():
    corpus = themed_corpus()
    model = fit_small("conv_ae", corpus, epochs=15, learning_rate=0.01, noise_level=0, negatives=7)
    batch = corpus.train.items

    def word_term():
        counts = model.mismatch(model.outputs(batch), model.dense(batch))
        return (model.text_loss(batch, np.random.default_rng(0)) - counts).item()

    assert word_term() < 0.5 * np.log(8)
    with torch.no_grad():
        model.vectors.fill_(0.3)
    assert word_term() == pytest.approx(np.log(8), rel=1e-4)


def test_a_priors_vectors_stay_fixed_and_are_saved(tmp_path):
    corpus = themed_corpus()
    prior = fit_small("ae", corpus)
    model = fit_small("conv_ae", corpus, prior=prior)
    centred = prior.word_vectors() - prior.word_vectors().mean(0)
    np.testing.assert_allclose(model.state()["vectors"], centred / centred.std(), atol=1e-5)
    model.save(tmp_path / "model")
    texts = corpus.test.texts
    np.testing.assert_allclose(reprlab.load(tmp_path / "model").encode(texts), model.encode(texts), atol=1e-5)


def test_a_crop_is_any_run_of_consecutive_words():
    documents = Packed.from_lists([[0, 1, 2, 3, 4], [7, 8]] * 50)
    found = {tuple(words) for words in cropped(documents, 3, np.random.default_rng(0))}
    assert found == {(0, 1, 2), (1, 2, 3), (2, 3, 4), (7, 8)}


def test_what_it_cannot_take_is_refused():
    with pytest.raises(reprlab.InputError, match="flat rows"):
        fit_small("conv_ae", matrix_corpus("unit", np.eye(4)))
    with pytest.raises(reprlab.InputError, match="odd"):
        fit_small("conv_ae", themed_corpus(), window=4)
    with pytest.raises(reprlab.InputError, match="prior"):
        fit_small("conv_ae", corpus_of_kind("unit"), prior=fit_small("ae", themed_corpus()))
