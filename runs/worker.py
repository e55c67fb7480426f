"""One attempt at a run: claim it, run its graph from the last checkpoint, then commit or pause."""

from typing import Any

from langgraph.types import Command

from citedrag import logs
from citedrag.dispatch.database import patiently
from citedrag.dispatch.models import Task
from citedrag.errors import Refusal
from citedrag.providers.chat.types import ChatError
from runs import collaborators, graph, lifecycle, messages
from runs.checkpoints import FencedSaver, thread_config
from runs.events.writer import EventWriter
from runs.graph import ask  # noqa: F401 - loaded before the fork, so that no run waits for it
from runs.models import Mode, Run
from runs.research import extensions

STORED_EVENTS = ("answer_delta", "answer_reset", "evidence", "trace")


def execute(task: Task) -> None:
    with logs.log_context(run_id=task.subject_id):
        claim = patiently(lifecycle.claim, task)
        with EventWriter(task, claim.run.attempt, claim.last_seq) as events:
            try:
                snapshot = _run_graph(task, claim, events)
            except ChatError as error:
                raise Refusal(error.code, error.detail) from None
            if snapshot.interrupts:
                patiently(lifecycle.pause, task, events, snapshot.interrupts[0].id, snapshot.interrupts[0].value)
            else:
                patiently(lifecycle.commit, task, events, snapshot.values)


def _run_graph(task: Task, claim: lifecycle.Claim, events: EventWriter) -> Any:
    def emit(kind: str, data: dict[str, Any]) -> None:
        task.note_progress()
        if kind in STORED_EVENTS:
            events.add(kind, data)

    run, config = claim.run, thread_config(claim.run.id)
    context = patiently(collaborators.for_run, run, resolved=claim.resolved, emit=emit, check_stop=task.check_stop)
    compiled = graph.build(run.mode, FencedSaver(task))
    # "sync": with the other modes a crash loses finished branches and approvals.
    compiled.invoke(_input(run, compiled), config, context=context, durability="sync")
    return compiled.get_state(config)


def _input(run: Run, compiled: Any) -> Any:
    if run.attempt > 1 and (snapshot := compiled.get_state(thread_config(run.id))).created_at:
        # Addressed to its interrupt, so that replaying it after a crash cannot approve anything else.
        if run.decision and any(each.id == run.interrupt_id for each in snapshot.interrupts):
            return Command(resume={run.interrupt_id: run.decision})
        return None
    first = {"question": run.question, "history": patiently(messages.history, run), "filters": run.filters}
    return first | {"earlier": patiently(extensions.earlier, run)} if run.mode == Mode.TABLE else first
