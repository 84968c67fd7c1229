"""Tells what animates by itself (a video, a spinner, a clock) from what merely changed."""

import math
from collections import deque
from itertools import pairwise

from deskq_worker.desktop.seeing.changes import Box

_SUSTAINED_SECONDS = 0.8  # longer than a menu's fade or a smooth scroll
_SMALL_AREA = 160 * 160  # only something small can be a clock
_SLACK_AREA = 32 * 32
_SLOW_BEAT = 1.35
_FAST_BEAT = 0.3
_SPINNERS_BEAT = 0.15
_SPINNER_PIXELS = 96
_BAR_PIXELS = 24


class Motion:
    """A run of changes of about one size in about one place."""

    def __init__(self, box: Box, now: float) -> None:
        self.reach = self._last = box
        self.began = now
        self.is_animation = False
        self._largest = box.area
        self._times = deque([now], maxlen=5)
        self._unprompted_since = now
        self._unprompted = 1
        self._input_at, self._answers = -math.inf, 0
        """How many of its latest changes have each come straight after an input."""
        self._is_new = True
        """Whether it has started since the last input."""

    @property
    def is_small(self) -> bool:
        return self._largest <= _SMALL_AREA

    @property
    def beat(self) -> float:
        """The longest silence after which it may still go on."""
        slowest = _SLOW_BEAT if self.is_small else _FAST_BEAT
        if not self.is_animation:
            return slowest
        return min(slowest, max(_FAST_BEAT, 2 * max(self._gaps())))

    @property
    def is_new_spinner(self) -> bool:
        """Or a progress bar. A clock is slower, and a video is larger."""
        width, height = self._last.right - self._last.left, self._last.bottom - self._last.top
        is_small = max(width, height) <= _SPINNER_PIXELS or height <= _BAR_PIXELS
        return self._is_new and self.is_animation and is_small and self._gaps()[-1] < _FAST_BEAT

    @property
    def may_be_clock(self) -> bool:
        """It keeps a clock's beat, but so has the input. Only a beat without any can tell."""
        return not self.is_animation and self.is_small and self._keeps_time()

    def has_stopped(self, now: float) -> bool:
        return now - self._times[-1] > self.beat

    def continues_as(self, box: Box) -> bool:
        # A dialog that opens over a spinner is not more of the spinner.
        too_large = box.area > 4 * self._largest + _SLACK_AREA
        too_small = not self.is_animation and self.dwarfs(box)
        return box.overlaps(self.reach.padded(48)) and not too_large and not too_small

    def dwarfs(self, box: Box) -> bool:
        return self._largest > 16 * (box.area + _SLACK_AREA)

    def extend(self, box: Box, now: float) -> None:
        self.reach, self._last = self.reach | box, box
        self._largest = max(self._largest, box.area)
        if now == self._times[-1]:
            return
        self._times.append(now)
        self._answers = self._answers + 1 if now - self._input_at < _FAST_BEAT else 0
        if not self._unprompted:
            self._unprompted_since = now
        self._unprompted += 1
        sustained = self._unprompted >= 3 and now - self._unprompted_since >= _SUSTAINED_SECONDS
        self.is_animation = self.is_animation or sustained or self._ticks()

    def note_input(self, now: float) -> None:
        self._unprompted = 0  # a counter that goes up with every click is reacting, not animating
        self._input_at = now
        self._is_new = now - self._times[-1] > _SPINNERS_BEAT

    def _ticks(self) -> bool:
        """A clock keeps its beat whatever we do, so it can be known even between quick actions.
        But a model may act once a second too."""
        return self._answers < 2 and self._keeps_time()

    def _keeps_time(self) -> bool:
        gaps = self._gaps()[-2:]
        return len(gaps) == 2 and all(0.8 < gap < 1.2 for gap in gaps)

    def _gaps(self) -> list[float]:
        return [later - earlier for earlier, later in pairwise(self._times)]


class Motions:
    """Everything that is in motion on the screen."""

    def __init__(self) -> None:
        self.live: list[Motion] = []
        self.caret: Box | None = None
        self._last_blink: tuple[Box | None, float] = None, 0

    def observe(self, changes: list[Box], now: float) -> list[Box]:
        """Take in one frame's changes, and return those that are neither caret nor animation."""
        news = []
        if self._is_new_page(changes):  # or pages that come a second apart would seem to tick
            self.live = [each for each in self.live if each.is_animation or not each.is_small]
        for box in changes:
            if box.is_caret:
                self.caret, self._last_blink = box, (box, now)
                continue
            candidates = [motion for motion in self.live if motion.continues_as(box)]
            motion = max(candidates, key=lambda motion: motion.is_animation, default=None)
            if not motion:
                self.live.append(Motion(box, now))
            elif not motion.dwarfs(box):  # or typing would keep a slow page's loading alive
                motion.extend(box, now)
            if not (motion and motion.is_animation):
                news.append(box)
        self.live = [motion for motion in self.live if not motion.has_stopped(now)]
        return news

    def _is_new_page(self, changes: list[Box]) -> bool:
        animations = [motion.reach for motion in self.live if motion.is_animation]
        others = (box for box in changes if not any(map(box.overlaps, animations)))
        return sum(box.area for box in others) > 2 * _SMALL_AREA

    def note_input(self, now: float) -> None:
        for motion in self.live:
            motion.note_input(now)

    def spinners(self) -> list[Box]:
        """Those that the last input has set going."""
        return [motion.reach for motion in self.live if motion.is_new_spinner]

    def blinker_at(self, moment: float) -> Box | None:
        """The caret that was blinking then, whether or not it is known to have the focus."""
        box, blinked_at = self._last_blink
        return box if moment - blinked_at < _SLOW_BEAT else None

    def has_doubtful_clock(self) -> bool:
        return any(motion.may_be_clock for motion in self.live)

    def has_animation(self) -> bool:
        return any(motion.is_animation for motion in self.live)

    def under_way_at(self, moment: float) -> list[Motion]:
        """The motions that were already going at `moment`, though it took a beat to see them."""
        return [motion for motion in self.live if motion.began <= moment + motion.beat]

    def animations_at(self, moment: float) -> list[Box]:
        return [motion.reach for motion in self.under_way_at(moment) if motion.is_animation]
