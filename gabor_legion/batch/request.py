"""What is asked of `segment`: as a value, as a part of the run record, and as a command line."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from gabor_legion.batch.inputs import Selection
from gabor_legion.batch.record import relocated
from gabor_legion.batch.search import absolute
from gabor_legion.config import Config
from gabor_legion.errors import UsageError

DEFAULT_OUTPUTS = ("labels", "classes", "overlays", "phases", "regions", "images", "report")
ALL_OUTPUTS = (*DEFAULT_OUTPUTS, "geojson", "snapshots", "animation")
_GROUPS = {"default": DEFAULT_OUTPUTS, "all": ALL_OUTPUTS, "tables": ("regions", "images")}


@dataclass(frozen=True)
class Request:
    """With none of `shared`, `model`, `examples` and `marks`, each image has its own classes."""

    selection: Selection
    config: Config = field(default_factory=Config)
    shared: bool = False
    model: Path | None = None
    examples: Path | None = None
    marks: Path | None = None
    """They correct the classes of `model` or `examples`, if one of those is given."""
    save: Sequence[str] = DEFAULT_OUTPUTS
    """Kinds of output, each as `--save` takes it."""
    label_format: str = "tif"
    config_file: Path | None = None
    """Where `config` came from, so that no output replaces it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "save", _kinds(self.save))
        if self.label_format not in ("tif", "png"):
            raise UsageError(f"the format is {self.label_format!r}. Choose tif or png.")
        if sum(map(bool, (self.shared, self.model, self.examples))) > 1:
            raise UsageError("choose one of --shared, --model and --examples.")
        if self.shared and self.marks:
            raise UsageError(
                "choose one of --shared and --marks: marks give all images one numbering too."
                " To correct shared classes, give their model.json as --model."
            )
        if self.has_model and self.config.links.method != "adaptive":
            raise UsageError(
                "--shared, --model, --examples and --marks need links.method adaptive, as in the"
                " default preset: the angle link has no texture models to share."
            )

    @property
    def has_model(self) -> bool:
        return bool(self.shared or self.model or self.examples or self.marks)

    def command(self, out: Path) -> list[str]:
        """The words of the command line that makes this request."""
        words = ["gabor-legion", "segment", *map(str, self.selection.paths), "-o", str(out)]
        words += ["--shared"] * self.shared
        for option in "model", "examples", "marks":
            if path := getattr(self, option):
                words += f"--{option}", str(path)
        words += self.selection.arguments()
        usual = msgspec.to_builtins(Config())
        for section, values in msgspec.to_builtins(self.config).items():
            for key, value in values.items():
                if value != usual[section][key]:
                    text = value if isinstance(value, str) else json.dumps(value)
                    words += "--set", f"{section}.{key}={text}"
        if self.save != DEFAULT_OUTPUTS:
            words += "--save", ",".join(self.save)
        return words + ["--format", self.label_format] * (self.label_format != "tif")

    def to_record(self, out: Path) -> dict[str, Any]:
        """As plain JSON values, but for the config, which the record holds anyway."""
        stored = msgspec.to_builtins(self, enc_hook=lambda path: str(absolute(path)))
        del stored["config"], stored["config_file"]
        return stored | {"out": str(absolute(out))}

    @classmethod
    def from_record(cls, stored: Mapping[str, Any], config: Config, out: Path) -> Self:
        """The paths follow a project that has been moved."""

        def follow(kind: type, path: str) -> Path:
            return Path(relocated(path, stored.get("out", ""), str(out)))

        return replace(msgspec.convert(stored, cls, dec_hook=follow), config=config)


def _kinds(lists: Sequence[str]) -> tuple[str, ...]:
    """The outputs in lists such as labels,classes or default,geojson."""
    text = lists if isinstance(lists, str) else ",".join(lists)
    names = [name.strip().lower() for name in text.split(",") if name.strip()] or [text]
    for name in names:
        if name not in ALL_OUTPUTS and name not in _GROUPS:
            raise UsageError(
                f"--save {name!r} is not one of {', '.join([*ALL_OUTPUTS, *_GROUPS])}."
            )
    chosen = {kind for name in names for kind in _GROUPS.get(name, [name])}
    return tuple(kind for kind in ALL_OUTPUTS if kind in chosen)
