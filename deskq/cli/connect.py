from deskq import Client


def connect() -> Client:
    """A person at a terminal hears at once that the API is not there. From then on, a command
    rides out a restart like any program."""
    with Client(retry_seconds=1) as impatient:
        impatient.workers()
    return Client(retry_seconds=300)
