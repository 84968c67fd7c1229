"""Why the API did not do what it was asked."""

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


class OverQuota(DeskqError):
    pass


class Forbidden(DeskqError):
    pass


class NewerFormat(DeskqError):
    def __init__(self, found: str) -> None:
        super().__init__(
            f"Redis holds deskq's format {found}, which is newer than this program. Upgrade deskq."
        )


class WrongSecretKey(DeskqError):
    pass


class BlobsUnavailable(Unavailable):
    pass


# Each one's status and code. Lua refuses by the code too.
REFUSALS: dict[type[DeskqError], tuple[int, str]] = {
    Forbidden: (403, "forbidden"),
    LeaseLost: (403, "lease_lost"),
    NotFound: (404, "not_found"),
    Conflict: (409, "conflict"),
    CancelRequested: (409, "cancel_requested"),
    OverQuota: (413, "over_quota"),
    Invalid: (422, "invalid_request"),
    QueueFull: (429, "queue_full"),
    Unavailable: (503, "unavailable"),
    BlobsUnavailable: (503, "unavailable"),
    NewerFormat: (503, "newer_format"),
}
