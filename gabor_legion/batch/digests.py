"""Short keys that change when a file or a value does."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def checksum(path: Path | str) -> str:
    """Size and CRC-32, which are quick to take and enough to notice a change."""
    crc = size = 0
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        while block := file.read(2**16):
            crc, size = zlib.crc32(block, crc), size + len(block)
    return f"{size}:{crc:08x}"


def checksum_of(data: bytes) -> str:
    """The checksum of a file that holds `data`."""
    return f"{len(data)}:{zlib.crc32(data):08x}"


def digest(value: Any) -> str:
    """A short key for plain JSON values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def origin(settings: Mapping[str, Any], inputs: str, marks: str = "") -> str:
    """A digest of all that a model is learnt from, but for a model that it builds on."""
    used = {key: value for key, value in settings.items() if value is not None and key != "model"}
    return digest([used, inputs, marks])
