"""The command line."""

import typer

from pipeline.cli import catalogue, corpora, deciding, encoders, judging, models, running, search, topics

app = typer.Typer(
    help="Compare unsupervised representations of a corpus, reproducibly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (corpora, running, encoders, judging, catalogue, models, search, topics, deciding):
    app.add_typer(group.commands)
