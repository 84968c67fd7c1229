"""How long a page is given to become the one that is expected."""

import time

from deskq_worker.agent.checking.presses import PROGRESS
from deskq_worker.agent.replay.elements.views import Scene, View

_AFTER_CHANGE_SECONDS = 2
_SILENT_SECONDS = 10
_LONGEST_SECONDS = 30


class Patience:
    """It only decides when to stop waiting. A page that is as expected is never waited for."""

    def __init__(self, unanswered: View | None = None) -> None:
        """`unanswered` is the page as it was when it was last pressed on."""
        self._began = self._changed_at = time.monotonic()
        self._last = self._unanswered = unanswered

    def is_spent(self, now: Scene | None) -> bool:
        view = now.view if now else None
        if view != self._last:
            self._last, self._changed_at = view, time.monotonic()
        is_busy = not (now and view) or now.is_loading or any(map(PROGRESS.search, view.texts))
        is_silent = view and self._unanswered and view.texts == self._unanswered.texts
        quiet = _SILENT_SECONDS if is_busy or is_silent else _AFTER_CHANGE_SECONDS
        return time.monotonic() > min(self._changed_at + quiet, self._began + _LONGEST_SECONDS)
