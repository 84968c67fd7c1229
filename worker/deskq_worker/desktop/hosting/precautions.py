"""Decides, when a worker starts, how its virtual desktops' programs are kept from it."""

import logging
import os
import pwd

from deskq_schemas.errors import DeskqError
from deskq_worker.desktop.hosting import accessibility
from deskq_worker.desktop.hosting.confinement import Confinement, has_namespaces, is_root
from deskq_worker.desktop.hosting.launcher import Manner
from deskq_worker.desktop.hosting.programs import require_programs

log = logging.getLogger(__name__)

PROGRAMS = ("Xvfb", "openbox", "setpriv")
_WAYS_ROUND = (
    "To do without, run the worker as root with DESKQ_DESKTOP_USER, or set DESKQ_CONFINE=0, "
    "with which a job can read all that the worker can."
)


def manner_for(user: str | None, confinement: Confinement | None, is_read: bool) -> Manner:
    require_programs(PROGRAMS)
    if is_read:
        accessibility.require_bus()
    if user:
        _require_power_over(user)
    for folder in confinement.folders if confinement else ():
        if not (folder.is_absolute() and folder.exists()):
            raise DeskqError(f"DESKQ_DESKTOP_FOLDERS: {folder} is no whole path that exists.")
    if confinement and (obstacle := confinement.obstacle()):
        if not user or is_root(user):
            raise DeskqError(f"Programs cannot be confined. {obstacle} {_WAYS_ROUND}")
        log.warning("Programs are not confined, and see all that %s can. %s", user, obstacle)
        confinement = None
    has_browser_sandbox = not is_root(user) and bool(confinement or has_namespaces(user))
    if not (is_root(user) or has_browser_sandbox):
        log.warning("This system allows no user namespaces, so Chromium's own sandbox is off.")
    return Manner(user, confinement, has_browser_sandbox, is_read)


def _require_power_over(user: str) -> None:
    try:
        pwd.getpwnam(user)
    except KeyError:
        raise DeskqError(f"DESKQ_DESKTOP_USER names {user}, who is no user here.") from None
    if os.geteuid() != 0:
        raise DeskqError("With DESKQ_DESKTOP_USER the worker must run as root.")
