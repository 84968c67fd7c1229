"""A scripted model for the doctor's trial. It knows only the picture that it was sent."""

import numpy as np

from tests.support.model.script import click


def find_mark(request):
    """As fractions of the picture."""
    pixels = np.asarray(request.screen)
    rows, columns = np.nonzero((pixels[..., 0] > 200) & (pixels[..., 1] < 100))
    return columns.mean() / pixels.shape[1], rows.mean() / pixels.shape[0]


def click_in(request, width, height):
    x, y = find_mark(request)
    return click(round(x * width), round(y * height))


def click_the_mark(request):
    return click_in(request, 1000, 1000)


def click_in_pixels(request):
    return click_in(request, *request.screen.size)
