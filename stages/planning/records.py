"""The JSON that stages hand to each other. docs/formats.md says where each record lies."""

from typing import Any, NotRequired, TypedDict


class Code(TypedDict):
    """The modules that a stage starts from, and the hash of all the code that they reach."""

    modules: list[str]
    code: str
    user_code: NotRequired[str]


class PlannedFile(TypedDict):
    """An input file. One that can change has the hash of its content."""

    source: dict[str, Any]
    content: NotRequired[str]
    # Of a public data set: the hash of its published copy.
    version: NotRequired[str]
    # Of a history of labels: the keys of its corpus.
    read_as: NotRequired[dict[str, Any]]


class TrainingPlan(Code):
    """All the settings of one training."""

    corpus: str
    model: str
    seed: int
    options: dict[str, Any]
    # The run behind each of `prior` and `init_from`.
    parents: dict[str, str]
    cooccurrence: bool
    files: dict[str, PlannedFile]
    # The commit of each encoder on the hub that it names, or that `auto` may choose.
    commits: NotRequired[dict[str, str]]
    # On a small corpus, if more than one.
    threads: NotRequired[int]


class Recipe(TypedDict):
    """How a packed corpus was made."""

    # The hash of its plan.
    plan: str
    options: dict[str, Any]
    # The hash of each input file.
    sources: dict[str, str]
    data_hash: str
    width: int
    # The hash of its rows and splits, whatever their tokenising.
    rows_hash: NotRequired[str]


class Lineage(TypedDict):
    """What a model was made from. Once it is trained, `model_hash` is the hash of its folder."""

    format_version: int
    fingerprint: str
    run: str
    plan: TrainingPlan
    data_hash: str
    parent_fingerprints: dict[str, str]
    model_hash: NotRequired[str]


class Topic(TypedDict):
    """A topic's top words and their coherence. Most models also give the rest."""

    words: list[str]
    npmi: float
    name: NotRequired[str]
    size: NotRequired[int]
    phrases: NotRequired[list[str]]
    # The numbers of its most typical rows in the training split.
    typical: NotRequired[list[int]]


class Summary(TypedDict, total=False):
    """The part of a result that is not a metric. Tasks may add keys of their own."""

    format_version: int
    model_fingerprint: str
    # The hash of the evaluation's plan.
    plan: str
    uses_labels: bool
    encodes_new_input: bool
    vector_width: int
    # Whether it gives labels by itself.
    predicts: bool
    # Why each task or split was left out.
    skipped: dict[str, str]
    retrieval_curve: list[dict[str, Any]]
    warnings: list[str]
    searches: bool
    # The metric on which the studies find its kind best.
    usually_wins: str
    # Each view's weight and gain, if its router joins several.
    views: list[dict[str, Any]]
    # Whether fine-tuning paid on its first fold, and the log loss there before and after.
    fine_tuning: dict[str, Any]
    # Whether its labels on validation are no better than shuffled ones.
    at_chance: bool
    # What the model chose on validation, and by how much that flatters each task there.
    selection: dict[str, Any]
    # The share answered and its precision, on test, as the confidence falls.
    coverage_curve: list[list[float]]
    # What users would call it, if it is one of the usual choices.
    baseline: str
    likelihood_kind: str
    # What the likelihood is a mixture of, such as "16 orders".
    likelihood_mixture: str
    # The values that training gave to options which were left open.
    chosen: dict[str, Any]
    # For some test queries, the places of their first hits among the texts that were searched.
    search_hits: list[list[int]]
    topics: list[Topic]
    pictured_split: str
    samples: list[str]
    # The id of a held-out document, and the words that the model rebuilds it as.
    reconstructions: list[list[str]]
