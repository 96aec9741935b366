"""Count which words stand near each other in the training text."""

from scipy.sparse import save_npz

from reprlab.data.cooccurrence import cooccurrence
from reprlab.data.corpus import Corpus
from reprlab.files import replacing
from stages import paths
from stages.planning.planned import read_plan


def run(name: str) -> None:
    plan = read_plan("cooccur", name)
    corpus = Corpus.load(paths.CORPORA / plan["corpus"])
    with replacing(paths.COOCCURRENCE / f"{name}.npz") as path:
        save_npz(
            path, cooccurrence(corpus.train.documents, corpus.schema.width, plan["window"]), compressed=False
        )
