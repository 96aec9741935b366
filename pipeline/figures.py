"""The pictures that are logged to MLflow."""

from itertools import groupby
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator


def draw_retrieval(curve: list[dict[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(6, 4))
    axes = figure.subplots()
    for split, group in groupby(curve, lambda point: point["split"]):
        points = list(group)
        axes.plot([p["fraction"] for p in points], [p["precision"] for p in points], marker=".", label=split)
    axes.set(xscale="log", xlabel="fraction of the training set retrieved", ylabel="precision", ylim=(0, 1))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend()
    figure.savefig(path)


def draw_learning(history: list[dict[str, Any]], path: Path) -> None:
    phases = [(name, list(rows)) for name, rows in groupby(history, lambda row: row["phase"])]
    figure = Figure(figsize=(5 * len(phases) + 1, 4))
    for axes, (name, rows) in zip(figure.subplots(1, len(phases), squeeze=False)[0], phases, strict=True):
        for key in ("train_loss", "validation_loss"):
            if points := [(row["epoch"], row[key]) for row in rows if key in row]:
                axes.plot(*zip(*points, strict=True), marker=".", label=key.replace("_", " "))
        axes.set(title=name, xlabel="epoch")
        axes.legend()
    figure.savefig(path)
