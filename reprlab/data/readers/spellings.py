"""Labels that are typed in several ways, such as `Billing` and `BILLING`, as one class."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from reprlab.data.words import normalise

# A spreadsheet or pandas turns 1 into 1.0 in one file and not in the next.
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")


@dataclass(frozen=True)
class Spellings:
    """What the labels of one column stand for."""

    # The class of each spelling, or None where `label_map` takes the label away.
    classes: dict[str, str | None]
    # The spellings that became one class, commonest first.
    merged: list[list[str]]
    # Codes such as `a` and `A`, whose case seems to be meant, and which stay apart.
    kept_apart: list[list[str]]

    @classmethod
    def of(cls, uses: Mapping[str, int], label_map: Mapping[str, str | None]) -> "Spellings":
        """Settle the labels that are typed with these numbers of `uses`.

        A name in `label_map` stands for all spellings of its class, except those that it lists too.
        """
        alike = defaultdict(list)
        for label in sorted(uses, key=lambda label: (-uses[label], label)):
            whole = _WHOLE_NUMBER.fullmatch(label)
            alike[whole[1] if whole and whole[1] in uses else normalise(label)].append(label)
        by_key = {normalise(label): name for label, name in label_map.items()}
        spellings = cls({}, [], [])
        for key, labels in alike.items():
            # One letter cannot be shouted or capitalised, so its case is taken to be part of a code.
            is_code = sum(letter.lower() != letter.upper() for letter in key) == 1 and len(key) <= 4
            usual = key if key in labels and key.lstrip("-").isdecimal() else labels[0]
            for label in labels:
                spellings.classes[label] = label_map.get(label, label if is_code else by_key.get(key, usual))
            if len(labels) > 1 and not label_map.keys() & set(labels):
                (spellings.kept_apart if is_code else spellings.merged).append(labels)
        return spellings
