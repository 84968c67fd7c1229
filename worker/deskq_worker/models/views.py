"""A computer tool wants each picture in the result of a call, not after the results."""

from deskq_schemas.actions import Zoom
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.model import Exchange, Image, Part
from deskq_worker.models.members import as_written


def split_screen(view: tuple[Part, ...]) -> tuple[Image | None, tuple[Part, ...]]:
    """The screen, which is None once it has left the history, and the rest of the view."""
    at = max((n for n, part in enumerate(view) if isinstance(part, Image)), default=None)
    screen = None if at is None else view[at]
    if at is None or not isinstance(screen, Image) or prompts.CLOSE_UP in view[at - 1 : at]:
        return None, view
    rest = (*view[:at], *view[at + 1 :])
    return screen, tuple(part for part in rest if part != prompts.SCREEN_NOW)


def share_out(turn: Exchange) -> tuple[list[list[Image]], tuple[Part, ...]]:
    """The pictures for each call's result, and what is left to follow the results.

    A close-up goes to the zoom that made it. The screen goes to the last call that was performed,
    unless that was the zoom, where it could be taken for the close-up.
    """
    shares: list[list[Image]] = [[] for _ in turn.results]
    done = [n for n, result in enumerate(turn.results) if result.succeeded]
    zooms = [n for n in done if as_written(turn.reply.calls[n])[0] == Zoom.tool]
    rest = turn.view
    if zooms and prompts.CLOSE_UP in rest:
        at = rest.index(prompts.CLOSE_UP)
        shares[zooms[-1]] = [part for part in rest[at + 1 : at + 2] if isinstance(part, Image)]
        rest = (*rest[:at], *rest[at + 2 :])
    screen, others = split_screen(rest)
    if screen and done and done[-1] not in zooms:
        shares[done[-1]], rest = [screen], others
    return shares, rest
