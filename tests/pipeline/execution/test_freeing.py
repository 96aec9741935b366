"""On a full disk, `predict` answers and `gc` frees space. A limit on the size of files stands for that."""

# Python would leave its bytecode cut short, which breaks later tests.
FULL = 'trap "" XFSZ; ulimit -f 1; PYTHONDONTWRITEBYTECODE=1 exec reprlab "$@"'


def test_predict_and_gc_work_where_nothing_can_be_written(workspace):
    workspace.forks = False  # the limit must not reach the warm process
    cache = workspace.path / ".reprlab/computed"
    (workspace.path / "new.txt").write_text("apple pear plum")
    assert cache.is_dir()
    assert (
        "Freed" in workspace.run("sh", "-c", f"({FULL}) || true", "sh", "gc", "--yes") and not cache.exists()
    )
    assert "fruit" in workspace.run("sh", "-c", FULL, "sh", "predict", "best", "new.txt")
