"""Read the run record of release 0.1.0, which did not say which model numbers each result."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from gabor_legion.batch.digests import origin
from gabor_legion.config import load_config
from gabor_legion.errors import ConfigError

_SECTIONS = "bank", "textons", "links", "legion"


def upgrade(document: dict[str, Any], model_file: Path) -> None:
    """Add to the record's JSON what later releases write. No result changes."""
    for key, settings in document["settings"].items():
        with suppress(ConfigError):  # A setting that no longer exists stays, as a difference.
            config = load_config({"version": 1} | {name: settings[name] for name in _SECTIONS})
            settings |= json.loads(msgspec.json.encode(config))
        document.setdefault("requests", {})[key] = _request(settings)

    latest = document["settings"].get(document["latest"], {})
    saved = document["summaries"].get(model_file.name)
    if latest.get("model") or saved:
        document["numbering"] = latest.get("model") or saved
        with suppress(OSError, ValueError, LookupError, TypeError):
            classes = json.loads(model_file.read_bytes())["classes"]
            document["classes"] = [each["name"] for each in classes]
    if latest.get("shared"):
        document["origin"] = origin(latest, document["basis"])

    for entry in document["inputs"].values():
        settings = document["settings"].get(entry["settings"], {})
        if settings.get("model"):
            entry["numbering"] = settings["model"]
        elif settings.get("shared") or settings.get("examples"):
            # With shared classes, `basis` was a digest of all the inputs.
            basis = entry.get("basis", "") if settings.get("shared") else ""
            is_current = (entry["settings"], basis) == (document["latest"], document["basis"])
            entry["numbering"] = saved if is_current and saved else "replaced"
        if settings.get("shared"):
            entry["basis"] = None if settings.get("mask") else ""


def _request(settings: dict[str, Any]) -> dict[str, Any]:
    """As much of the call as its settings tell. They name no paths."""
    size = settings.get("pixel_size")
    selection: dict[str, Any] = {
        "paths": [],
        "crop": settings.get("crop"),
        "pixel_size": size and dict(zip(("x", "y", "unit"), size, strict=True)),
    }
    return {
        "selection": selection,
        "shared": bool(settings.get("shared")),
        "label_format": settings.get("format", "tif"),
    }
