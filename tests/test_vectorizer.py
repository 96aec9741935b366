import copy
import io

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import reprlab
from reprlab.models import registry
from tests.models.support import fit_small, themed_corpus
from tests.samples import themed_rows

_, TEXTS, LABELS = map(list, zip(*themed_rows(90), strict=True))


def test_a_grid_search_sets_model_and_corpus_options():
    pipeline = make_pipeline(reprlab.Vectorizer("docnade", epochs=10, batch_size=16), LogisticRegression())
    grid = {"vectorizer__hidden": [16], "vectorizer__vocabulary_size": [2, 30]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(TEXTS, LABELS)
    assert search.best_params_["vectorizer__vocabulary_size"] == 30
    assert search.best_score_ > 0.9
    assert search.best_estimator_[0].transform(["apple", ""]).shape == (2, 16)


def test_it_equals_scikit_learns_tfidf_and_keeps_blank_rows():
    from sklearn.feature_extraction.text import TfidfVectorizer

    ours = reprlab.Vectorizer("tfidf").fit(pd.Series([*TEXTS, None]))
    theirs = TfidfVectorizer(vocabulary=ours.model_.vocabulary).fit(TEXTS)
    np.testing.assert_allclose(
        ours.transform([*TEXTS, ""]), theirs.transform([*TEXTS, ""]).toarray(), atol=1e-6
    )


def test_a_trained_model_is_used_as_it_is(corpus, tmp_path):
    model = reprlab.fit("ae", corpus, hidden=4, epochs=1)
    model.save(tmp_path / "m")
    for given in (model, tmp_path / "m", str(tmp_path / "m")):
        vectorizer = clone(reprlab.Vectorizer(given)).set_output(transform="pandas")
        with pytest.raises(NotFittedError):
            vectorizer.transform(TEXTS)
        np.testing.assert_array_equal(vectorizer.fit(["other"]).transform(TEXTS), model.encode(TEXTS))


def test_labels_reach_a_supervised_model():
    vectorizer = reprlab.Vectorizer("classifier", hidden=16, epochs=40, batch_size=16).fit(TEXTS, LABELS)
    assert vectorizer.model_.predict(["apple pear plum"]) == {"label": [["fruit"]]}


def test_an_unknown_option_is_named():
    with pytest.raises(reprlab.InputError, match=r"hiden.*'hidden'"):
        reprlab.Vectorizer("lsa", hiden=3).fit(TEXTS)


def test_what_scikit_learn_and_pandas_hand_over(tmp_path):
    labelled = reprlab.Vectorizer("classifier", epochs=1, hidden=np.int64(8)).fit(TEXTS, [pd.NA, *LABELS[1:]])
    assert labelled.model_.router.tasks[0].classes == ["animals", "fruit", "tools"]
    words = reprlab.Vectorizer("tfidf")
    assert len(words.fit_transform(text for text in TEXTS)) == len(TEXTS)
    assert list(words.get_feature_names_out()) == words.model_.vocabulary
    assert len(words.model_.encode({"text": ["apple", "pear"]})) == 2
    words.model_.save(tmp_path / "m")
    assert len(reprlab.Vectorizer(tmp_path / "m", trust_code=True).fit_transform(TEXTS)) == len(TEXTS)


@pytest.mark.parametrize(
    "name",
    [p.name for p in registry.presets() if p.model.encodes == "anything" and "text" in p.model.accepts],
)
def test_scikit_learn_can_copy_every_fitted_model_to_its_workers(name):
    vectorizer = reprlab.Vectorizer(fit_small(name, themed_corpus())).fit(TEXTS)
    joblib.dump(vectorizer, io.BytesIO())
    assert not abs(copy.deepcopy(vectorizer).transform(TEXTS[:3]) - vectorizer.transform(TEXTS[:3])).max()
