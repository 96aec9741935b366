"""Rewrite the manual's tables from the code and the studies' results: `python -m docs.lists`."""

import inspect
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.studies.results import stored
from benchmarks.studies.tables import HEADLINES, TABLES
from pipeline.cli.catalogue import abilities, option_comments
from reprlab.data.corpus_options import CorpusOptions
from reprlab.evaluation.catalogue import TASKS
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.models import registry
from reprlab.options import Options

FOLDER = Path(__file__).parent
PAGES = sorted([*FOLDER.parent.glob("*.md"), *FOLDER.rglob("*.md")])
MARKED_TABLE = re.compile(r"(<!-- generated: (.+?) -->\n)(?:\|.*\n)*")


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(row)} |\n" for row in (heading, *rows))
    return first + "|---" * len(heading) + "|\n" + "".join(rest)


def models() -> str:
    rows = ((f"`{p.name}`", ", ".join(p.model.accepts), abilities(p)) for p in registry.presets())
    return table(("Model", "Takes", "Gives, besides document vectors"), rows)


def keys(options: type[Options]) -> str:
    comments, rows = option_comments(options), []
    for key, field in options.model_fields.items():
        default = field.get_default(call_default_factory=True)
        shown = "required" if field.is_required() else f"`{json.dumps(default).strip(chr(34))}`"
        rows.append((f"`{key}`", shown, comments[key]))
    return table(("Key", "Default", "Meaning"), rows)


def tasks() -> str:
    rows = (
        (
            f"`{name}`",
            inspect.getmodule(task.run).__doc__.splitlines()[0],
            ", ".join(f"`{m}`" for m in task.metrics),
        )
        for name, task in TASKS.items()
    )
    return table(("Task", "Measures", "Metrics that can rank"), rows)


def study_table(name: str) -> str:
    study, key = name.split()
    heading, *rows = TABLES[study][key](stored(study))
    return table(heading, rows)


def headlines() -> str:
    rows = (
        (f"[{study.capitalize()}](docs/studies/{study}.md)", measure, *contest.headline(stored(study)))
        for study, measure, contest in HEADLINES
    )
    return table(("Job", "Measure", "reprlab", "Best rival", "That rival", "By data set"), rows)


def rewritten(page: Path) -> str:
    lists = {
        "models": models,
        "tasks": tasks,
        "headlines": headlines,
        "corpus keys": lambda: keys(CorpusOptions),
        "evaluation keys": lambda: keys(EvaluationSettings),
    }
    return MARKED_TABLE.sub(
        lambda found: found[1] + (lists[found[2]]() if found[2] in lists else study_table(found[2])),
        page.read_text(encoding="utf-8"),
    )


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(rewritten(page), encoding="utf-8")
