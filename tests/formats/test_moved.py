"""An old name must be the very thing that its new name is."""

import pytest


def test_old_names_are_aliases():
    import pipeline.flow
    from reprlab.evaluation.figures import FIGURES, Figure

    import pipeline.execution.flow
    from pipeline import tracking, workspace
    from pipeline.tracking import stores
    from reprlab.evaluation.assessment import Protocol
    from reprlab.evaluation.settings import EvaluationSettings

    assert pipeline.flow is pipeline.execution.flow and tracking.store is stores.store
    assert workspace.shipped("dvc.yaml").is_file()
    assert Protocol is EvaluationSettings and FIGURES["nll"].measure == "likelihood"
    assert Figure("Mine", "retrieval", -1).sign == -1
    with pytest.raises(AttributeError, match="vanished"):
        _ = tracking.vanished


def test_a_model_written_for_the_first_release_still_trains_and_loads(tmp_path, corpus):
    import reprlab

    (tmp_path / "old.py").write_text(
        "from reprlab.models.nade.docnade import DocNade\n"
        "class Old(DocNade):\n"
        "    def survey(self, data, context):\n"
        "        return super().survey(data, context) | {'rows': len(data.train)}\n"
    )
    reprlab.fit(f"{tmp_path / 'old.py'}:Old", corpus, hidden=4, epochs=1).save(tmp_path / "model")
    loaded = reprlab.load(tmp_path / "model", trust_code=True)
    assert loaded.facts["rows"] == len(corpus.train) and "precision" in loaded.facts
