"""Why the store did not do what it was asked."""

from deskq_schemas.errors import DeskqError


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


class LeaseLost(DeskqError):
    """The attempt's token no longer holds the job."""


class CancelRequested(DeskqError):
    """The job is being cancelled, so no further step is recorded."""


class NewerFormat(DeskqError):
    def __init__(self, found: str) -> None:
        super().__init__(
            f"Redis holds deskq's format {found}, which is newer than this program. Upgrade deskq."
        )


REFUSALS: dict[str, type[DeskqError]] = {
    "not_found": NotFound,
    "unavailable": Unavailable,
    "conflict": Conflict,
    "invalid": Invalid,
    "queue_full": QueueFull,
    "lease_lost": LeaseLost,
    "cancel_requested": CancelRequested,
    "newer_format": NewerFormat,
}
