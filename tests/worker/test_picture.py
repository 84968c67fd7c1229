import io

import numpy as np
import pytest
from PIL import Image

from deskq_worker.desktop.seeing import picture as module
from deskq_worker.desktop.seeing.picture import picture

pytestmark = pytest.mark.quick


def decoded(screenshot):
    return np.asarray(Image.open(io.BytesIO(screenshot.data))).astype(int)


def test_a_png_holds_the_very_pixels_of_the_frame():
    frame = np.random.default_rng(1).integers(2**32, size=(37, 61), dtype=np.uint32)

    red_green_blue = frame.view(np.uint8).reshape(37, 61, 4)[:, :, 2::-1]
    assert (decoded(picture(frame, 1280, "png")) == red_green_blue).all()


@pytest.mark.parametrize("image_format", ["png", "jpeg", "webp"])
def test_scaling_gives_the_same_with_and_without_simd(monkeypatch, image_format):
    frame = np.repeat(np.arange(240, dtype=np.uint32) * 0x010001, 8)[None].repeat(1080, axis=0)
    with_simd = decoded(picture(frame, 1280, image_format))
    monkeypatch.setattr(module, "simd", None)

    without = decoded(picture(frame, 1280, image_format))

    assert with_simd.shape == without.shape == (720, 1280, 3)
    assert np.abs(with_simd - without).mean() < 1
