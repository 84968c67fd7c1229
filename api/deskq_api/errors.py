"""Why the store did not do what it was asked."""

from deskq_schemas.errors import DeskqError
from deskq_schemas.protocol import CancelRequested, LeaseLost


class Unavailable(DeskqError):
    """Redis is down, hung or full. The call may or may not have run, and is safe to repeat."""


class NotFound(DeskqError):
    pass


class Conflict(DeskqError):
    pass


class Invalid(DeskqError):
    pass


class QueueFull(DeskqError):
    pass


class Forbidden(DeskqError):
    pass


class NewerFormat(DeskqError):
    def __init__(self, found: str) -> None:
        super().__init__(
            f"Redis holds deskq's format {found}, which is newer than this program. Upgrade deskq."
        )


REFUSALS: dict[str, type[DeskqError]] = {
    "not_found": NotFound,
    "unavailable": Unavailable,
    "forbidden": Forbidden,
    "conflict": Conflict,
    "invalid": Invalid,
    "queue_full": QueueFull,
    "lease_lost": LeaseLost,
    "cancel_requested": CancelRequested,
    "newer_format": NewerFormat,
}
