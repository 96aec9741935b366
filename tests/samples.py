"""Made-up documents on three themes, which any working model can tell apart."""

import csv

import numpy as np

THEMES = {
    "fruit": ["apple", "mango", "pear", "plum", "cherry", "lemon", "grape", "melon"],
    "animals": ["zebra", "tiger", "otter", "camel", "horse", "mouse", "sheep", "whale"],
    "tools": ["hammer", "wrench", "chisel", "drill", "pliers", "spade", "ladder", "brush"],
}
SHARED = ["big", "small", "red", "green", "old", "cheap"]


def themed_rows(count=240, seed=0):
    """(id, text, label) rows."""
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        label = list(THEMES)[number % len(THEMES)]
        words = [*rng.choice(THEMES[label], rng.integers(3, 9)), *rng.choice(SHARED, rng.integers(0, 3))]
        rows.append((f"d{number}", " ".join(rng.permutation(words)), label))
    return rows


def write_csv(path, rows=None, header=("id", "text", "label")):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *(themed_rows() if rows is None else rows)])
    return path
