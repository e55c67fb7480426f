import pytest

from tests.support.lab import open_lab
from tests.support.stack import wait_for


@pytest.fixture(scope="package")
def running_lab(tmp_path_factory):
    with open_lab(tmp_path_factory.mktemp("lab"), {"CITEDRAG_IMPORT_WORKERS": 1}) as lab:
        yield lab


@pytest.fixture
def lab(running_lab):
    wait_for(running_lab.stack.healthy, "the server to recover from the test before")
    yield running_lab
    running_lab.chat.reset()
