from deskq_schemas.job import Ending, ErrorCode


class JobFailure(Exception):
    """The job cannot go on."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.ending = Ending.failure(code, message)
