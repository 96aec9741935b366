"""Which labels a person gave because of what a model had said. Those are no fair sample of new text."""

from collections import Counter
from collections.abc import Mapping, Sequence

from reprlab.data.corpus import ADDED, PICKED, REFUSED
from reprlab.data.labels.history import PERSON, History, LabelEntry
from reprlab.data.labels.keys import text_key

# The share of a batch's refusals, or of its answers, that must be labelled for them to be a fair sample.
NEARLY_ALL = 0.95


def review_marks(history: History, places: Mapping[str, int], texts: Sequence[str]) -> dict[int, str]:
    """Return a mark for each row that a model routed before any person labelled it, and that one has since.

    Args:
        history: The corpus's history.
        places: The number of the row that each key stands for.
        texts: The text of each row.

    Returns:
        By row: PICKED for an answer of which people looked at only some; REFUSED for a refusal of which they
        labelled all, and ADDED if only some; and "" for an answer if they went through the whole batch.
    """
    given = [(place, entry) for place, entry in enumerate(history.entries) if entry.via == "predict"]
    if not given:
        return {}
    # A row is also known by its text, since `predict` may have been given no ids.
    keys = {text_key(texts[row]): key for key, row in places.items()} | {key: key for key in places}
    labelled_at: dict[str, int] = {}
    for place, entry in enumerate(history.entries):
        if entry.by == PERSON and entry.labels and entry.via in ("export", "correction"):
            for key in (entry.row, *entry.matches):
                labelled_at.setdefault(keys.get(key, key), place)
    routed: dict[str, LabelEntry] = {}
    for place, entry in given:
        key = next((name for name in entry.rows if name in places), None) or keys.get(entry.row, entry.row)
        if labelled_at.get(key, place) >= place:
            routed[key] = entry
    sizes = Counter((entry.batch, bool(entry.labels)) for entry in routed.values())
    done = Counter((entry.batch, bool(entry.labels)) for key, entry in routed.items() if key in labelled_at)

    def mark(entry: LabelEntry) -> str:
        refusals, answers = (
            done[entry.batch, side] >= NEARLY_ALL * sizes[entry.batch, side] for side in (False, True)
        )
        if not entry.labels:
            return REFUSED if refusals else ADDED
        return PICKED if not answers else "" if refusals else ADDED

    return {places[key]: mark(entry) for key, entry in routed.items() if key in labelled_at and key in places}
