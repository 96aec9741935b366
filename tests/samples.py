"""Made-up documents on three themes, which any working model can tell apart."""

import csv
import zipfile

import numpy as np
import pandas as pd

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


def files_holding(folder, *texts):
    """The files below `folder` that hold any of `texts`. Parquet and workbooks are unpacked first."""

    def content(file):
        with file.open("rb") as stream:
            start = stream.read(4)
        if start == b"PAR1":
            return pd.read_parquet(file).to_json().encode().lower()
        if start == b"PK\x03\x04":
            with zipfile.ZipFile(file) as archive:
                return b"".join(map(archive.read, archive.namelist())).lower()
        return file.read_bytes().lower()

    files = (file for file in folder.rglob("*") if file.is_file())
    return [file for file in files if any(text.lower().encode() in content(file) for text in texts)]


def noisy_rows(count, seed):
    """(text, labels) rows of ten words out of 400, which tell a text's class only two times in three."""
    rng = np.random.default_rng(seed)
    rows = []
    for label in rng.integers(4, size=count):
        words = np.where(
            rng.random(10) < 0.35, 4 * rng.integers(100, size=10) + label, rng.integers(400, size=10)
        )
        rows.append((" ".join(f"w{word}" for word in words), [f"class {label}"]))
    return rows
