"""Runs as the API, the stream and the `ask` command give them. Nothing here writes."""

from typing import Any

from django.forms.models import model_to_dict

from citedrag.dispatch.models import Task
from runs import wording
from runs.models import Message, Run, Status

CITATION_FIELDS = ("number", "title", "filename", "page", "page_label", "section", "quote", "is_note")


def run_json(run: Run) -> dict[str, Any]:
    message = run.message if run.committed else None
    return {
        "run_id": str(run.id),
        "session_id": str(run.session_id),
        "client_request_id": run.client_request_id,
        "question": run.question,
        "mode": run.mode,
        "status": run.status,
        "attempt": run.attempt,
        "committed": run.committed,
        "outcome": run.outcome or None,
        "answer": _answer(message) if message else None,
        "error": {"code": run.error_code, "message": run.error_message} if run.error_code else None,
        "model": run.model or None,
        "tokens": run.tokens,
        "citations": _citations(run) if message else [],
        "claims": [each | {"reason": wording.reason(each), "reason_code": each["reason"]} for each in message.claims]
        if message
        else [],
        "nearest": message.nearest if message else [],
        "notices": [each | {"message": wording.notice(each)} for each in message.notices] if message else [],
        "plan": run.plan,
        "decision": run.decision,
        "rating": run.rating,
    }


def _answer(message: Message) -> str:
    """When nothing was found there is no text, and the first notice says why."""
    return message.text or "".join(map(wording.notice, message.notices[:1]))


def _citations(run: Run) -> list[dict[str, Any]]:
    return [
        {"paper_id": each.paper_id and str(each.paper_id), **model_to_dict(each, CITATION_FIELDS)}
        for each in run.citations.all()
    ]


def task_json(task: Task) -> dict[str, Any]:
    return {
        "task_id": str(task.id),
        "status": task.status,
        "interrupted": task.interrupted,
        "error_code": task.error_code or None,
    }


def result(run: Run) -> dict[str, Any]:
    """What the graph has worked out: the checkpoint until the commit, the stored answer after it."""
    found: dict[str, Any] = {
        "answer": None,
        "citations": [],
        "interrupts": [],
        "next_nodes": [],
        "committed": run.committed,
    }
    if run.committed:
        return found | {"answer": _answer(run.message), "citations": _citations(run)}
    if not run.is_live:
        return found

    from runs import graph  # LangGraph is heavy, and most web processes never get here
    from runs.checkpoints import Saver, thread_config

    snapshot = graph.build(run.mode, Saver()).get_state(thread_config(run.id))
    # Asked after reading the checkpoint, so that a cancel or a lost lease in between is seen.
    status = Run.objects.filter(pk=run.pk, task=run.task_id).values_list("status", flat=True).first()
    if status in (Status.CANCELLED, Status.FAILED):
        return found
    found["next_nodes"] = list(snapshot.next)
    if status == Status.AWAITING_APPROVAL:  # a checkpoint can go on listing an interrupt that was answered
        found["interrupts"] = [{"id": each.id, "value": each.value} for each in snapshot.interrupts]
    if status == Status.RUNNING and snapshot.values.get("outcome") and not snapshot.next:
        cited = snapshot.values.get("citations") or []
        found["answer"] = snapshot.values.get("answer")
        found["citations"] = [{name: each.get(name) for name in ("paper_id", *CITATION_FIELDS)} for each in cited]
    return found
