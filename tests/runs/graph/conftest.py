import uuid
from types import SimpleNamespace

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from citedrag.providers import profiles
from runs import collaborators, graph
from tests.support.chat_standin import ChatStandIn
from tests.support.indexed import add_paper

ZORBAMAB = """# Abstract
Zorbamab reduced migraine days by 42% compared with placebo in adults [12]. It was well tolerated.

# Methods
We enrolled 318 patients at nine clinics in Norway. Adherence was measured with electronic pill bottles.

# Results
Nausea was the most common side effect of zorbamab. In children, zorbamab did not change the number of migraine days.

# Conclusions
Zorbamab is an effective preventive treatment for adults with migraine.
"""
QUELLIN = """# Abstract
Quellin lowered systolic blood pressure by 11 mmHg in older adults.

# Methods
We enrolled 96 patients at one hospital in Chile. Adherence was measured with electronic pill bottles.
"""
GLACIERS = """# Abstract
Alpine glaciers lost 17% of their volume between 2000 and 2020.

# Methods
Ice thickness was mapped with airborne radar.
"""


@pytest.fixture
def papers(workspace, models_dir):
    return SimpleNamespace(
        zorbamab=add_paper(workspace, "Zorbamab for migraine prevention", ZORBAMAB, year=2021, tags=["trial"]),
        quellin=add_paper(workspace, "Quellin in hypertension", QUELLIN, year=2015, tags=["trial"]),
        glaciers=add_paper(workspace, "Retreat of Alpine glaciers", GLACIERS, year=2022),
    )


@pytest.fixture(params=["openai", "anthropic"])
def chat(request, db):
    """The default model, once in each protocol."""
    with ChatStandIn(request.param) as standin:
        standin.stored = standin.profile(is_default=True)
        yield standin


@pytest.fixture
def ask(workspace):
    """Runs the graph in this process, on the real search and client. The result also holds the `events`."""

    def ask(question, history=(), filters=None):
        events = []
        run = SimpleNamespace(pk=uuid.uuid4(), workspace=workspace, attempt=1)
        context = collaborators.for_run(
            run, resolved=profiles.resolve(None), emit=lambda *event: events.append(event), check_stop=lambda: None
        )
        state = graph.build("ask", InMemorySaver()).invoke(
            {"question": question, "history": list(history), "filters": filters or {}},
            {"configurable": {"thread_id": "1"}},
            context=context,
        )
        return SimpleNamespace(**state, events=events, codes=[notice["code"] for notice in state["notices"]])

    return ask
