"""From a preset, a file, a mapping and `key=value` overrides to one checked `Config`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from gabor_legion.config import text
from gabor_legion.config.conflicts import conflicts, lookup
from gabor_legion.config.schema import Config
from gabor_legion.config.values import SECTIONS, convert, show
from gabor_legion.errors import ConfigError

VERSION = 1
"""The version of the file format. A file that does not state one is read as the first."""

Settings = Config | Mapping[str, Any] | str | Path | None


def presets() -> dict[str, Path]:
    """The preset files by name. A wheel holds them in the package, a checkout beside it."""
    package = Path(__file__).parents[1]
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return dict(sorted((path.stem, path) for path in folder.glob("*.yaml")))


def load_config(source: Settings = None, overrides: Sequence[str] = ()) -> Config:
    """The defaults, changed by `source` and then by each `key=value` of `overrides`.

    `source` is a preset's name, a YAML file, a mapping shaped like that file, or a `Config`.
    Raises `ConfigError` with the file, the key, its value and the fix.
    """
    origin = str(source) if isinstance(source, str | Path) else "config"
    with _blame(origin):
        values = _settings(_document(source))
    origins = dict.fromkeys(values, origin)
    for override in overrides:
        with _blame("command line"):
            changed = _settings(_override(override))
        values |= changed
        origins |= dict.fromkeys(changed, "command line")

    sections: dict[str, dict[str, Any]] = {name: {} for name in SECTIONS}
    for key, value in values.items():
        section, name = key.split(".")
        sections[section][name] = value
    config = Config(**{name: SECTIONS[name](**keys) for name, keys in sections.items()})

    for keys, problem in conflicts(config):
        key = next((key for key in keys if lookup(config, key) != lookup(Config(), key)), keys[0])
        raise ConfigError(
            f"{origins.get(key, origin)}: {key} is {show(lookup(config, key))}, but {problem}."
        )
    return config


def dump_config(config: Config) -> str:
    """YAML that `load_config` reads back as `config`, whatever later defaults may be."""
    return text.dump({"version": VERSION, **msgspec.to_builtins(config)})


@contextmanager
def _blame(origin: str) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{origin}: {error}") from None


def _document(source: Settings) -> Any:
    if isinstance(source, Config):
        return {name: msgspec.structs.asdict(getattr(source, name)) for name in SECTIONS}
    if not isinstance(source, str | Path):
        return source
    try:
        with presets().get(str(source), Path(source)).open("rb") as file:
            return text.parse(file.read(text.MAX_BYTES + 1))
    except OSError as error:
        raise ConfigError(
            f"{error.strerror}. Give a YAML file or one of the presets: {', '.join(presets())}."
        ) from None


def _override(override: str) -> dict[str, Any]:
    key, equals, value = override.partition("=")
    if not equals:
        raise ConfigError(f"{show(override)} has no value. Write key=value, as in textons.m=6.")
    with _blame(show(override)):
        return {key.strip(): text.parse(value)}


def _settings(document: Any) -> dict[str, Any]:
    """A document's converted values by dotted key."""
    written: dict[str, Any] = {}
    for key, value in _entries(document):
        if key in written:
            raise ConfigError(
                f"{key} is given twice, as {show(written[key])} and {show(value)}. Keep one."
            )
        written[key] = value
    version = written.pop("version", VERSION)
    if str(version) != str(VERSION):
        raise ConfigError(
            f"version is {show(version)}, but this release reads {VERSION}. Upgrade gabor-legion."
        )
    return {key: convert(key, value) for key, value in written.items()}


def _entries(document: Any) -> Iterator[tuple[str, Any]]:
    for key, value in _pairs(document, "the config"):
        if str(key) in SECTIONS:
            yield from ((f"{key}.{name}", inner) for name, inner in _pairs(value, key))
        elif isinstance(value, text.Pairs | Mapping):
            raise ConfigError(f"{key} is not a section. Write one of: {', '.join(SECTIONS)}.")
        else:
            yield str(key), value


def _pairs(value: Any, name: str) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, text.Pairs):
        return value
    if value in (None, "", "null", "~"):
        return ()
    raise ConfigError(
        f"{name} is {show(value)}. Write `key: value` lines, with a space after the colon, "
        f"indented under one of: {', '.join(SECTIONS)}."
    )
