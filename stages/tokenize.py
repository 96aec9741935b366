"""Pack a corpus, and print its data report."""

from pathlib import Path

from reprlab.data import report
from reprlab.data.build import build_corpus
from reprlab.data.corpus_options import CorpusOptions
from reprlab.files import hash_json, hash_path, write_json
from stages.planning.planned import read_plan
from stages.planning.records import Recipe
from stages.workspace import HERE, copies_in


def run(name: str) -> None:
    """Pack the corpus `name` from its raw files, write its recipe, and print its data report."""
    plan = read_plan("tokenize", name)
    options = CorpusOptions.parse(plan["options"], f"corpora.{name}")
    copies = copies_in(HERE.raw / name, options.files)
    corpus = build_corpus(options, copies)
    corpus.save(HERE.corpora / name)
    # Apart from the corpus, so that a new recipe for the same bytes retrains nothing.
    recipe: Recipe = {
        "plan": hash_json(plan),
        "options": plan["options"],
        "sources": {key: hash_path(path) for key, path in copies.items()},
        "data_hash": hash_path(HERE.corpora / name),
        "rows_hash": hash_json(
            [hash_path(file) for file in sorted((HERE.corpora / name).glob("*")) if _holds_rows(file)]
        ),
        "width": corpus.schema.width,
    }
    write_json(HERE.recipe(name), recipe)
    print(report.render(corpus.report))


def _holds_rows(file: Path) -> bool:
    return file.name.endswith((".parquet", ".matrix.npy"))
