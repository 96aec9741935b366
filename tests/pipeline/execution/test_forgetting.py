"""After `reprlab forget`, a customer's name is only in the files that it lists."""

from tests.samples import files_holding, themed_rows, write_csv

NAME = "quillfeather"
HERS = [("q1", f"{NAME} wants an apple", "fruit"), ("q2", f"a zebra bit {NAME} twice", "animals")]


def test_the_rows_leave_all_that_the_workspace_owns_and_do_not_come_back(desk):
    def holders():
        return {str(file.relative_to(desk.path)) for file in files_holding(desk.path, NAME)}

    (desk.path / "corrections").mkdir()
    write_csv(desk.path / "corrections/week1.csv", [(*HERS[0][:2], "tools")])
    # So that the name is in the vocabulary of the models that learn from these rows.
    keys = {"min_count": 1, "corrections": "corrections"}
    desk.change_params(corpora={"themes": {"source": "themes.csv", "label": "label", **keys}})
    write_csv(desk.path / "themes.csv", [*themed_rows(), *HERS])
    desk.mlflow().delete_registered_model_alias("themes", "champion")
    desk.repro()
    desk.commit()
    desk.run("reprlab", "search", "best", NAME, "-o", "hits.xlsx")
    desk.run("reprlab", "audit", "best")
    assert {path.partition("/")[0] for path in holders()} >= {".dvc", ".reprlab", "artifacts", "mlartifacts"}
    assert "nothing was changed" in desk.run("reprlab", "forget", "q1", "q3", succeeds=False)

    write_csv(desk.path / "themes.csv", [*themed_rows(), HERS[1]])
    printed = desk.run("reprlab", "forget", "q1", "q2")
    listed = printed.partition("Only you can remove")[2].split()
    assert holders() == {"themes.csv", "corrections/week1.csv", "hits.xlsx"} <= set(listed)
    assert "is the new champion" in printed and "tools" in desk.run(
        "reprlab", "predict", "models:/themes@champion", "new.txt"
    )

    write_csv(desk.path / "themes.csv", [*themed_rows(241), *HERS])
    assert "tokenize@themes" in desk.repro() and len(holders()) == 3
    assert "q2" not in desk.run("reprlab", "search", "best", f"zebra bit {NAME}", "-n", "500")
