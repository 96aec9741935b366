"""Values as they are written into params.yaml."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap


def to_yaml(value: Any) -> str:
    """Return `value` as YAML, with no line wrapped and no alias."""
    writer, text = YAML(), io.StringIO()
    writer.width = 1000
    writer.representer.ignore_aliases = lambda data: True
    writer.dump(value, text)
    return text.getvalue()


def inline(values: dict[str, Any]) -> CommentedMap:
    """Return `values` as a mapping that is written on one line."""
    mapping = CommentedMap(values)
    mapping.fa.set_flow_style()
    return mapping
