"""The class maps of a run, as the area from which `check` draws its points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import numpy as np

from gabor_legion.arrays.sources import ArraySource
from gabor_legion.batch.digests import checksum, digest
from gabor_legion.batch.results import Result, Run
from gabor_legion.errors import InputError, UsageError
from gabor_legion.io.georeference import LONGITUDE_LATITUDE, Georeference
from gabor_legion.io.images import open_image
from gabor_legion.io.page import Page
from gabor_legion.measure.ground import PixelAreas
from gabor_legion.measure.measurements import Measurements
from gabor_legion.measure.sampling import MAX_CLASSES, ClassMap
from gabor_legion.outliers.images import blank_frames


@dataclass(frozen=True)
class MappedImage:
    """One image's map. Its sizes are taken from the measurements for as long as these hold."""

    result: Result
    measured: Measurements | None
    checksum: str
    weighted: bool = True
    """Whether areas count, rather than pixels."""

    @cached_property
    def calibration(self) -> tuple[str, float]:
        """The unit, and the area of a pixel."""
        if self.measured:
            return self.measured.unit, float(np.prod(self.measured.pixel_size))
        size = self._page().pixel_size
        return (size.unit, size.x * size.y) if size else ("px", 1.0)

    @cached_property
    def sizes(self) -> tuple[int, dict[int, float]]:
        """The number of labelled pixels, and the area of each class."""
        measured = self.measured
        if measured and self.weighted and self.checksum == self.result.checksums["classes"]:
            return measured.pixels, {k: part * measured.area for k, part in measured.shares.items()}
        class_map = self.open()
        pixels = class_map.sizes(weighted=False).sum(axis=0)
        if self._pixel_areas:
            areas = class_map.sizes().sum(axis=0)
        else:
            areas = pixels * (self.calibration[1] if self.weighted else 1)
        return int(pixels[1:].sum()), {k: float(area) for k, area in enumerate(areas) if k and area}

    def open(self) -> ClassMap:
        page = open_image(self.result.files["classes"], raw=True)[0]
        if self.measured and self.measured.shape != page.shape:
            raise InputError(f"{page.path} no longer has the size of its image.")
        if page.raster.chunk == page.raster.shape[:2]:
            # A file without tiles or strips would be decoded again for each window.
            return ClassMap(ArraySource(page.read()[0]), str(page.path), self._pixel_areas)
        return ClassMap(page, str(page.path), self._pixel_areas, strip=page.raster.chunk[1])

    def degrees_at(self, row: int, column: int) -> list[float] | None:
        """The longitude and latitude of a pixel's centre, if the image has a place on the Earth."""
        if not self._place:
            return None
        centre = np.array([[column + 0.5, row + 0.5]])
        return self._place.to_map(centre, LONGITUDE_LATITUDE)[0].tolist()

    @cached_property
    def _place(self) -> Georeference | None:
        place = open_image(self.result.files["classes"])[0].georeference
        return place if place and place.is_on_earth else None

    @cached_property
    def _pixel_areas(self) -> PixelAreas | None:
        if not self.weighted or self.calibration[0] != "m":
            return None
        page = self._page()
        return PixelAreas(page.ground, page.shape) if page.ground else None

    def _page(self) -> Page:
        """The source knows its scale best. Where it is gone, the map has kept what it can."""
        if self.result.source.exists():
            return self.result.page()
        return open_image(self.result.files["classes"])[0]


class Maps:
    """The images that count, and the area of each class in each. Blank frames do not count."""

    def __init__(self, run: Run) -> None:
        images = [_mapped(result) for result in run.results]
        if not run.class_names and len(images) > 1:
            raise UsageError(
                f"each image in {run.path} has classes of its own, so the folder has no shares to"
                " check. Run `segment` again with --shared and --overwrite, or paint marks in"
                " `gabor-legion view` and apply them."
            )
        summaries = [image.measured.summary for image in images if image.measured]
        blank = blank_frames(summaries) if len(summaries) == len(images) else set()
        self.blank = [images[place].result.name for place in sorted(blank)]
        images = [image for place, image in enumerate(images) if place not in blank]
        units = {image.calibration[0] for image in images}
        self.mixed_units = len(units) > 1
        self.unit = units.pop() if len(units) == 1 else "px"
        self.images = {
            image.result.name: replace(image, weighted=not self.mixed_units) for image in images
        }
        self.digest = digest({name: image.checksum for name, image in self.images.items()})

        sizes = [image.sizes[1] for image in self.images.values()]
        highest = max((k for each in sizes for k in each), default=0)
        if not highest:
            raise UsageError(f"{run.path} has no class map with anything on it to check.")
        if highest > MAX_CLASSES:
            raise UsageError(
                f"{run.path} has {highest} classes, and up to {MAX_CLASSES} can be checked."
            )
        self.names = run.class_names or [*(f"class {k + 1}" for k in range(highest)), "unknown"]
        if highest > len(self.names):
            raise InputError(f"a map in {run.path} has class {highest}, which the run has not.")
        numbers = range(len(self.names) + 1)
        self.areas = np.array([[each.get(k, 0.0) for k in numbers] for each in sizes])
        """Shaped (images, classes), with nothing in class 0."""

    def class_pixels(self) -> np.ndarray:
        """About how many pixels each class has."""
        pixels = np.array([image.sizes[0] for image in self.images.values()])
        areas = self.areas.sum(axis=1)
        return np.rint(pixels / np.where(areas > 0, areas, 1) @ self.areas).astype(int)

    def classes_at(self, places: Sequence[tuple[str, int, int]]) -> list[int]:
        """The class at each image, row and column."""
        found: dict[tuple[str, int, int], int] = {}
        for name, own in groupby(sorted(places), itemgetter(0)):
            class_map = self.images[name].open()
            found |= {place: class_map.at(*place[1:]) for place in own}
        return [found[place] for place in places]


def _mapped(result: Result) -> MappedImage:
    files = result.files
    if "classes" not in files:
        raise UsageError(
            f"{result.name} has no map in {result.run.path / 'classes'}."
            " Run `segment` again, with classes in --save."
        )
    measured = result.measurements(regions=False) if "measurements" in files else None
    return MappedImage(result, measured, checksum(files["classes"]))
