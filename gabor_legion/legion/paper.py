"""The model as Cesmeli published it: responses, textons, the angle link, LEGION."""

import numpy as np
from scipy.ndimage import gaussian_filter

from gabor_legion import legion
from gabor_legion.config import Config, TextonsConfig
from gabor_legion.gabor import GaborBank
from gabor_legion.gabor.strongest import keep_strongest
from gabor_legion.legion.angle import angle_links
from gabor_legion.result import Regions, TiledResult

FLAT = 1e-3
"""A texton shorter than this share of the longest has no direction, and stimulates nothing."""


def segment_by_angle(grey: np.ndarray, mask: np.ndarray | None, config: Config) -> TiledResult:
    """Segment one plane; `mask` is True where it has data. Each region is a class of its own."""
    bank = GaborBank.from_config(config.bank)
    responses = bank.apply(grey, mask=mask, workers=1)
    has_data = ~np.isnan(responses[0])
    responses[:, ~has_data] = 0

    cell = config.textons.cell
    links = angle_links(
        _textons(responses, has_data, config.textons)[:, ::cell, ::cell],
        [gabor.angle for gabor in bank.filters],
        threshold=config.links.threshold,
        neighbours=config.legion.neighbours,
    )
    firing = legion.run(links, config.legion)
    rows, columns = np.ogrid[: grey.shape[0], : grey.shape[1]]
    labels = firing.groups[rows // cell, columns // cell] * has_data
    return TiledResult(
        labels.shape, labels.__getitem__, _describe(labels, responses, bank), firing, cell
    )


def _textons(responses: np.ndarray, has_data: np.ndarray, config: TextonsConfig) -> np.ndarray:
    """Unit vectors: complex, or with `pooling` the local mean of their magnitudes."""
    textons = _unit(keep_strongest(responses, config.m))
    if not config.pooling:
        return textons
    # Pooling unit vectors keeps a texture of high contrast from spreading into a faint one.
    pooled = gaussian_filter(np.abs(textons), config.pooling, axes=(1, 2))
    return _unit(pooled.astype(float) * has_data)


def _unit(vectors: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(vectors, axis=0)
    return vectors / np.where(length > FLAT * length.max(), length, np.inf)


def _describe(labels: np.ndarray, responses: np.ndarray, bank: GaborBank) -> Regions:
    """Each region's orientation and wavelength are those of its strongest filter."""
    energy = [np.bincount(labels.ravel(), np.abs(plane).ravel()) for plane in responses]
    strongest = [bank.filters[index] for index in np.argmax(energy, axis=0)[1:]]
    return Regions(
        texture=np.arange(len(strongest) + 1, dtype=np.int32),
        confidence=np.array([0.0] + [np.nan] * len(strongest)),
        orientation=np.array([0.0] + [gabor.angle % 180 for gabor in strongest]),
        wavelength=np.array([0.0] + [gabor.wavelength for gabor in strongest]),
    )
