import pytest

from citedrag.providers.chat.types import Resolved
from tests.support.chat_standin import ChatStandIn

KEY = "sk-the-teams-own-key"


@pytest.fixture(params=["openai", "anthropic"])
def chat(request):
    with ChatStandIn(request.param, key=KEY) as standin:
        yield standin


@pytest.fixture
def resolved(chat):
    return Resolved(
        name="Stand-in",
        protocol=chat.protocol,
        destination=chat.url,
        model="stand-in",
        api_key=KEY,
        context_tokens=8192,
        answer_tokens=500,
        stall_seconds=60,
    )
