"""Which encoders on the hub a run's options stand for."""

from collections.abc import Sequence
from typing import Any

from reprlab.models.baselines.sentence_encoder import SentenceOptions
from reprlab.nn import hub
from reprlab.nn.pinning import address_of
from reprlab.options import Options


def hub_addresses(trained: Sequence[Options]) -> tuple[set[str], set[str]]:
    """Return the addresses that a run needs, and those that `auto` chooses among once it sees the corpus.

    Args:
        trained: The options of the run's model, and then those of each model inside it.
    """
    needed, possible = set(), set()
    # Inner options that were given nothing only stand for a model's code.
    for options in (trained[0], *(inner for inner in trained[1:] if inner.model_fields_set)):
        name, revision = _encoder_of(options)
        if name == "auto":
            english = hub.DEFAULT_ENCODER if isinstance(options, SentenceOptions) else hub.SEARCH_ENCODER
            needed.add(address_of(hub.DEFAULT_ENCODER, None))  # its vocabulary tells the language
            if not hub.is_commit(revision):
                possible |= {address_of(choice, revision) for choice in (english, hub.MULTILINGUAL_ENCODER)}
        elif isinstance(name, str) and name != "none" and not hub.is_commit(revision):
            needed.add(address_of(name, revision))
    return needed, possible


def _encoder_of(options: Options) -> tuple[Any, str | None]:
    """Return the `encoder` and `revision` of `options`. One that a user's class adds is no hub name."""
    ours = (base for base in type(options).__mro__ if base.__module__.startswith("reprlab."))
    if not any("encoder" in getattr(base, "model_fields", ()) for base in ours):
        return None, None
    values = options.model_dump(mode="json", include={"encoder", "revision"})
    entry = values["encoder"]
    if isinstance(entry, dict) and not {"path", "url"} & set(entry):  # a sentence encoder's options
        values = {"encoder": "auto"} | entry
    return values["encoder"], values.get("revision")
