import pytest
from ruamel.yaml import YAML

import reprlab
from pipeline.workspace.starter import first_params


@pytest.mark.parametrize(("words", "limit"), [(10, None), (100, 150), (300, 100)])
def test_the_learning_curve_of_long_documents_is_drawn_from_fewer_of_them(tmp_path, words, limit):
    rows = [
        " ".join(f"w{(row + step) % 500}" for step in range(words)) + f",{split}"
        for row, split in enumerate(["train"] * 200 + ["validation"] * 200 + ["test"] * 10)
    ]
    (path := tmp_path / "long.csv").write_text("\n".join(["text,split", *rows]))
    corpus = reprlab.read_corpus(path, text="text", split="split")
    params = YAML(typ="safe").load(first_params("long", {"source": path.name}, corpus))
    assert params["runs"]["docnade"].get("validation_limit") == limit
    assert params["derived_runs"]["docnadee"].get("validation_limit") == limit
