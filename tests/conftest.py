import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import expect

from deskq import Client
from tests.support import browser
from tests.support.fleet import Fleet
from tests.support.model.server import ModelServer
from tests.support.redis_server import RedisServer
from tests.support.store import Store

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # The tests of one file share their workers, so they go to one process.
    for item in items:
        if not item.get_closest_marker("quick"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="module")
def model_server():
    yield (server := ModelServer())
    server.stop()


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("fleet")) as fleet:
        yield fleet


@pytest.fixture(scope="module")
def _bare_redis(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis"), "--appendonly", "no")
    yield server
    server.stop()


@pytest.fixture
def store(_bare_redis):
    """An empty store, with no API and no worker."""
    with Store(_bare_redis) as store:
        store.empty()
        yield store


@pytest.fixture(scope="module")
def _desk(fleet):
    return fleet.desk(size="1920x1080")


@pytest.fixture
def desk(_desk):
    """A worker on a 1920x1080 display with no window manager, showing a recording window."""
    _desk.window.forget()
    return _desk


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as launched:
        yield launched


@pytest.fixture
def open_as(fleet, chromium):
    """Opens the dashboard with a new key of that role."""
    pages, errors = [], []

    def signed_in(role="admin", address="", before=lambda page: None, **limits):
        key = fleet.client.add_api_key(fleet.unique(role), role, **limits)
        pages.append(page := chromium.new_page(base_url=fleet.url))
        page.on("pageerror", lambda problem: errors.append(str(problem)))
        before(page)
        with Client(fleet.url, key.key) as client:
            page.goto(client.dashboard_link())
        expect(page.get_by_role("heading", name="Fleet")).to_be_visible()
        page.goto(f"/#/{address}")
        page.key_name = key.name
        return page

    yield signed_in
    for page in pages:
        page.close()
    assert errors == []
