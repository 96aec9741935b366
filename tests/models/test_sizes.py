"""Options that are too large for the machine or for the data."""

import pytest

import reprlab
from reprlab import InputError
from tests.models.support import themed_corpus


@pytest.mark.parametrize(
    ("name", "key"), [("docnade", "hidden"), ("skipgram", "hidden"), ("vae", "latent"), ("deepdne", "layers")]
)
def test_what_cannot_fit_is_refused_by_its_key(name, key):
    with pytest.raises(InputError, match=f"{name}.{key}: "):
        reprlab.fit(name, themed_corpus(), **{key: 10**9})


def test_limits_that_the_data_sets_and_the_evaluations_seed():
    model = reprlab.fit("lsa", themed_corpus(), hidden=10**9)
    with pytest.raises(InputError, match=r"evaluation\.seed"):
        reprlab.evaluate(model, themed_corpus(), seed=2**40)
