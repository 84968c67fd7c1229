"""From a raw frame to the image that the model is sent."""

import io
from typing import Any

import numpy as np
from PIL import Image

from deskq_worker.desktop.changes import Frame
from deskq_worker.desktop.protocol import ImageFormat, Screenshot

_ENCODER_OPTIONS: dict[ImageFormat, dict[str, Any]] = {
    "png": {"compress_level": 1},
    "jpeg": {"quality": 90, "subsampling": "4:4:4"},  # halved colour smears small text
    "webp": {"quality": 90, "method": 0},
}


def picture(frame: Frame, most_width: int, image_format: ImageFormat) -> Screenshot:
    height, width = frame.shape
    image = Image.frombytes("RGB", (width, height), np.ascontiguousarray(frame).data, "raw", "BGRX")
    if width > most_width:
        size = most_width, max(1, round(height * most_width / width))
        image = image.resize(size, Image.Resampling.HAMMING)
    encoded = io.BytesIO()
    image.save(encoded, image_format, **_ENCODER_OPTIONS[image_format])
    return Screenshot(encoded.getvalue(), f"image/{image_format}", *image.size)
