"""The job's sites, and what it has been refused for their sake."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from deskq_schemas import limits
from deskq_schemas.sites import EVERYWHERE, Site, allows, normalised, origin_of
from deskq_worker.agent.secrets import Secrets
from deskq_worker.desktop.elements import Page
from deskq_worker.desktop.protocol import OffLimits, Untrusted

_MOST_REFUSALS = 20
_LIFTING = f'To allow that, submit the job again with sites=["{EVERYWHERE}"].'


@dataclass
class Boundary:
    secrets: Secrets
    sites: Sequence[str] = ()
    is_fenced: bool = False
    refused: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _told_of: str | None = None
    """The handle of the last page that stood for a refused one."""

    def refuse_secret(self, refusal: OffLimits) -> str:
        remedy = _LIFTING * isinstance(refusal, Untrusted)
        if isinstance(refusal, Untrusted) and refusal.origin:
            remedy = self._remedy(refusal.origin)
        return self._noted(f"A secret was held back: {refusal}. {remedy}".strip())

    def refusal_in(self, page: Page | None) -> str | None:
        """If the browser has just refused to open the page."""
        if not (self.is_fenced and page and page.address) or page.handle == self._told_of:
            return None
        origin = origin_of(page.address)
        # Firefox does not say which of its pages are errors, and goes by hosts alone.
        is_refused = page.is_error or (origin and not self._has_host_of(origin))
        if not is_refused or allows(self.sites, page.address):
            return None
        self._told_of = page.handle
        if origin is None:
            return self._noted(f"A page that is on no web site was not opened. {_LIFTING}")
        return self._noted(f"{origin} was not opened. {self._remedy(origin)}")

    def _has_host_of(self, origin: str) -> bool:
        hosts = (Site.parse(site)._replace(scheme=None, port=None) for site in self.sites)
        return any(host.covers(Site.parse(origin)) for host in hosts)

    def refusals_of_frames_in(self, page: Page | None) -> list[str]:
        """Each is told only once."""
        told = []
        for name in page.failed_frames if page and self.is_fenced else ():
            with suppress(ValueError):  # it may have been no web site's
                if (host := normalised(name)) not in (*self.refused, *self.sites):
                    told.append(f"A frame of {host} was not opened. {self._remedy(host)}")
        return list(map(self._noted, told))

    def _remedy(self, site: str) -> str:
        if (site := self.secrets.hide_in_reading(site)) not in self.refused:
            self.refused += [site] * (len(self.refused) < _MOST_REFUSALS)
        sites = [*self.sites[: limits.SITES - 1], site]
        options = " ".join(f"--site {each}" for each in sites)
        return (
            "It is not among the job's sites. To allow it, submit the job again with "
            f"sites={json.dumps(sites)}, or with {options}"
        )

    def _noted(self, words: str) -> str:
        words = self.secrets.hide_in_reading(words)
        if words not in self.warnings and len(self.warnings) < _MOST_REFUSALS:
            self.warnings.append(words)
        return words
