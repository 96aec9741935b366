import sys

import pytest

import reprlab
from pipeline.main import main


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run the real entry point in an empty folder. Gives the output, or the message of an expected error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["reprlab", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == code, printed
        return printed.err if code else printed.out

    return run


@pytest.fixture(scope="session")
def saved(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "lsa"
    reprlab.fit("lsa", corpus, hidden=3).save(folder)
    return folder
