"""The one kind of exception that is shown to a person as it is, with no traceback."""


class DeskqError(Exception):
    """Something that the user can mend. The message says what, in plain words."""
