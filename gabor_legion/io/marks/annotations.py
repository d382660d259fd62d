"""Marks as GeoJSON: QuPath's annotations in pixels, or QGIS's features on the map."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gabor_legion.errors import InputError
from gabor_legion.io.georeference import LONGITUDE_LATITUDE
from gabor_legion.io.marks.legend import Colour
from gabor_legion.io.marks.shapes import Shape
from gabor_legion.io.page import Page

log = logging.getLogger(__name__)

SUFFIXES = frozenset({".geojson", ".json"})

_MAX_BYTES = 2**28
_CLASS_FIELDS = ("class_name", "classname", "class", "label", "name", "class_id", "classid")
_QUPATH_FIELDS = {"objecttype", "object_type", "classification"}


class Annotations:
    """The classified shapes of one file, in its own coordinates."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.planes: dict[int, list[Shape]] = defaultdict(list)
        """The shapes on each page of a stack, from 0."""
        self.colours: dict[str | int, Colour] = {}
        self.is_from_qupath = False
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path}: it is above the limit of {_MAX_BYTES >> 20} MB.")
        try:
            document = msgspec.json.decode(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
            self._crs = _crs(document)
            if (
                path.suffix.lower() == ".json"
                and isinstance(document, dict)
                and "type" not in document
            ):
                return  # Other JSON, such as a model, may lie beside the marks.
            classified = [self._add(feature) for feature in _features(document)]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}: it is not GeoJSON that can be read ({error}).") from error
        if classified and not any(classified):
            raise InputError(
                f"{path}: no shape has a class. Set one in QuPath, or add a field called class."
            )
        if not all(classified):
            log.warning(
                "%s: %d shapes have no class, and are left out.", path, classified.count(False)
            )

    def on(self, page: Page, plane: int = 0) -> list[Shape]:
        """The shapes that lie on a page, in its pixels, by the first reading that finds any."""
        readings: list[Callable[[np.ndarray], np.ndarray]] = []
        if not self._crs:
            # QGIS hangs an image that has no place on the map below the x axis.
            readings = [lambda points: points, lambda points: points * (1, -1)]
        if page.georeference and (self._crs or not self.is_from_qupath):
            if shapes := self.on_the_map(page, plane):
                return shapes
        elif self._crs:
            readings = [lambda points: points * (1, -1)]
        return self._placed(page, plane, readings)

    def on_the_map(self, page: Page, plane: int = 0) -> list[Shape]:
        """GeoJSON that names no system is in degrees by its standard, but often in the map's."""
        place = page.georeference
        if place is None:
            return []
        systems = [self._crs] if self._crs else [LONGITUDE_LATITUDE, None]
        try:
            return self._placed(page, plane, [partial(place.to_pixels, crs=crs) for crs in systems])
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error

    def _placed(
        self, page: Page, plane: int, readings: list[Callable[[np.ndarray], np.ndarray]]
    ) -> list[Shape]:
        shapes = self.planes.get(plane, [])
        paths = [path for shape in shapes for path in shape.paths]
        for to_pixels in readings if paths else ():
            ends = np.cumsum([len(path) for path in paths])
            moved = iter(np.split(to_pixels(np.concatenate(paths)), ends))
            placed = [replace(each, paths=[next(moved) for _ in each.paths]) for each in shapes]
            if seen := [shape for shape in placed if shape.touches(page.shape)]:
                return seen
        return []

    def _add(self, feature: dict[str, Any]) -> bool:
        """Whether the feature has a class."""
        fields = {key.lower(): value for key, value in (feature["properties"] or {}).items()}
        geometry = feature["geometry"] or {"type": "GeometryCollection", "geometries": []}
        is_from_qupath = bool(_QUPATH_FIELDS & set(fields))
        self.is_from_qupath |= is_from_qupath
        label = self._qupath_class(fields) if is_from_qupath else _field_class(fields)
        if label is None:
            return False
        depth, moment = (int(geometry.get("plane", {}).get(axis, 0)) for axis in "zt")
        if depth and moment:
            raise ValueError("shapes on a stack of both depths and times cannot be placed")
        self.planes[depth or moment].extend(_shapes(geometry, label))
        return True

    def _qupath_class(self, fields: dict[str, Any]) -> str | None:
        given = fields.get("classification") or {}
        if isinstance(given, str):
            return given
        name = given.get("name") or ": ".join(given.get("names", []))
        if "color" in given:
            red, green, blue = bytes(given["color"][:3])
            self.colours[name] = red, green, blue
        # QuPath's "Region*" outlines where to work, and says nothing of what is there.
        return None if name in ("", "Region*") else str(name)


def _features(document: Any) -> list[dict[str, Any]]:
    if isinstance(document, list):
        return document
    return [document] if document["type"] == "Feature" else document["features"]


def _crs(document: Any) -> str | None:
    """Only a code is taken, since PROJ would follow a definition to the files that it names."""
    if isinstance(document, list) or not document.get("crs"):
        return None
    name = document["crs"]["properties"]["name"]
    code = re.search(r"(EPSG|ESRI|OGC)[:/](?:[\d.]*[:/])?(\w+)$", name)
    if code is None:
        raise ValueError(f"its coordinate system {name!r} has no EPSG code")
    return f"{code[1]}:{code[2]}"


def _field_class(fields: dict[str, Any]) -> str | int | None:
    # A shape whose class is empty must not fall back on its own name.
    given = next((fields[field] for field in _CLASS_FIELDS if field in fields), None)
    text = "" if given is None else str(given).strip()
    number = re.fullmatch(r"(\d+)(?:\.0*)?", text)
    return int(number[1]) if number else text or None


def _shapes(geometry: dict[str, Any], label: str | int) -> Iterator[Shape]:
    if geometry["type"] == "GeometryCollection":
        for part in geometry["geometries"]:
            yield from _shapes(part, label)
        return
    kind = geometry["type"].removeprefix("Multi")
    for part in [geometry["coordinates"]] if kind == geometry["type"] else geometry["coordinates"]:
        paths = {"Point": [[part]], "LineString": [part], "Polygon": part}[kind]
        if part:
            vertices = [np.array(path, float)[:, [0, 1]] for path in paths]
            yield Shape(label, vertices, kind == "Polygon")
