"""The words by which a model's topics are scored. Every model's are picked in the same way."""

from reprlab.evaluation.assessment import Assessment
from reprlab.topics.readout import picked
from reprlab.topics.terms import Terms
from reprlab.topics.wording import CANDIDATES


def topic_words(assessment: Assessment) -> list[list[str]]:
    """Return each topic's top words. Where a model has only lists of words, they are picked from those."""
    model, count = assessment.model, assessment.protocol.top_words
    if model.readout:
        return model.topics(count)
    if "topic words" not in assessment.shared:
        candidates = model.topics(max(count, CANDIDATES))
        if max(map(len, candidates)) > count:
            candidates = picked(candidates, Terms.of(assessment.splits["train"], model.schema))
        elif model.schema.width > CANDIDATES:
            assessment.warn(
                f"Its topics have too few words to pick the most coherent {count} from, as is done for the "
                f"other runs. Give {CANDIDATES} for each topic."
            )
        assessment.shared["topic words"] = [words[:count] for words in candidates]
    return assessment.shared["topic words"]
