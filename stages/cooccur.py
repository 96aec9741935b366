"""Count which words stand near each other in the training text."""

from scipy.sparse import save_npz

from reprlab.data.cooccurrence import cooccurrence
from reprlab.data.corpus import Corpus
from reprlab.files import replacing
from stages.planning.planned import read_plan
from stages.workspace import HERE


def run(name: str) -> None:
    """Write the co-occurrence matrix of the run `name`."""
    plan = read_plan("cooccur", name)
    corpus = Corpus.load(HERE.corpora / plan["corpus"])
    with replacing(HERE.cooccurrence(name)) as path:
        save_npz(
            path, cooccurrence(corpus.train.documents, corpus.schema.width, plan["window"]), compressed=False
        )
