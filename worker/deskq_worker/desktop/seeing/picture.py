"""From a raw frame to the image that the model is sent. Every step waits for this."""

import io
import struct
from typing import Any

import numpy as np
from isal import isal_zlib as zlib
from PIL import Image

from deskq_worker.desktop.protocol import ImageFormat, Screenshot
from deskq_worker.desktop.seeing.changes import Box, Frame

try:
    import cykooz_resizer as simd
except ImportError:  # it has no build for Linux on Arm
    simd = None

_LOSSY_OPTIONS: dict[ImageFormat, dict[str, Any]] = {
    "jpeg": {"quality": 90, "subsampling": "4:4:4"},  # halved colour smears small text
    "webp": {"quality": 90, "method": 0},
}
_MOST_ENLARGEMENT = 4


def picture(frame: Frame, most_width: int, image_format: ImageFormat) -> Screenshot:
    return _encoded(_scaled(frame, min(frame.shape[1], most_width)), image_format)


def close_up(frame: Frame, region: Box, most_width: int, image_format: ImageFormat) -> Screenshot:
    """Enlarged, as a model sees in patches of pixels, until it is as large as a screenshot."""
    part, shrinking = frame[region.slices], min(most_width / frame.shape[1], 1)
    room = min(whole / side for whole, side in zip(frame.shape, part.shape, strict=True))
    scale = min(max(room * shrinking, 1), _MOST_ENLARGEMENT)
    return _encoded(_scaled(part, min(round(part.shape[1] * scale), most_width)), image_format)


def _encoded(image: Image.Image, image_format: ImageFormat) -> Screenshot:
    if image_format == "png":
        data = _quick_png(image)
    else:
        image.save(encoded := io.BytesIO(), image_format, **_LOSSY_OPTIONS[image_format])
        data = encoded.getvalue()
    return Screenshot(data, f"image/{image_format}", *image.size)


def _scaled(frame: Frame, to_width: int) -> Image.Image:
    """By Lanczos, for small text's sake. Pillow's takes six times as long as the SIMD one."""
    (height, width), pixels = frame.shape, frame.tobytes()
    size, wanted = (width, height), (to_width, max(1, round(height * to_width / width)))
    if simd and wanted != size:
        source = simd.ImageData(*size, simd.PixelType.U8x4, pixels)
        scaled = simd.ImageData(*wanted, simd.PixelType.U8x4)
        simd.Resizer().resize(source, scaled, simd.ResizeOptions(use_alpha=False))
        size, pixels = wanted, scaled.get_buffer()
    image = Image.frombytes("RGB", size, pixels, "raw", "BGRX")
    return image if size == wanted else image.resize(wanted, Image.Resampling.LANCZOS)


def _quick_png(image: Image.Image) -> bytes:
    """Pillow always tries every row filter, which more than doubles the time, and makes a
    screenful of text larger. A zero before each row means no filter."""
    rows = np.pad(np.asarray(image).reshape(image.height, -1), ((0, 0), (1, 0)))
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", *image.size, 8, 2, 0, 0, 0),  # 8-bit RGB
        b"IDAT" + zlib.compress(rows.data, 1),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
