import pytest

from tests.support.books import Books


@pytest.fixture
def books(fleet):
    return Books(fleet)
