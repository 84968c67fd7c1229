"""How much of a job's input a provider's prefix cache would hit, in a large window.

The cache is simulated at its strictest: a request hits only if it begins with the whole of the
one before. Otherwise it pays for everything again.
"""

from itertools import pairwise

from benchmarks.common import finish, report
from tests.support.fake_desk import FakeDesk
from tests.support.model.cache import pieces
from tests.support.model.providers import Provider
from tests.support.model.script import click, done
from tests.support.model.server import ModelServer

STEPS = 30
NOTE = "The amount is in. The date comes next, and then the customer."
LARGE = {"DESKQ_CONTEXT_WINDOW": 200_000, "DESKQ_MOST_IMAGES": 20}


def tokens(server, **settings):
    """All input tokens, and those that hit."""
    replies = [*[click(note=NOTE)] * STEPS, done()]
    run = FakeDesk(server, **LARGE, **settings).run(*replies, max_steps=STEPS + 1)
    assert run.ending == "completed", run.job.error
    hits = 0
    for earlier, later in pairwise(run.requests):
        known = pieces(earlier.body)
        hits += earlier.tokens * (pieces(later.body)[: len(known)] == known)
    return sum(request.tokens for request in run.requests), hits


def price(total, hits):
    """In fresh tokens, where a read costs a tenth and a write 1.25 times."""
    return hits * 0.1 + (total - hits) * 1.25


def main():
    server = ModelServer()
    server.provider = Provider()  # with a large window
    for dialect in ("chat", "responses", "messages"):
        total, hits = tokens(server, DESKQ_DIALECT=dialect)
        baseline, _ = tokens(server, DESKQ_DIALECT=dialect, DESKQ_SCREENSHOTS_KEPT=2)
        share = hits / total
        report(f"{dialect}: cache hits", f"{share:.1%} of {total:,} tokens", "80%", share >= 0.8)
        report("  price / two screenshots and no cache", f"{price(total, hits) / baseline:.2f}")
    server.stop()
    finish()


if __name__ == "__main__":
    main()
