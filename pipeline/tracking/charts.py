"""The pictures that are logged to MLflow."""

import math
import warnings
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.ticker import NullLocator


def draw_retrieval(curve: list[dict[str, Any]], path: Path) -> None:
    """Draw each split's precision against the fraction of the training set that is retrieved."""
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
    """Draw the training and validation losses by epoch, with a panel for each phase."""
    phases = [(name, list(rows)) for name, rows in groupby(history, lambda row: row["phase"])]
    figure = Figure(figsize=(5.5 * len(phases) + 1, 4))
    figure.subplots_adjust(left=0.14 / len(phases), right=1 - 0.14 / len(phases), wspace=0.45)
    for left, (name, rows) in zip(figure.subplots(1, len(phases), squeeze=False)[0], phases, strict=True):
        left.set(title=f"Phase: {name}", xlabel="epoch")
        # The two losses are often different quantities, so each has its own axis.
        for key, label, colour in (
            ("train_loss", "training loss", "C0"),
            ("validation_loss", "validation loss", "C1"),
        ):
            if points := [(row["epoch"], row[key]) for row in rows if key in row]:
                axes = left if key == "train_loss" else left.twinx()
                axes.plot(*zip(*points, strict=True), marker=".", color=colour)
                axes.set_ylabel(label, color=colour)
    figure.savefig(path)


def draw_map(points: np.ndarray, labels: list[str], path: Path) -> None:
    """Draw documents as `points` in two dimensions, with a colour for each of the ten largest classes."""
    figure = Figure(figsize=(7, 5))
    axes = figure.add_axes(
        (0.02, 0.02, 0.96, 0.9), xticks=[], yticks=[], title="Codes: two principal components"
    )
    largest = [label for label, _ in Counter(filter(None, labels)).most_common(10)]
    rest = axes.plot(
        *points[[label not in largest for label in labels]].T, ".", markersize=4, color="lightgrey"
    )
    handles = [
        axes.plot(*points[[given == label for given in labels]].T, ".", markersize=4)[0] for label in largest
    ]
    others = len(set(filter(None, labels))) - len(largest)
    names = [label[:60] for label in largest]
    if others:
        handles, names = handles + rest, [*names, f"{others} more classes"]
    _save_with_legend(figure, handles, names, path)


def draw_trends(times: np.ndarray, trends: np.ndarray, names: list[str], path: Path) -> None:
    """Draw the strength over time of the eight topics that change most."""
    figure = Figure(figsize=(10, 5))
    axes = figure.add_axes((0.07, 0.1, 0.58, 0.82), title="The topics that change most", ylabel="strength")
    chosen = np.argsort(-np.ptp(trends, axis=1), kind="stable")[:8]
    handles = [axes.plot(times, trends[topic], marker=".")[0] for topic in chosen]
    _save_with_legend(figure, handles, [names[t][:45] if names else f"topic {t}" for t in chosen], path)


def _save_with_legend(figure: Figure, handles: list[Any], labels: list[str], path: Path) -> None:
    if labels:
        for text in figure.axes[0].legend(handles, labels, loc=(1.01, 0.3), frameon=False).get_texts():
            text.set_parse_math(False)  # users' text may hold dollar signs
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the default font lacks some scripts
        figure.savefig(path, bbox_inches="tight")  # which makes room for the legend


def draw_tiles(examples: np.ndarray, path: Path, columns: int | None = None) -> None:
    """Draw images in a grid, or flat examples as stripes. Each is scaled to its own range."""
    tiles = examples.astype(np.float32) if examples.ndim == 3 else examples[:, None].repeat(3, axis=1)
    columns = 1 if examples.ndim == 2 else columns or math.ceil(math.sqrt(len(tiles)))
    tiles = tiles - tiles.min(axis=(1, 2), keepdims=True)
    tiles = tiles / np.maximum(tiles.max(axis=(1, 2), keepdims=True), 1e-12)
    tiles = np.pad(tiles, ((0, -len(tiles) % columns), (1, 0), (1, 0)), constant_values=0.5)
    sheet = np.block([list(row) for row in tiles.reshape(-1, columns, *tiles.shape[1:])])
    zoom = max(1, 900 // max(sheet.shape))
    imsave(path, sheet.repeat(zoom, 0).repeat(zoom, 1), cmap="gray", vmin=0, vmax=1, format="png")
