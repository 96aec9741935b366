"""What counts as a change of code, and which of a user's files travel with her model."""

import shutil

import pytest

import reprlab
from reprlab.syntax import syntax_hash
from reprlab.user_code import source_files

MODEL = """
from reprlab.models.baselines.tfidf import Tfidf
from helpers.scale import FACTOR

class Scaled(Tfidf):
    def document_vectors(self, items):
        return FACTOR * self.weighted(items)
"""


@pytest.mark.parametrize(
    ("edited", "same"),
    [
        ('"""About."""\ndef f(x = 0):  # why\n\n    """Doc."""\n    return (x + 1)\n', True),
        ("def f(x=0):\r\n\treturn x + 1\r\n", True),
        ("def f(x=0):\n    return x + 2\n", False),
        ("def f(x=0):\n    return x + 1.0\n", False),
        ("def f(x=False):\n    return x + 1\n", False),
        ("def f(x=0):\n    return x - 1\n", False),
    ],
)
def test_only_the_syntax_tree_counts(tmp_path, edited, same):
    (tmp_path / "a.py").write_text("def f(x=0):\n    return x + 1\n")
    (tmp_path / "b.py").write_bytes(edited.encode())
    assert (syntax_hash(tmp_path / "a.py") == syntax_hash(tmp_path / "b.py")) == same


def write_model(folder, factor):
    (folder / "helpers").mkdir(parents=True)
    (folder / "mine.py").write_text(MODEL)
    (folder / "unused.py").write_text("")
    (folder / "helpers/__init__.py").write_text("")
    (folder / "helpers/scale.py").write_text(
        "import math\nfrom .base import ONE\nFACTOR = " + f"{factor} * ONE"
    )
    (folder / "helpers/base.py").write_text("ONE = 1")
    return f"{folder / 'mine.py'}:Scaled"


def test_local_imports_are_followed_and_saved_with_each_model(tmp_path, corpus):
    for factor in (2, 3):
        reference = write_model(tmp_path / "source" / str(factor), factor)
        assert set(source_files(reference)) == {
            "mine.py",
            *(f"helpers/{n}.py" for n in ("__init__", "scale", "base")),
        }
        reprlab.fit(reference, corpus).save(tmp_path / f"model{factor}")
    shutil.rmtree(tmp_path / "source")
    for factor in (2, 3):
        vector = reprlab.load(tmp_path / f"model{factor}", trust_code=True).encode(["apple"])
        assert vector.max() == pytest.approx(factor)
