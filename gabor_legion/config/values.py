"""One key and its value: convert it by the schema, or say what is wrong and how to mend it."""

import difflib
import re
import reprlib
from contextlib import suppress
from functools import cache
from typing import Any, get_type_hints

import msgspec
from msgspec import inspect

from gabor_legion.config.schema import LOWEST_FREQUENCY, NYQUIST, Config
from gabor_legion.errors import ConfigError

SECTIONS = get_type_hints(Config)
_NULLS = {"", "~", "null", "none", "auto"}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


@cache
def key_types() -> dict[str, Any]:
    """The type of every key, by its dotted name."""
    return {
        f"{name}.{field.name}": field.type
        for name, section in SECTIONS.items()
        for field in msgspec.structs.fields(section)
    }


def convert(key: str, written: Any) -> Any:
    """The value of `key`, from text or from a Python value."""
    if key not in key_types():
        raise ConfigError(f"{key} (set to {show(written)}) is not a setting. {_suggest_key(key)}")
    value = written.tolist() if hasattr(written, "tolist") else written
    if isinstance(value, list | tuple | range):
        value = [_scalar(item) for item in value]
    else:
        value = [_scalar(value)] if key == "bank.frequencies" else _scalar(value)
    try:
        return msgspec.convert(value, key_types()[key])
    except msgspec.ValidationError:
        raise ConfigError(_complain(key, value, written)) from None


def show(value: Any) -> str:
    """A value as a message quotes it: short, and without Python's punctuation."""
    value = list(value) if isinstance(value, tuple) else value
    return "empty" if value in ("", None) else reprlib.repr(value).replace("'", "")


def _scalar(value: Any) -> Any:
    """Text as the number, fraction, word or null that it spells."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str):
        value = value.strip().lower()
        if value in _NULLS:
            return None
        with suppress(ValueError):
            return int(value)
        with suppress(ValueError, ZeroDivisionError):
            numerator, slash, denominator = value.partition("/")
            value = float(numerator) / float(denominator if slash else 1)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _suggest_key(key: str) -> str:
    section, _, name = key.rpartition(".")
    misplaced = [known for known in key_types() if known.endswith(f".{name}")]
    close = difflib.get_close_matches(key.lower(), [*key_types(), *SECTIONS], n=1, cutoff=0.8)
    if misplaced or close:
        return f"Did you mean {(misplaced or close)[0]}?"
    if section in SECTIONS:
        return f"Under {section} write one of: {', '.join(SECTIONS[section].__struct_fields__)}."
    return f"Settings go under one of: {', '.join(SECTIONS)}."


def _complain(key: str, value: Any, written: Any) -> str:
    if key == "bank.frequencies":
        for index, item in enumerate(value):
            if isinstance(item, int | float) and 1 / NYQUIST <= item <= 1 / LOWEST_FREQUENCY:
                return (
                    f"{key}[{index}] is {show(item)}, above the limit of {NYQUIST} cycles per "
                    f"pixel. For a wavelength of {show(item)} pixels write 1/{show(item)}."
                )
    fix = f"Write {_describe(inspect.type_info(key_types()[key]))}."
    if isinstance(written, str) and re.search(r"\d, *\d", written):
        fix += " Decimals take a point, as in 0.5, and lists take brackets, as in [1, 2]."
    return f"{key} is {show(written)}. {fix}"


def _describe(kind: inspect.Type) -> str:
    """What a type accepts, in words."""
    match kind:
        case inspect.UnionType():
            return ", or ".join(map(_describe, kind.types))
        case inspect.LiteralType():
            return " or ".join(map(str, kind.values))
        case inspect.VarTupleType():
            return f"a [list] of 1 to {kind.max_length} values, each {_describe(kind.item_type)}"
        case inspect.IntType() | inspect.FloatType():
            noun = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            limits = ((words, getattr(kind, bound)) for bound, words in _BOUNDS.items())
            bounds = " and ".join(f"{words} {at}" for words, at in limits if at is not None)
            return f"{noun} that is {bounds}"
    return "null"
