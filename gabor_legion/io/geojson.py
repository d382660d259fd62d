"""Outlines as GeoJSON: in pixels for QuPath, or on the map for QGIS."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, TextIO

import msgspec
import numpy as np

from gabor_legion.io.georeference import LONGITUDE_LATITUDE, Georeference
from gabor_legion.measure.measurements import Measurements
from gabor_legion.measure.outlines import Outlines, Polygon

log = logging.getLogger(__name__)


def write_geojson(
    stream: TextIO,
    outlines: Outlines,
    measured: Measurements,
    *,
    colours: Callable[[int], np.ndarray],
    class_names: Sequence[str] | None = None,
    place: Georeference | None = None,
) -> None:
    """One feature per region and line. `colours(n)` gives the RGB of classes 0 to n."""
    stream.write('{"type":"FeatureCollection",')
    crs = None
    if place and place.authority:
        # RFC 7946 dropped this member, but it is how QGIS learns of a projected system.
        name = "urn:ogc:def:crs:{}::{}".format(*place.authority)
        stream.write(f'"crs":{{"type":"name","properties":{{"name":"{name}"}}}},')
    elif place and place.is_on_earth:
        crs = LONGITUDE_LATITUDE  # A system without a code cannot be named, so use GeoJSON's own.
    elif place:
        log.warning("%s: give the outlines the image's coordinate system in QGIS.", measured.name)
    stream.write('"features":[')
    palette = colours(max(measured.shares, default=0)).tolist()
    separator = "\n"
    shapes = outlines.polygons(lambda points: place.to_map(points, crs) if place else points)
    for polygons, values in zip(shapes, measured.records(), strict=True):
        texture = values["class"]
        name = class_names[texture - 1] if class_names else f"class {texture}"
        properties = {**values, "class_name": name, "unit": measured.unit}
        if place is None:
            properties |= _for_qupath(values, name, palette[texture])
        feature = {"type": "Feature", "geometry": _geometry(polygons), "properties": properties}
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


def _geometry(polygons: list[Polygon]) -> dict[str, Any]:
    if len(polygons) == 1:
        return {"type": "Polygon", "coordinates": polygons[0]}
    return {"type": "MultiPolygon", "coordinates": polygons}
