import pytest

from bridge.launch import running_daemon
from bridge.settings import Settings
from tests.conftest import SMALLEST_MODEL
from tests.panel.browser import chromium, opened, panel_url


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def studio(tmp_path_factory):
    """A daemon of its own, since these tests clear its library."""
    settings = Settings(tmp_path_factory.mktemp("panel").resolve(), SMALLEST_MODEL, "cpu")
    with running_daemon(settings):
        yield settings


@pytest.fixture(scope="package")
def url(studio):
    return panel_url(studio)


@pytest.fixture
def page(browser, url):
    with browser.new_context() as context:
        assert context.request.delete(f"{url}history").ok
    with opened(browser, url) as shown:
        yield shown
