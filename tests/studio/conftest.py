import pytest

from tests.studio.network import two_machines


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    with two_machines(tmp_path_factory.mktemp("studio").resolve()) as both:
        yield both
