import pytest

from tests.support.books import Books
from tests.support.fleet import Fleet


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """A worker that is played by hand renews no lease, however long a browser takes."""
    with Fleet(tmp_path_factory.mktemp("fleet"), DESKQ_LEASE_SECONDS=600) as fleet:
        yield fleet


@pytest.fixture
def books(fleet):
    return Books(fleet)
