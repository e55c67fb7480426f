import pytest

from tests.support.chat_standin import ChatStandIn
from tests.support.indexed import add_paper
from tests.support.trials import TRIALS


@pytest.fixture
def trials(transactional_db, workspace, models_dir):
    return {title.split()[0]: add_paper(workspace, title, text, year=2020) for title, text in TRIALS.items()}


@pytest.fixture
def chat(transactional_db):
    with ChatStandIn() as standin:
        standin.profile(is_default=True)
        yield standin
