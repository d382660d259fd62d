"""One scene of three textures, and the forms in which people save such pictures."""

from functools import cache
from pathlib import Path

import imagecodecs
import mrcfile
import numpy as np
import tifffile
from PIL import Image

TEXTURES = Path(__file__).parents[1] / "sample_images" / "textures"
ROWS, COLS = np.mgrid[:192, :256]
TRUTH = np.where(COLS < 100, 1, np.where(ROWS < 96, 2, 3))
HOLE = np.hypot(ROWS - 100, COLS - 50) < 24

UTM_33_NORTH = [
    (33550, "d", 3, (10.0, 10.0, 0.0)),
    (33922, "d", 6, (0.0, 0.0, 0.0, 500_000.0, 4_650_000.0, 0.0)),
    (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633)),
]


@cache
def scene():
    """Grass on the left, and on the right two gratings, one above the other."""
    grass = np.asarray(Image.open(TEXTURES / "grass.png"))[:192, :256]
    noise = np.random.default_rng(0).normal(128, 10, TRUTH.shape)
    waves = noise + 60 * np.sin(np.where(TRUTH == 2, COLS, ROWS))
    return np.where(TRUTH == 1, grass, waves).clip(1, 254).astype(np.uint8)


def deep():
    return scene().astype(np.uint16) * 16 + 3


def colour(grey):
    return np.dstack([grey, grey // 2, grey // 3])


def _pillow(values, mode=None, **options):
    return lambda path: Image.fromarray(values).convert(mode).save(path, **options)


def _tiff(values, **options):
    return lambda path: tifffile.imwrite(path, values, **options)


def _bytes(encoded):
    return lambda path: path.write_bytes(encoded)


@cache
def exact_forms():
    """By file name: how to write the scene, and the values that the file then truly holds."""
    grey, rgb, rgb16 = scene(), colour(scene()), colour(deep())
    signed, real = deep().astype(np.int16) - 3000, (grey * 1e-6 - 5e-5).astype(np.float32)
    bands = np.dstack([deep() + band for band in range(7)])
    infrared = np.dstack([np.full_like(rgb, 90), grey])
    shuffled = np.random.default_rng(0).permutation(256).astype(np.uint8)
    colormap = np.tile(np.argsort(shuffled) * 257, (3, 1)).astype(np.uint16)
    planar = {"photometric": "rgb", "planarconfig": "separate"}
    return {
        "grey.png": (_pillow(grey), grey),
        "grey-alpha.png": (_pillow(grey, "LA"), grey),
        "grey-as-rgb.png": (_pillow(grey, "RGB"), np.dstack([grey] * 3)),
        "rgb16.png": (_bytes(imagecodecs.png_encode(rgb16)), rgb16),
        "png-by-content.jpg": (_pillow(grey, format="png"), grey),
        "grey.gif": (_pillow(grey), np.dstack([grey] * 3)),
        "deep.jp2": (_bytes(imagecodecs.jpeg2k_encode(deep(), reversible=True)), deep()),
        "bands.j2k": (_bytes(imagecodecs.jpeg2k_encode(bands, 0, codecformat="j2k")), bands),
        "signed.mrc": (lambda path: mrcfile.write(path, signed), signed),
        "rgb.bmp": (_pillow(rgb), rgb),
        "lossless.webp": (_pillow(rgb, lossless=True), rgb),
        "deep.ppm": (_bytes(b"P6\n# note\n256 192\n4095\n" + rgb16.astype(">u2").tobytes()), rgb16),
        "text.pgm": (_bytes(f"P2 256 192 255\n{' '.join(map(str, grey.flat))}".encode()), grey),
        "fortran.npy": (lambda path: np.save(path, np.asfortranarray(bands)), bands),
        "lzw 12 bit.v2.TIF": (_tiff(deep(), compression="lzw", predictor=True), deep()),
        "packed-12-bit.tif": (_tiff(deep(), bitspersample=12), deep()),
        "big-endian.tif": (_tiff(signed, byteorder=">", bigtiff=True), signed),
        "float.tif": (_tiff(real, compression="zstd", tile=(48, 80)), real),
        "white-is-zero.tif": (_tiff(~deep(), photometric="miniswhite"), deep()),
        "palette.tif": (_tiff(shuffled[grey], colormap=colormap), grey),
        "planar.tif": (_tiff(np.moveaxis(rgb16, 2, 0), **planar), rgb16),
        "planar-tiles.tif": (_tiff(np.moveaxis(rgb, 2, 0), tile=(32, 32), **planar), rgb),
        "opaque.tif": (_pillow(rgb, "RGBA", compression="packbits"), rgb),
        "infrared-tagged-as-alpha.tif": (_tiff(infrared), infrared),
        "rows-as-pages.tif": (_tiff(bands), bands),
        "channels.ome.tif": (_tiff(np.moveaxis(bands, 2, 0), metadata={"axes": "CYX"}), bands),
    }


def lossy_forms():
    exif = Image.Exif()
    exif[274] = 6
    return {
        "cmyk.jpg": _pillow(scene(), "CMYK", quality=95),
        "turned.jpg": _pillow(np.rot90(scene()), quality=95, exif=exif),
        "jpeg.tif": _tiff(np.dstack([scene()] * 3), compression="jpeg", tile=(64, 64)),
    }


def holed_forms():
    """The scene with no data in `HOLE`."""
    alpha = np.where(HOLE, 0, 255).astype(np.uint8)
    blanked = np.where(HOLE, 0, scene())
    tags = [*UTM_33_NORTH, (42113, "s", 0, "-9999")]
    return {
        "alpha.png": _pillow(np.dstack([blanked, alpha])),
        "alpha.tif": _tiff(np.dstack([colour(blanked), alpha])),
        "alpha.webp": _pillow(np.dstack([colour(blanked), alpha]), lossless=True),
        "palette.png": _pillow(blanked, "P", transparency=0),
        "transparent.gif": _pillow(blanked, "P", transparency=0),
        "nan.tif": _tiff(np.where(HOLE, np.nan, scene()).astype(np.float32)),
        "infinite.npy": lambda path: np.save(path, np.where(HOLE, -np.inf, scene())),
        "lowest.tif": _tiff(np.where(HOLE, np.finfo("f4").min, scene().astype(np.float32))),
        "lowest-tagged.tif": _tiff(
            np.where(HOLE, np.finfo("f8").min, scene()),
            extratags=[(42113, "s", 0, "-1.79769e+308")],
        ),
        "geotiff.tif": _tiff(np.where(HOLE, -9999, scene().astype(np.int16)), extratags=tags),
    }
