"""Each image's measurements in a file, from which the tables and the report are made again."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gabor_legion.errors import InputError
from gabor_legion.measure.measurements import Measurements, equivalent_diameter, region_headings

VERSION = 2
"""Version 1 has no number, and holds each column as a list."""
_WHOLE_NUMBERS = {"label", "class", "pixels", "touches_edge"}
_TEXTS = {"image", "class_name", "unit"}


def save_measurements(path: Path, measured: Measurements) -> None:
    """As MessagePack, with each column as the bytes of its array."""
    columns = {
        key: np.ascontiguousarray(values, _type(key)).data
        for key, values in measured.regions.items()
    }
    document = msgspec.structs.asdict(measured) | {"regions": columns, "version": VERSION}
    path.write_bytes(msgspec.msgpack.encode(document))


def load_measurements(path: Path, *, regions: bool = True) -> Measurements:
    """Raises InputError if the file is damaged. Without `regions` the result takes no room."""
    try:
        document = msgspec.msgpack.decode(path.read_bytes(), type=dict[str, Any])
        if "version" not in document:
            document = _from_version_1(document)
        if document["version"] > VERSION:
            raise InputError(f"{path} is from a newer gabor-legion. Upgrade to read it.")
        stored = document.pop("regions")
        measured = msgspec.convert(document, Measurements)
        if not regions:
            return measured
        keys = [key for key in region_headings(measured.bands) if key not in _TEXTS]
        count = measured.region_count
        columns = {key: np.frombuffer(stored[key], _type(key), count) for key in keys}
    except InputError:
        raise
    except (msgspec.DecodeError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: damaged or cut short ({error}).") from error
    return msgspec.structs.replace(measured, regions=columns)


def _type(column: str) -> str:
    return "<i8" if column in _WHOLE_NUMBERS else "<f8"


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """The diameter and the edge follow from the area and the box. The band means are not known."""
    columns = {key: np.array(cells, _type(key)) for key, cells in document["regions"].items()}
    columns["equivalent_diameter"] = equivalent_diameter(columns["area"])
    touches = np.zeros(len(columns["label"]), bool)
    axes = ("box_x", "box_width"), ("box_y", "box_height")
    sides = zip(axes, document["pixel_size"], document["shape"][::-1], strict=True)
    for (start, extent), size, length in sides:
        end = np.rint((columns[start] + columns[extent]) / size)
        touches |= (columns[start] == 0) | (end == length)
    columns["touches_edge"] = touches.astype(_type("touches_edge"))
    totals = {key: columns[key].sum().item() for key in ("pixels", "area")}
    return document | totals | {"region_count": len(touches), "regions": columns, "version": 1}
