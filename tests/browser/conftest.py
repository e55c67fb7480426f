import pytest

from tests.support.lab import open_lab


@pytest.fixture(scope="module")
def running_lab(tmp_path_factory):
    with open_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def lab(running_lab, page):
    """A server with a stand-in model and one paper, and `page` signed in to it."""
    running_lab.member.sign_in(page)
    yield running_lab
    running_lab.chat.reset()
