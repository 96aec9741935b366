"""Store one of each model and kind of corpus, as today's code writes them: `python -m tests.formats.make`.

Run it when a format's version rises. An archive that exists is never rewritten: it stands for users' files.
"""

import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

import reprlab
from reprlab.data import corpus as corpus_format
from reprlab.files import write_json
from reprlab.models import base, registry
from tests.models.support import corpus_of_kind, fit_small, small_options
from tests.samples import themed_rows, write_csv

FOLDER = Path(__file__).parent
TEXTS = ["apple mango apple", "", "zebra hammer big"]
NARROW = {"word_width": 4, "state_width": 3, "latent": 3, "channels": [2]}


def inputs_for(model):
    if model.schema.kind == "text":
        return TEXTS
    return (np.arange(2 * model.schema.width).reshape(2, -1) % 3 == 0).astype(np.float32)


def contents(corpus):
    return {
        "vocabulary": corpus.schema.vocabulary,
        "texts": corpus.train.texts if corpus.schema.kind == "text" else None,
        **{
            name: [split.ids, split.labels(), [row.tolist() for row in split.items]]
            for name, split in corpus.splits.items()
        },
    }


def store_models(folder):
    for preset in registry.presets():
        # A saved sentence encoder only names a folder or a hub model.
        if preset.model.encodes == "anything" and preset.name != "sentence_encoder":
            fields = preset.model.options_type().model_fields
            narrow = {key: value for key, value in NARROW.items() if key in fields}
            if preset.name == "replicated_siamese":
                del narrow["channels"]  # there the word means something else
            if preset.name == "pretrained":
                narrow["source"] = shutil.copyfile(small_options("pretrained")["source"], "vectors.txt")
            if preset.name in ("adapted", "clustered_topics", "probe", "student"):
                narrow["init_from"] = fit_small("lsa", corpus_of_kind("text"))
            model = fit_small(preset.name, corpus_of_kind(preset.model.accepts[0]), **narrow)
            model.save(folder / preset.name)
            write_json(folder / f"{preset.name}.json", model.encode(inputs_for(model)).tolist())


def store_corpora(folder):
    np.save("bits.npy", np.eye(4)[np.arange(20) % 4])
    corpora = {
        "text": reprlab.read_corpus(write_csv(Path("themes.csv"), themed_rows(30)), label="label"),
        "matrix": reprlab.read_corpus("bits.npy"),
    }
    for name, corpus in corpora.items():
        corpus.save(folder / name)
        write_json(folder / f"{name}.json", contents(corpus))


if __name__ == "__main__":
    archives = {
        f"models-{base.FORMAT_VERSION}": store_models,
        f"corpora-{corpus_format.FORMAT_VERSION}": store_corpora,
    }
    for name, store in archives.items():
        if not (FOLDER / f"{name}.zip").exists():
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                store(Path("stored"))
                shutil.make_archive(str(FOLDER / name), "zip", "stored")
