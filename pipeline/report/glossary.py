"""What the words in a leaderboard's Note column mean."""

from pipeline.report.entries import Entry

_LIKELIHOOD_PARTS = {
    "exact": "is computed exactly",
    "ais": "is estimated by annealed importance sampling",
    "bound": "is a lower bound",
    "ais_bound": "is a lower bound that is estimated by annealed importance sampling",
    "bag": "takes the words in a random order",
    "ordered": "takes the words in their own order",
    "presence": "is of which words are present",
    "raw": "counts every occurrence of a word",
    "log": "counts a repeated word by its logarithm",
    "sets": "counts each word once",
}


def glossary(entries: list[Entry]) -> dict[str, str]:
    """Return an explanation of each kind of note that these `entries` have."""
    notes = {}
    for entry in entries:
        if "failure" in entry:
            notes["FAILED"] = "It finds texts of the same kind hardly better than chance."
        if len(entry["seeds"]) > 1:
            notes[f"{len(entry['seeds'])} seeds"] = "It was trained that often, and its scores are the means."
        if entry.get("board", entry["corpus"]) != entry["corpus"]:
            notes[f"on {entry['corpus']}"] = (
                "It read the same rows, tokenised as that corpus of params.yaml says."
            )
        if kind := entry["likelihood_kind"]:
            parts = "; it ".join(_LIKELIHOOD_PARTS.get(part, f"is {part}") for part in kind.split("/"))
            notes[kind] = f"Its likelihood {parts}. Only likelihoods of one kind compare."
        if mixed := entry.get("likelihood_mixture"):
            notes[f"mixture of {mixed}"] = "Its likelihood is averaged over that many."
        if entry.get("chose_on_validation"):
            notes["weighed on validation"] = (
                "It, or a run that it builds on, chose the weights of its parts on validation. What that "
                "gains there is taken off before ranking."
            )
        if entry["uses_labels"]:
            notes["saw labels"] = (
                "It was trained on the labels, so it is ranked apart from the runs that were not."
            )
    return notes
