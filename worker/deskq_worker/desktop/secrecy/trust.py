"""Whether the place that has the focus may be given a secret."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from deskq_schemas.sites import EVERYWHERE, allows, origin_of
from deskq_worker.desktop.elements import ERROR_PAGE, Destination
from deskq_worker.desktop.protocol import Confidences, OffLimits, Untrusted
from deskq_worker.desktop.systems.portable import Owner

_BROWSER = re.compile(
    r"\b(chrom(e|ium)|firefox|navigator|librewolf|(ms|microsoft.)edge|brave|opera|vivaldi|safari"
    r"|epiphany|falkon|konqueror|qutebrowser|iexplore)\b",
    re.IGNORECASE,
)


@dataclass
class Trust:
    confidences: Confidences
    launched: set[int | None] = field(default_factory=set)
    """The processes that the job has launched. Each also stands for its session."""

    @property
    def is_boundless(self) -> bool:
        return EVERYWHERE in self.confidences.sites

    def require(self, owner: Owner, destination: Destination | None) -> None:
        if _BROWSER.search(f"{owner.name} {_program_of(owner.process)}"):
            self._require_site(destination.addresses if destination else None)
        elif not (self.confidences.trusts_any_app or self._was_launched(owner.process)):
            raise Untrusted("the focus is in an application that this job has not launched")

    def has_foreign_frame(self, destination: Destination | None) -> bool:
        frames = destination.frames if destination else ()
        return not all(allows(self.confidences.sites, address) for address in frames)

    def _require_site(self, addresses: tuple[str, ...] | None) -> None:
        if not addresses:
            raise Untrusted("the focus is in a browser, and the page's address cannot be read")
        for address in addresses:
            if not address:
                raise Untrusted("the focus is in the browser's address bar or its own controls")
            if address == ERROR_PAGE:
                raise OffLimits("the page was not opened")
            if not allows(self.confidences.sites, address):
                origin = origin_of(address)
                refusal = Untrusted(f"the focus is in a page of {origin or 'no web site'}")
                refusal.origin = origin
                raise refusal

    def _was_launched(self, process: int | None) -> bool:
        if process is None:
            return False
        with suppress(OSError, AttributeError):  # Windows has no sessions
            return not self.launched.isdisjoint((process, os.getsid(process)))
        return process in self.launched


def _program_of(process: int | None) -> str:
    with suppress(psutil.Error):
        return str(psutil.Process(process).name()) if process else ""
    return ""
