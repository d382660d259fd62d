"""YAML as people type it, read within limits.

Scalars stay text for the schema to convert: YAML's own rules read 045 as 37 and 1e-3 as a word.
"""

from collections.abc import Iterator
from typing import Any

import yaml

from gabor_legion.errors import ConfigError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 8
MAX_VALUES = 10_000


class Pairs(list[tuple[Any, Any]]):
    """A mapping as it was written, repeated keys and all."""


def parse(source: bytes | str) -> Any:
    """One YAML document as text, lists and `Pairs`; None if it is empty."""
    if len(source) > MAX_BYTES:
        raise ConfigError(f"it is larger than the limit of {MAX_BYTES // 1024} KB for a config.")
    try:
        _check_nesting(source)
        root = yaml.compose(source, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise ConfigError(
            f"line {line} is not valid YAML ({problem}). "
            "Write `key: value`, indent with spaces and close every bracket and quote."
        ) from None
    except yaml.YAMLError:
        raise ConfigError("it is not UTF-8 text. Save it as plain text in UTF-8.") from None
    return root and _expand(root, iter(range(MAX_VALUES)), depth=0)


def dump(settings: dict[str, Any]) -> str:
    return yaml.safe_dump(settings, sort_keys=False, default_flow_style=False)


def _check_nesting(source: bytes | str) -> None:
    """Stop at the first level too many, before the parser recurses into it."""
    depth = 0
    for event in yaml.parse(source, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        _check_depth(depth)


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ConfigError(
            f"it is nested deeper than the limit of {MAX_DEPTH} levels. "
            "A config has sections, keys and lists of numbers."
        )


def _expand(node: yaml.Node, budget: Iterator[int], depth: int) -> Any:
    """Follow the aliases, which can make a short file endless."""
    _check_depth(depth)
    if next(budget, None) is None:
        raise ConfigError(f"it holds more than the limit of {MAX_VALUES} values, aliases included.")

    def child(inner: yaml.Node) -> Any:
        return _expand(inner, budget, depth + 1)

    if isinstance(node, yaml.MappingNode):
        return Pairs((child(key), child(value)) for key, value in node.value)
    if isinstance(node, yaml.SequenceNode):
        return [child(item) for item in node.value]
    return node.value
