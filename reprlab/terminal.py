"""Users' text on a terminal."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return _CONTROLS.sub("\ufffd", text)
