"""The manual's console examples run, and print what the manual shows.

The rows here are made up and the runs have other names, so only the shape of the output is compared.
"""

import re
import shlex

import pytest

from docs.lists import PAGES
from tests.evaluation.test_contest import frame
from tests.pipeline.report.test_third_week import desk  # noqa: F401
from tests.pipeline.workspace import ROOT

EXAMPLE = re.compile(r"^\$ (.+)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
# The commands that make a workspace or change its settings are run by the tests of `init` and of experiments.
NOT_RUN = ("reprlab init", "cd ", "git ", "dvc exp", "reprlab compare HEAD")
EXAMPLES = {}
for page in PAGES:
    for command, shown in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if not command.startswith(NOT_RUN):
            EXAMPLES.setdefault(command, {})[str(page.relative_to(ROOT))] = shown


def shapes(output):
    """A table's row gives the kind of each cell. A sentence gives its first words, without numbers."""
    found = set()
    for paragraph in re.split(r"\n(?!  [^A-Zr]|[^A-Z\s.]\S* (?! ))", output):
        if len(cells := re.split(r" {2,}", paragraph.strip().partition("\n")[0])) > 2:
            found.add(tuple(bool(re.fullmatch(r"[\d.]+%?", cell)) for cell in cells))
            continue
        for sentence in re.split(r"(?<=[a-z)`]\.) (?=[A-Z\d.])", " ".join(paragraph.split())):
            words = [word for word in re.split(r"[ :]+", sentence) if not re.search(r"\d|^\.\.\.$", word)]
            found.add(" ".join(words[: 1 if sentence.startswith(("Next", "Wrote")) else 2]))
    return found - {""}


def test_another_sentence_or_column_is_another_shape():
    shown = shapes(
        "topic  name  size\n0  top up  223\nIt gets 89% right. On text like\n  yours, it holds.\n..."
    )
    assert shown == shapes("topic  name  size\n3  pear  7\nIt gets 5% right. On text like yours, it holds.")
    assert not shown <= shapes(
        "topic  name  size\n0  top up  223  11%\nIt gets 89% right. On text, it holds."
    )
    assert not shown <= shapes("topic  name  size\n0  top up  223\nIt gets 89% right.")


@pytest.mark.parametrize("command", EXAMPLES)
def test_an_example_prints_what_the_manual_shows(desk, tmp_path, command):  # noqa: F811
    if command == "reprlab repro":
        printed = (desk.path / "ending.txt").read_text()
    else:
        copy, rows = desk.copy(tmp_path / "desk"), frame(200, 9)
        rows[["text"]].to_csv(tmp_path / "new.csv", index=False)
        # The made-up rows have their own words, and promise less.
        own = command.replace("card was declined", rows["text"][0]).replace("0.95", "0.9")
        printed = copy.run(*shlex.split(own))
    for page, shown in EXAMPLES[command].items():
        assert shapes(shown) and not shapes(shown) - shapes(printed), (page, printed)
