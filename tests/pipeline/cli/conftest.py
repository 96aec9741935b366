import pytest

import reprlab


@pytest.fixture(scope="session")
def saved(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "lsa"
    reprlab.fit("lsa", corpus, hidden=3).save(folder)
    return folder
