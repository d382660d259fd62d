"""What the rows of `benchmarks.speed` share: their inputs, and the verdict against a peer."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.figures import write_samples
from benchmarks.mosaics import Mosaic
from gabor_legion import read_image

SIDE = 512
HEADER = "work", "time", "peer", "its time", "ratio", "target"

Row = tuple[str, str, str, str, str, str]


@dataclass
class Setting:
    folder: Path
    """For generated files."""
    data: Path | None
    real: Path | None
    images: int
    shrink: int
    """Every large size and count is divided by this."""
    rounds: int

    @cached_property
    def counts(self) -> dict[Path, int]:
        """Each image's number of regions, which k-means is told."""
        data = self.data or self._generate()
        truth = {path.stem: path for path in (data / "truth").iterdir()}
        paths = sorted((data / "images").iterdir())[: self.images]
        return {path: np.unique(read_image(truth[path.stem])).size for path in paths}

    def _generate(self) -> Path:
        """Colour mosaics of 3 to 12 regions."""
        for seed in range(self.images):
            mosaic = Mosaic(SIDE, 3 + seed % 10, seed=seed)
            tints = np.random.default_rng(seed).uniform(0.7, 1, (mosaic.classes.max() + 1, 3))
            image = mosaic.image[..., None] * tints[mosaic.classes]
            write_samples(self.folder, [(f"mosaic-{seed:02}", image, mosaic.labels)])
        return self.folder


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"


def faster(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Row:
    judged = verdict(f"{target} times faster", theirs / ours >= target) if target else ""
    return work, f"{ours:.3g} s", peer, f"{theirs:.3g} s", f"{theirs / ours:.2f} x faster", judged


def within(work: str, ours: float, peer: str, theirs: float, most: float | None = None) -> Row:
    judged = verdict(f"at most {most}", ours / theirs <= most) if most else ""
    return work, f"{ours:.3g} s", peer, f"{theirs:.3g} s", f"{ours / theirs:.2f} of it", judged


def alone(work: str, figure: str, judged: str = "") -> Row:
    return work, figure, "", "", "", judged
