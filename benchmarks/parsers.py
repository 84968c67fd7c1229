"""A long, seeded fuzz run of our parsers, and how their time grows with their input."""

import itertools
import random
import time
import timeit

from benchmarks.common import finish, report
from tests.support.parsers import PARSERS

TEXTS = 20_000
USUAL = 500  # repeats of a piece
TOO_QUICK_TO_TELL = 0.005


def crashes_of(parser):
    chance = random.Random(1)
    for _ in range(TEXTS):
        text = "".join(chance.choices(parser.pieces, k=chance.randrange(12)))
        try:
            parser.survives(text)
        except Exception as error:
            yield f"{text!r}: {error!r}"


def seconds_for(parser, text):
    # Each ends differently, so that no cache answers.
    endings = itertools.count()
    timer = timeit.Timer(lambda: parser.survives(f"{text}{next(endings)}"), timer=time.process_time)
    return min(timer.repeat(number=1, repeat=3))


def growths_of(parser):
    """A run of one piece after another piece is what makes a pattern backtrack."""
    for start, piece in itertools.product(("", *parser.pieces), parser.pieces):
        if (large := seconds_for(parser, start + piece * USUAL * 10)) > TOO_QUICK_TO_TELL:
            yield large / seconds_for(parser, start + piece * USUAL), start, piece


def main():
    for name, parser in PARSERS.items():
        crashes = list(crashes_of(parser))
        report(
            f"{name}: crashes on {TEXTS:,} texts", [len(crashes), *crashes[:2]], "0", not crashes
        )
        growth, *case = max(growths_of(parser), default=(0,))
        figure = f"{growth:.0f} times as long, for {case}" if case else "all under 5 ms"
        # Twice the growth in size allows for noise. A quadratic parser takes a hundred times.
        report(f"{name}: at ten times the size", figure, "20", growth <= 20)
    finish()


if __name__ == "__main__":
    main()
