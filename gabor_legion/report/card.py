"""Only until the batch calls `thumbnails`."""

import io
from typing import Any

from PIL import Image

from gabor_legion.report.thumbnails import draw_thumbnails


def draw_card(*arguments: Any) -> Image.Image:
    return Image.open(io.BytesIO(draw_thumbnails(*arguments)))
