"""What each released format stored must keep loading, and give what it gave."""

import shutil

import numpy as np
import pytest

import reprlab
from reprlab.data import corpus as corpus_format
from reprlab.files import read_json, write_json
from reprlab.models import base
from tests.formats.make import FOLDER, contents, inputs_for
from tests.samples import files_holding


def unpacked(name, tmp_path):
    shutil.unpack_archive(FOLDER / f"{name}.zip", tmp_path)
    found = {path.with_suffix(""): read_json(path) for path in sorted(tmp_path.glob("*.json"))}
    assert found
    return found.items()


@pytest.mark.parametrize("version", [*range(1, base.FORMAT_VERSION + 1), "1-96c77a6"])
def test_saved_models_give_the_vectors_that_they_gave(version, tmp_path):
    for folder, vectors in unpacked(f"models-{version}", tmp_path):
        model = reprlab.load(folder)
        np.testing.assert_allclose(model.encode(inputs_for(model)), vectors, 1e-3, 1e-4, err_msg=folder.name)


def test_a_model_that_quoted_documents_still_shows_them_and_is_saved_again_without(tmp_path):
    unpacked("models-1-96c77a6", tmp_path)
    model = reprlab.load(tmp_path / "clustered_topics")
    quoted = {
        text for count in (None, 2) for texts in model.topic_table(count=count)["documents"] for text in texts
    }
    model.save(tmp_path / "again")
    assert len(quoted) > 3 and not files_holding(tmp_path / "again", *quoted)
    assert reprlab.load(tmp_path / "again").topics() == model.topics()


@pytest.mark.parametrize("version", range(1, corpus_format.FORMAT_VERSION + 1))
def test_packed_corpora_open_whole(version, tmp_path):
    for folder, expected in unpacked(f"corpora-{version}", tmp_path):
        assert contents(reprlab.Corpus.load(folder)) == expected


@pytest.mark.parametrize(
    ("archive", "header", "version", "load"),
    [
        ("models-1", "docnade/model.json", base.FORMAT_VERSION, reprlab.load),
        ("corpora-1", "text/corpus.json", corpus_format.FORMAT_VERSION, reprlab.Corpus.load),
    ],
)
def test_a_newer_version_is_refused(archive, header, version, load, tmp_path):
    unpacked(archive, tmp_path)
    write_json(tmp_path / header, read_json(tmp_path / header) | {"format_version": version + 1})
    with pytest.raises(reprlab.InputError, match="newer"):
        load((tmp_path / header).parent)
