from collections.abc import Callable, Iterable

from deskq import Client, DeskqError


def connect() -> Client:
    """A person at a terminal hears at once that the API is not there. From then on, a command
    rides out a restart like any program."""
    with Client(retry_seconds=1) as impatient:
        impatient.workers()
    return Client(retry_seconds=300)


def remove_known(kind: str, name: str, known: Iterable[str], remove: Callable[[str], None]) -> None:
    """The API takes a removal twice, so it would take a misspelt one too."""
    if name not in known:
        raise DeskqError(f"There is no {kind} {name}.")
    remove(name)
    print(f"Removed {name}.")
