import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score

from reprlab.metrics.classification import accuracy_per_example, f1_macro
from reprlab.routing import linear
from reprlab.routing.solvers import features, lbfgs, many_classes, one_vs_rest


def fit_probe(vectors, labels, strengths, held_out):
    return linear.fit_classifier((vectors, labels), strengths, held_out)


def matrix(rows):
    return csr_array(np.asarray(rows, np.float32))


def one_hot(classes, width):
    return matrix(np.eye(width)[classes])


def noisy(classes):
    """Vectors far from the origin and from unit length, and scores that they partly predict."""
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(240, 8))
    return 30 * vectors + 50, vectors @ rng.normal(size=(8, classes)) + rng.normal(size=(240, classes))


def standardized(vectors, centre=True):
    vectors = vectors - vectors[:120].mean(axis=0) * centre
    return vectors / np.sqrt(np.square(vectors[:120]).sum(axis=1).mean())


def test_scores_equal_scikit_learns():
    rng = np.random.default_rng(0)
    # Class 0 is never predicted, 4 is only predicted, and 5 is neither.
    gold, predicted, weights = rng.integers(4, size=60), rng.integers(1, 5, size=60), rng.random((2, 60))
    matrices = one_hot(gold, 6), one_hot(predicted, 6)
    assert accuracy_per_example(*matrices).mean() == accuracy_score(gold, predicted)
    assert f1_macro(*matrices) == pytest.approx(f1_score(gold, predicted, average="macro"))
    expected = [f1_score(gold, predicted, average="macro", sample_weight=row) for row in weights]
    np.testing.assert_allclose(f1_macro(*matrices, weights), expected)


def test_scores_for_several_labels_equal_scikit_learns():
    gold, predicted = np.random.default_rng(0).random((2, 60, 3)) < 0.4
    assert accuracy_per_example(matrix(gold), matrix(predicted)).mean() == accuracy_score(gold, predicted)
    assert f1_macro(matrix(gold), matrix(predicted)) == pytest.approx(
        f1_score(gold, predicted, average="macro")
    )


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("classes", [2, 4])
def test_the_probe_equals_logistic_regression(classes, form):
    vectors, scores = noisy(classes)
    gold, scaled = scores.argmax(axis=1), standardized(vectors, centre=form is np.asarray)
    # The extra class is absent from training.
    predict, _ = fit_probe(form(vectors[:120]), one_hot(gold[:120], classes + 1), [3], None)
    expected = LogisticRegression(C=3).fit(scaled[:120], gold[:120]).predict(scaled[120:])
    assert predict(form(vectors[120:])).indices.tolist() == expected.tolist()
    exact = LogisticRegression(C=3, tol=1e-9).fit(scaled[:120], gold[:120]).predict_proba(scaled[120:])
    np.testing.assert_allclose(softmax(predict.logits(vectors[120:]), axis=1)[:, :-1], exact, atol=0.025)


def each_against_the_rest(rows, gold, strength, asked):
    sizes = gold.sum(axis=0)
    fits = (
        LogisticRegression(C=strength * (sizes.max() / size) ** 0.5, tol=1e-10, max_iter=1000).fit(rows, own)
        for own, size in zip(gold.T, sizes, strict=True)
    )
    return np.column_stack([fit.decision_function(asked) for fit in fits])


def test_the_probe_for_several_labels_is_one_against_the_rest():
    vectors, scores = noisy(3)
    gold, scaled = scores > 0, standardized(vectors)
    margins = each_against_the_rest(scaled[:120], gold[:120], 3, scaled[120:])
    expected = (margins > 0) | (margins == margins.max(axis=1, keepdims=True))
    predict, _ = fit_probe(vectors[:120], matrix(gold[:120]), [3], None)
    np.testing.assert_array_equal(predict(vectors[120:]).toarray(), expected)


def test_with_several_labels_whole_rows_count_in_the_choice_of_strength():
    rng, strengths = np.random.default_rng(3), [0.001, 1, 10, 100, 1000, 1e7]
    vectors = rng.normal(size=(900, 20))
    scores = vectors @ rng.normal(size=(20, 8)) + 3 * rng.normal(size=(900, 8))
    gold = scores > np.quantile(scores, [0.2, 0.7, 0.9, 0.95, 0.97, 0.98, 0.98, 0.98], axis=0).diagonal()
    train, asked = (vectors[:300], matrix(gold[:300])), (vectors[300:], matrix(gold[300:]))
    found = [fit_probe(*train, [strength], None)[0](asked[0]).toarray() > 0 for strength in strengths]
    macro = np.array([f1_score(gold[300:], own, average="macro") for own in found])
    both = macro + [(gold[300:] == own).all(axis=1).mean() for own in found]
    assert both.argmax() != macro.argmax()
    assert fit_probe(*train, strengths, asked)[1] == strengths[both.argmax()]


def test_a_search_ends_at_the_optimum_of_its_last_strength():
    """Each fit starts from the one before, and must not stop there."""
    vectors, scores = noisy(4)
    gold = scores == scores.max(axis=1, keepdims=True)
    problem, scaled = linear.Problem(vectors[:120], matrix(gold[:120])), standardized(vectors)[:120]
    fitted = [problem.solve(strength) for strength in (1, 10, 100, 1000)][-1]
    logits = fitted.logits(vectors[:120])
    errors = softmax(logits, axis=1) - gold[:120]
    weight = fitted.weight * problem.spread
    # At the optimum, the gradient of the loss cancels that of the penalty.
    np.testing.assert_allclose(scaled.T @ errors, -weight / 1000, atol=0.01 * np.abs(weight).max() / 100)


