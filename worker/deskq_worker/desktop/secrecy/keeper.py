"""What the desktop process does for a job that has secrets, in one place."""

from collections.abc import Callable, Iterable

from deskq_worker.desktop.protocol import Confidences, Gesture, Typing
from deskq_worker.desktop.secrecy.copies import Copies
from deskq_worker.desktop.secrecy.escort import Escort
from deskq_worker.desktop.secrecy.trust import Trust
from deskq_worker.desktop.secrecy.veil import Read, Veil
from deskq_worker.desktop.seeing.changes import Box, Frame
from deskq_worker.desktop.seeing.eyes import Eyes
from deskq_worker.desktop.seeing.screen import locate
from deskq_worker.desktop.systems.portable import System


class Keeper:
    def __init__(self, system: System, read: Read, grab: Callable[[], Frame]) -> None:
        self._system = system
        self.veil = Veil(read, grab)
        self.trust = Trust(Confidences())

    def begin(self, confidences: Confidences) -> None:
        """The last job's secrets are kept too for as long as they are on the screen."""
        if not self.veil.boxes:
            self.veil = Veil(self.veil.read, self.veil.grab)
        self.veil.add(confidences.spellings)
        self.trust = Trust(confidences)

    @property
    def has_secrets(self) -> bool:
        return bool(self.veil.pieces.values)

    def over(self, frame: Frame, animations: Iterable[Box] = ()) -> Frame:
        return self.veil.over(frame, animations)

    def escort_for(
        self, gesture: Gesture, eyes: Eyes, catch_up: Callable[[], None]
    ) -> Escort | None:
        """Raises `OffLimits` if the gesture could carry a copy of a secret anywhere."""
        if self.has_secrets:
            catch_up()
            height, width = eyes.latest.frame.shape
            start = locate(gesture.points[0], 0, 0, width, height) if gesture.points else None
            Copies(self._system, self.veil).require_none(gesture, start)
        text = gesture.text if isinstance(gesture, Typing) else ""
        if not gesture.is_secret:
            self.veil.plain_texts.add(text)
            return None
        self.veil.add(gesture.codes)
        return Escort(self._system, eyes, self.trust, self.veil, catch_up, text)

    def destroy_copy(self) -> bool:
        return self.has_secrets and Copies(self._system, self.veil).destroy("CLIPBOARD")
