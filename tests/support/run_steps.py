"""Takes a run through its states by calling what a worker calls, with no graph."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import pytest
from django.db import connection

from citedrag.dispatch import tasks
from citedrag.errors import Refusal
from citedrag.providers.models import Profile
from runs import lifecycle
from runs.events.writer import EventWriter
from runs.models import Run
from runs.submission import Submission, submit
from tests.support import queue, streams

ANSWER = {"answer": "Bees dance [1].", "outcome": "answered", "citations": [{"number": 1, "quote": "Bees dance."}]}
PLAN = {"tasks": [{"question": "How do bees dance?"}], "paper_count": 1}


def queued(workspace, user, question="Do bees dance?", **fields):
    return submit(workspace, user, Submission(uuid.uuid4().hex, question, **fields))[0]


class Attempt:
    """The oldest queued run, claimed."""

    def __init__(self):
        self.task = queue.claim("answers")
        self.claim = lifecycle.claim(self.task)
        self.run = self.claim.run
        self.events = EventWriter(self.task, self.run.attempt, self.claim.last_seq)

    def say(self, text):
        self.events.add("answer_delta", {"text": text})
        self.events.flush_locked()

    def commit(self, **state):
        lifecycle.commit(self.task, self.events, ANSWER | state)
        return fresh(self.run)

    def pause(self):
        lifecycle.pause(self.task, self.events, "interrupt-id", PLAN)
        return fresh(self.run)

    def lose(self, code="worker_lost"):
        tasks.fail(self.task, code)
        return fresh(self.run)


def run_in(status, workspace, user, **fields):
    """A new run in this status. No other run may be queued."""
    run = queued(workspace, user, **{"mode": "research"} if status == "awaiting_approval" else {}, **fields)
    steps = {
        "queued": lambda: None,
        "running": Attempt,
        "awaiting_approval": lambda: Attempt().pause(),
        "interrupted": lambda: [Attempt().lose() for _ in range(lifecycle.MAX_RECOVERIES + 1)],
        "completed": lambda: Attempt().commit(),
        "cancelled": lambda: lifecycle.cancel(run, user),
        "failed": lambda: Attempt().lose("internal_error"),
    }
    steps[status]()
    assert fresh(run).status == status
    return fresh(run)


def fresh(run):
    return Run.objects.get(pk=run.pk)


def attempts(run):
    """The stored events of each attempt, as a stream would give them."""
    events = [
        each.data | {"run_id": run.id, "attempt": each.attempt, "seq": each.seq, "kind": each.kind}
        for each in run.events.all()
    ]
    return [list(group) for _, group in groupby(events, key=lambda event: event["attempt"])]


def endings(run):
    return [streams.check_protocol(events) for events in attempts(run)]


def team_profile():
    """The default model. Nothing calls it."""
    return Profile.objects.create(name="Team", base_url="http://model.invalid/v1", model="small", is_default=True)


def refusal_of(call, *args, **kwargs):
    with pytest.raises(Refusal) as raised:
        call(*args, **kwargs)
    return raised.value


def race(*calls):
    """What each call returned or raised, all begun at once on connections of their own."""
    start = threading.Barrier(len(calls))

    def attempt(call):
        try:
            connection.ensure_connection()
            start.wait()
            return call()
        except Refusal as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(attempt, calls))