@pytest.mark.parametrize("form", ["dense", "sparse", "factored"])
def test_each_class_reaches_its_own_optimum_at_every_strength_of_a_search(form, monkeypatch):
    rng = np.random.default_rng(0)
    vectors = (rng.random((150, 400)) < 0.3 * rng.random(400) ** 3) * rng.normal(size=(150, 400))
    # Repeated and empty rows leave the factor short of full rank.
    vectors[100:110], vectors[110] = vectors[:10], 0
    scores = vectors @ rng.normal(size=(400, 5))
    gold = scores > np.quantile(scores[:120], [0.3, 0.6, 0.9, 0.97, 0.995], axis=0).diagonal()
    scaled = standardized(vectors, centre=form == "dense")
    monkeypatch.setattr(features, "MAX_FACTORED_ROWS", 120 * (form == "factored"))
    monkeypatch.setattr(one_vs_rest, "TOLERANCE", 1e-7)
    monkeypatch.setattr(features, "LOOSEST", 1e-7)
    monkeypatch.setattr(one_vs_rest, "BLOCK_CELLS", 240)
    monkeypatch.setattr(one_vs_rest, "MIN_GROUP", 2)
    rows = (np.asarray if form == "dense" else csr_array)(scaled[:120].astype(np.float32))
    classifiers = one_vs_rest.OneVsRest(rows, matrix(gold[:120]))
    assert len(classifiers.features.moments) == {"dense": 109, "sparse": 400, "factored": 120}[form]
    for strength in (1, 10, 100, 0.1):
        weight, bias, converged = classifiers.solve(strength)
        expected = each_against_the_rest(scaled[:120], gold[:120], strength, scaled)
        assert converged
        np.testing.assert_allclose(scaled @ weight + bias, expected, atol=0.02)


def test_a_label_that_every_row_or_no_row_has_is_always_or_never_predicted():
    vectors, scores = noisy(1)
    gold = np.hstack([np.ones((240, 1)), np.zeros((240, 1)), scores > 0])
    for columns in (slice(3), [0, 0, 1]):
        predict, _ = fit_probe(vectors, matrix(gold[:, columns]), [10], None)
        assert (predict(vectors).toarray() == gold[:, columns]).mean() > 0.95


def test_the_strength_is_chosen_on_the_held_out_rows():
    vectors, scores = noisy(4)
    gold, grid = scores.argmax(axis=1), [10, 0.0001]

    def chosen(held_out):
        return fit_probe(vectors[:120], one_hot(gold[:120], 4), grid, (vectors[120:], one_hot(held_out, 4)))[
            1
        ]

    assert chosen(gold[120:]) == 10
    # The weakest probe always answers with the commonest class.
    assert chosen(np.full(120, np.bincount(gold[:120]).argmax())) == 0.0001


def test_the_search_goes_past_the_grid_and_reports_a_fit_that_did_not_converge(monkeypatch):
    """The classes differ only along a faint direction, which a strong penalty hides."""
    rng = np.random.default_rng(0)
    gold, vectors = rng.integers(2, size=400), rng.standard_normal((400, 6))
    vectors[:, 0] = 2e-3 * (gold + 0.2 * vectors[:, 0])
    arguments = vectors[:200], one_hot(gold[:200], 2), [1, 10, 100], (vectors[200:], one_hot(gold[200:], 2))
    probe, strength = fit_probe(*arguments)
    assert strength > 100 and probe.converged and (probe(vectors[200:]).indices == gold[200:]).mean() > 0.9
    monkeypatch.setattr(lbfgs, "MAX_STEPS", 1)
    assert not fit_probe(*arguments)[0].converged


@pytest.mark.parametrize("several", [False, True])
def test_a_huge_probe_is_the_optimum_over_the_words_that_each_class_has(several, monkeypatch):
    rng = np.random.default_rng(0)
    vectors = (rng.random((40, 30)) < 0.12) * rng.normal(size=(40, 30))
    # The first class is absent from training.
    gold = np.eye(7)[np.arange(40) % 6 + 1]
    gold[::3, 1] += several * (1 - gold[::3, 1])
    allowed, scaled = (vectors != 0).T @ gold[:, 1:] > 0, standardized(vectors, centre=False)

    def logits(point):
        return scaled @ (point[6:].reshape(30, 6) * allowed) + point[:6]

    def loss(point):
        scores = logits(point)
        nats = (
            np.logaddexp(0, scores) - gold[:, 1:] * scores
            if several
            else -gold[:, 1:] * log_softmax(scores, 1)
        )
        shares = (gold[:, 1:].sum(0) / gold.sum(0).max()) ** (several / 2)
        return 5 * nats.sum() + (shares * np.square(point[6:].reshape(30, 6))).sum() / 2

    expected = logits(minimize(loss, np.zeros(186), method="L-BFGS-B").x)
    monkeypatch.setattr(linear, "MAX_WEIGHTS", 100)
    monkeypatch.setattr(many_classes, "TOLERANCE", 1e-7)
    monkeypatch.setattr(many_classes, "BLOCK_CELLS", 6 * 7)
    fitted, _ = fit_probe(csr_array(vectors), matrix(gold), [5], None)
    assert fitted.weight.nnz == allowed.sum() < allowed.size
    found = fitted.logits(csr_array(vectors))
    assert (found[:, 0] == -np.inf).all()
    shift = 0 if several else (found[:, 1:] - expected).mean()
    np.testing.assert_allclose(found[:, 1:] - shift, expected, atol=0.03)


def test_one_class_is_always_predicted():
    vectors, _ = noisy(1)
    assert (fit_probe(vectors, one_hot([1] * 240, 3), [10], None)[0](vectors).indices == 1).all()
