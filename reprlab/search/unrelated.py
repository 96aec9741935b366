"""Texts about nothing in particular. A query's cosines with them show what an unrelated document gets."""

import numpy as np

_LINES = """
The soup needs a little more salt.
He missed the last train and walked home.
Rain is expected along the coast tonight.
She tuned the old piano before the concert.
Our team lost the match in the final minute.
The bridge was built of stone three centuries ago.
Please sign the form and return it by Friday.
Bees gather pollen from early spring.
I can't find my other shoe.
The judge adjourned the hearing until next week.
Do you know a good film for children?
Prices at the market rose again this month.
Restart the printer and try once more.
A fever that lasts three days calls for a doctor.
The comet will not return in our lifetime.
Thanks, see you soon!
They painted the kitchen yellow.
Every prime above two is odd.
Der Hund schläft im Garten.
Nous partons demain à la montagne.
Mi abuela cuenta historias muy largas.
今天的月亮又大又圆。
Мы купили свежий хлеб.
xkqv zzrt wplm
asdf jkl qwerty
blorf snizzle quabbit
ttttt
7Hq2 p0x9 Lm4k
???
"""
UNRELATED = _LINES.strip().split("\n")
# In deviations of those cosines, above their median.
MARGIN = 3.0


def least_related(cosines: np.ndarray) -> float:
    """Return the cosine that a document must pass, given a query's `cosines` with the unrelated texts.

    The spread is taken from the median, since a few of them may be about the query's subject after all.
    """
    middle = np.median(cosines)
    return float(max(middle + MARGIN * 1.4826 * np.median(np.abs(cosines - middle)), middle) + 1e-5)
