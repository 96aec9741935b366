"""Fetching an encoder from a hub that may be silent."""

import shutil

import pytest

import reprlab
from reprlab.nn.hub import locate
from tests.models.hub import FIRST, SECOND, serving


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with serving(tmp_path / "hub", monkeypatch) as server:
        yield server


@pytest.mark.parametrize("revision", [None, FIRST])
def test_a_silent_hub_ends_in_an_error_that_says_so(hub, revision):
    hub.silent_on = "/"
    with pytest.raises(reprlab.InputError, match=r"team/tiny.*did not answer within"):
        locate("team/tiny", revision)
    assert len(hub.requests) == 1


def test_so_does_one_that_falls_silent_when_asked_for_the_list_of_files(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)  # between its retries
    monkeypatch.setattr("reprlab.nn.hub.newest_commit", lambda *asked: FIRST, raising=False)
    monkeypatch.setattr("reprlab.nn.hub.TIMEOUT", 0.1, raising=False)
    hub.silent_on = "/tree/"
    with pytest.raises(reprlab.InputError, match="did not answer within"):
        locate("team/tiny", None)


def test_a_branch_follows_the_hub_and_is_found_in_the_cache_when_that_is_silent(hub):
    assert locate("team/tiny", None)[1] == FIRST
    hub.commit = SECOND
    assert locate("team/tiny", None)[1] == SECOND
    hub.silent_on = "/"
    assert locate("team/tiny", None)[1] == SECOND
    hub.requests.clear()
    assert locate("team/tiny", FIRST)[1] == FIRST and not hub.requests


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_copy_that_lacks_a_file_is_completed(hub, is_listed):
    folder = locate("team/tiny", FIRST)[0]
    (folder / "config.json").unlink()
    if not is_listed:  # as another program leaves it
        shutil.rmtree(folder.parents[1] / "trees")
    assert (locate("team/tiny", FIRST)[0] / "config.json").is_file()
