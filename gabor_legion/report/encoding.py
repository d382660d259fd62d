"""Pictures as the bytes of PNG and JPEG files."""

import struct
import zlib

import imagecodecs
import numpy as np
from PIL import Image

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_COLOUR_TYPES = {"L": 0, "RGB": 2, "P": 3}
_PNG_UP_FILTER = 2


def png(picture: Image.Image) -> bytes:
    """A grey, RGB or palette picture, with each row stored as its difference from the one above.

    libpng and Pillow use zlib, and take three times as long or more. Of the faster compressors,
    libdeflate is the better on photographs, and zlib-ng on the flat areas of a drawing.
    """
    rows = np.asarray(picture).reshape(picture.height, -1)
    data = bytearray(len(rows) + rows.size)
    filtered = np.frombuffer(data, np.uint8).reshape(len(rows), -1)
    filtered[:, 0], filtered[0, 1:] = _PNG_UP_FILTER, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    header = struct.pack(">IIBB3x", *picture.size, 8, _PNG_COLOUR_TYPES[picture.mode])
    chunks = _chunk(b"IHDR", header)
    if picture.palette:
        chunks += _chunk(b"PLTE", picture.palette.tobytes())
        chunks += _chunk(b"IDAT", imagecodecs.zlibng_encode(data, level=2))
    else:
        chunks += _chunk(b"IDAT", imagecodecs.deflate_encode(data, level=1))
    return b"".join([_PNG_SIGNATURE, *chunks, *_chunk(b"IEND", b"")])


def jpeg(picture: Image.Image, *, fine: bool = False) -> bytes:
    """A `fine` one keeps the colour of each single pixel, and bears being enlarged."""
    quality, subsampling = (95, "444") if fine else (85, "420")
    return bytes(imagecodecs.jpeg8_encode(np.asarray(picture), quality, subsampling=subsampling))


def _chunk(kind: bytes, content: bytes | bytearray) -> list[bytes | bytearray]:
    checksum = zlib.crc32(content, zlib.crc32(kind))
    return [struct.pack(">I", len(content)), kind, content, struct.pack(">I", checksum)]
