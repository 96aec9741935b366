"""Files of numbers: IDX, npy, and text with a row per line."""

import math
import re
import struct
from array import array
from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from reprlab.data.cells import Wanted, is_blank
from reprlab.data.readers import delimited
from reprlab.data.readers.streams import Input
from reprlab.errors import InputError

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


def read_idx(file: Input) -> np.ndarray:
    """Return the array in an IDX file, as MNIST uses."""
    with file.path.open("rb") as stream:
        magic = stream.read(4)
        if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _IDX_TYPES or not 1 <= magic[3] <= 3:
            raise InputError(f"{file} is not an IDX file of up to three dimensions.")
        shape = struct.unpack(f">{magic[3]}I", stream.read(4 * magic[3]).ljust(4 * magic[3], b"\xff"))
        dtype, stored = np.dtype(_IDX_TYPES[magic[2]]), file.path.stat().st_size - stream.tell()
        if math.prod(shape) * dtype.itemsize != stored:
            raise InputError(f"{file} is cut short or damaged: its header gives the shape {shape}.")
        return np.fromfile(stream, dtype).reshape(shape)


def read_npy(file: Input) -> np.ndarray:
    """Return the array in an npy file. Pickled objects are refused."""
    try:
        return np.array(np.lib.format.open_memmap(file.path, mode="r"))
    except ValueError as error:
        raise InputError(f"{file} is not a plain npy array: {error}") from None


def read_text(file: Input, separator: str | None, wanted: Wanted) -> tuple[np.ndarray, dict[str, list[str]]]:
    """Return the numbers of a text file, and the wanted columns, which are no features.

    A first row of names is a header.
    """
    separator = separator or delimited.find_separator(file, "auto")
    cut = delimited.split_lines(file, separator) if separator else enumerate(map(str.split, file.lines()), 1)
    rows = ((number, cells) for number, cells in cut if not all(map(is_blank, cells)))
    first_row = list(islice(rows, 1))
    if not first_row:
        raise InputError(f"{file} is empty.")
    names = first_row[0][1]
    places = wanted.locate(names, f"{file}, row {first_row[0][0]}")
    # pandas numbers unnamed columns from 0, and writes its row numbers under a blank name.
    written = [name for name in names if not is_blank(name)]
    numbered = len(written) > 2 and written == list(map(str, range(len(written))))
    has_header = bool(places) or numbered or not any(map(_NUMBER.fullmatch, names))
    features = [
        p for p, name in enumerate(names) if p not in places.values() and not (has_header and is_blank(name))
    ]
    numbers = array("f")
    columns: dict[str, list[str]] = {name: [] for name in places}
    for number, cells in rows if has_header else chain(first_row, rows):
        if len(cells) != len(names):
            raise InputError(f"{file}, row {number} has {len(cells)} fields, but the first has {len(names)}.")
        numbers.extend(_numbers([cells[place] for place in features], f"{file}, row {number}"))
        for name, place in places.items():
            columns[name].append(cells[place])
    if not numbers:
        raise InputError(f"{file} holds no numbers.")
    return np.frombuffer(numbers, np.float32).reshape(-1, len(features)), columns


def _numbers(cells: Sequence[str], where: str) -> list[float]:
    try:
        return list(map(float, cells))
    except ValueError:
        wrong = next(cell for cell in cells if not _NUMBER.fullmatch(cell))
        raise InputError(
            f"{where}: {wrong!r:.40} is not a number. Write decimals with a point, fill every cell, "
            "and name any column of labels in `label`."
        ) from None
