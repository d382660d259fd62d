"""Outlines as GeoJSON: in pixels for QuPath, or on the map for QGIS."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, TextIO

import msgspec
import numpy as np

from gabor_legion.measure.outlines import Outlines, Polygon
from gabor_legion.measure.regions import REGION_COLUMNS, Measurements

log = logging.getLogger(__name__)


def write_geojson(
    stream: TextIO,
    outlines: Outlines,
    measured: Measurements,
    *,
    colours: Callable[[int], np.ndarray],
    class_names: Sequence[str] | None = None,
    transform: Sequence[float] | None = None,
    epsg: int | None = None,
) -> None:
    """One feature per region and line.

    `transform` is (a, b, c, d, e, f), with x = a column + b row + c and y = d column + e row + f
    from the outer corner of the first pixel. `colours(n)` gives the RGB of classes 0 to n.
    """
    stream.write('{"type":"FeatureCollection",')
    if transform and epsg:
        # RFC 7946 dropped this member, but it is how QGIS learns of a projected system.
        stream.write(
            f'"crs":{{"type":"name","properties":{{"name":"urn:ogc:def:crs:EPSG::{epsg}"}}}},'
        )
    elif transform:
        log.warning(
            "%s: no EPSG code; give the outlines the image's system in QGIS.", measured.name
        )
    stream.write('"features":[')
    palette = colours(max(measured.shares, default=0)).tolist()
    separator = "\n"
    for (_, polygons), row in zip(outlines.polygons(), measured.rows(), strict=True):
        values = dict(zip(REGION_COLUMNS, row, strict=True))
        texture = values["class"]
        name = class_names[texture - 1] if class_names else f"class {texture}"
        properties = {**values, "class_name": name, "unit": measured.unit}
        if not transform:
            properties |= _for_qupath(values, name, palette[texture])
        geometry = _geometry(polygons, transform)
        feature = {"type": "Feature", "geometry": geometry, "properties": properties}
        stream.write(separator + msgspec.json.encode(feature).decode())
        separator = ",\n"
    stream.write("\n]}\n")


def _for_qupath(values: dict[str, Any], name: str, colour: list[int]) -> dict[str, Any]:
    return {
        "objectType": "annotation",
        "name": f"region {values['label']}",
        "classification": {"name": name, "color": colour},
        "measurements": {key: value for key, value in values.items() if value is not None},
    }


def _geometry(polygons: list[Polygon], transform: Sequence[float] | None) -> dict[str, Any]:
    matrix = np.reshape(transform or (1, 0, 0, 0, 1, 0), (2, 3))
    # Shells run anticlockwise, and a north-up map mirrors the image's rows.
    way = 1 if matrix[0, 0] * matrix[1, 1] > matrix[0, 1] * matrix[1, 0] else -1
    parts = [
        [(ring[::way] @ matrix[:, :2].T + matrix[:, 2]).tolist() for ring in polygon]
        for polygon in polygons
    ]
    if len(parts) == 1:
        return {"type": "Polygon", "coordinates": parts[0]}
    return {"type": "MultiPolygon", "coordinates": parts}
