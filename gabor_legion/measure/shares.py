"""Each class's share of a whole folder."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from gabor_legion.measure.measurements import Measurements


@dataclass(frozen=True)
class ClassShare:
    """Shares are fractions."""

    by_area: float
    """The class's area over the labelled area of all the images together."""
    area: float
    """In the square of the folder's unit."""
    mean: float
    """The mean of the images' own shares, in which a small image counts as much as a large one."""
    sd: float | None
    """The sample standard deviation of the images' shares; None for a single image."""
    images: int
    """How many images have the class."""


@dataclass(frozen=True)
class FolderShares:
    classes: dict[int, ClassShare]
    images: int
    """How many images were counted."""
    blank: list[str]
    """The names of the images that were left out."""
    unit: str
    mixed_units: bool
    """Whether pixels were counted, because the images' areas are not in one unit."""


def folder_shares(
    images: Sequence[Measurements], classes: int, blank: Collection[int] = ()
) -> FolderShares:
    """The shares of classes 1 to `classes`, without the images at the places `blank`."""
    counted = [image for place, image in enumerate(images) if image.pixels and place not in blank]
    left_out = [images[place].name for place in sorted(blank)]
    unit, areas = common_unit(counted)
    shares = {}
    for k in range(1, classes + 1):
        own = np.array([image.shares.get(k, 0.0) for image in counted])
        shares[k] = ClassShare(
            by_area=float(own @ areas / (areas.sum() or 1)),
            area=float(own @ areas),
            mean=float(own.sum() / max(len(own), 1)),
            sd=float(own.std(ddof=1)) if len(own) > 1 else None,
            images=int(np.count_nonzero(own)),
        )
    mixed = any(image.unit != unit for image in counted)
    return FolderShares(shares, len(counted), left_out, unit, mixed)


def common_unit(images: Sequence[Measurements]) -> tuple[str, np.ndarray]:
    """The images' unit and the labelled area of each; in pixels if their units differ."""
    if len({image.unit for image in images}) != 1:
        return "px", np.array([image.pixels for image in images], float)
    return images[0].unit, np.array([image.area for image in images])
