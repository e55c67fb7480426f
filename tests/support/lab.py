"""A server of its own with a stand-in chat model and one paper, for tests and benchmarks that harm or load it."""

from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx2
import psutil

from tests.support import streams
from tests.support.chat_standin import ChatStandIn, Reply
from tests.support.stack import Member, Stack, wait_for

QUESTION = "How do honey bees tell each other where food is?"
PAPER = """# Honey bee communication

Honey bees tell each other where food is by performing a waggle dance on the comb.
The angle of the waggle run gives the direction of the food relative to the sun.
The duration of the waggle run grows with the distance to the food.
"""


@dataclass
class Lab:
    stack: Stack
    chat: ChatStandIn
    member: Member
    api: httpx2.Client

    def new_member(self):
        """The owner of a new workspace that holds the paper."""
        return _member_with_paper(self.stack)

    def ask(self, question=QUESTION, **fields):
        return streams.ask(self.api, self.member.slug, question, **fields)

    def hold(self, member=None, **fields):
        """Ask, and wait until the model has sent part of its answer and stopped. Gives the run's id and that call."""
        member, earlier = member or self.member, len(self.chat.seen("answer"))
        self.chat.script("answer", Reply(hold_after=4))
        with member.api() as api:
            run_id = streams.ask(api, member.slug, QUESTION, **fields)
        call = self.chat.wait_for("answer", earlier + 1)
        stored = "SELECT 1 FROM runs_event WHERE run_id = %s AND kind = 'answer_delta'"
        wait_for(lambda: call.held.is_set() and self.stack.sql(stored, [run_id]), "the first words")
        return run_id, call

    def get(self, run_id, part=""):
        return self.api.get(f"/runs/{run_id}{part}").raise_for_status().json()

    def events(self, run_id, **options):
        return list(streams.follow(self.api, run_id, **options))

    def await_status(self, run_id, status):
        wait_for(lambda: self.stack.sql("SELECT status FROM runs_run WHERE id = %s", [run_id]) == [(status,)], status)
        return self.get(run_id)

    def worker_of(self, run_id):
        query = "SELECT worker FROM dispatch_task WHERE subject_id = %s AND status = 'RUNNING'"
        [(name,)] = self.stack.sql(query, [run_id])
        [worker] = [each for each in self.stack.workers("answers") if each.pid == int(name.split(":")[-2])]
        return worker


def _member_with_paper(stack):
    paper = stack.home.with_name("bees.md")
    paper.write_text(PAPER)
    member = stack.member()
    member.import_path(paper)
    return member


@contextmanager
def open_lab(folder, env=None):
    with ChatStandIn() as chat, Stack(folder / "home", env=chat.env | (env or {})) as stack:
        member = _member_with_paper(stack)
        with member.api(limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0)) as api:
            yield Lab(stack, chat, member, api)


@contextmanager
def frozen(process):
    process.suspend()
    try:
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.resume()
