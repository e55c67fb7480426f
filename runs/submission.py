"""Accepts a question once, however often it is sent."""

import hashlib
import json
import logging
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from citedrag import logs
from citedrag.errors import Refusal
from citedrag.providers import keys, profiles
from citedrag.text import storable
from citedrag.workspaces import access
from citedrag.workspaces.models import User, Workspace
from runs import conversations, fence, lifecycle
from runs.models import LIVE, Mode, Run, Session
from runs.research.limits import require_table_scope
from sources.search.filters import Filters

logger = logging.getLogger(__name__)

MAX_QUESTION_LENGTH = 10_000
MAX_ID_LENGTH = 200


@dataclass(frozen=True)
class Submission:
    """A question as the client sent it."""

    client_request_id: str
    question: str
    session_id: UUID | str | None = None
    mode: str = Mode.ASK
    provider_profile_id: UUID | str | None = None
    provider: dict[str, Any] = field(default_factory=dict, repr=False)  # model, temperature, api_key
    filters: dict[str, Any] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return storable(self.question).strip()

    @property
    def overrides(self) -> dict[str, Any]:
        return {name: value for name, value in self.provider.items() if name != "api_key" and value not in (None, "")}

    def fingerprint(self, workspace: Workspace) -> str:
        """Nothing resolved by the server goes in, so a retry matches even if the default model has changed since."""
        content = [workspace.id, self.text, self.session_id or "", self.mode, self.provider_profile_id or ""]
        content += [self.overrides, Filters.from_dict(self.filters).to_dict()]
        return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def submit(workspace: Workspace, user: User, submission: Submission) -> tuple[Run, bool]:
    """The run for this submission, and whether it is new. The caller has checked that the user is a member."""
    _validate(submission)
    fingerprint = submission.fingerprint(workspace)
    with transaction.atomic():
        with connection.cursor() as cursor:  # copies that race take turns, and the later finds the run of the earlier
            name = f"submit {workspace.id} {user.pk} {submission.client_request_id}"
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])
        earlier = workspace.runs.filter(author=user, client_request_id=submission.client_request_id).first()
        if earlier is None:
            return _create(workspace, user, submission, fingerprint), True
    if earlier.fingerprint != fingerprint:
        raise id_conflict()
    return earlier, False


def id_conflict() -> Refusal:
    message = _("This client_request_id was already used for another question. Send a new one.")
    return Refusal("request_id_conflict", message, 409)


def _validate(submission: Submission) -> None:
    client_id = submission.client_request_id
    if not (0 < len(client_id) <= MAX_ID_LENGTH and client_id.isprintable()):
        message = _("Send a client_request_id of 1 to %(most)d printable characters, such as a UUID.")
        raise Refusal("bad_client_request_id", message % {"most": MAX_ID_LENGTH})
    if not submission.text:
        raise Refusal("empty_question", _("Type a question."))
    if len(submission.text) > MAX_QUESTION_LENGTH:
        message = _("A question can have at most %(most)d characters. Add long texts to the library instead.")
        raise Refusal("question_too_long", message % {"most": MAX_QUESTION_LENGTH})
    if submission.mode not in Mode.values:
        raise Refusal("bad_mode", _("The mode must be one of: %(modes)s.") % {"modes": ", ".join(Mode.values)})


def _create(workspace: Workspace, user: User, submission: Submission, fingerprint: str) -> Run:
    generation = fence.hold_workspace(workspace.id)
    if generation is None:
        raise access.not_found()
    if submission.mode == Mode.TABLE:
        require_table_scope(workspace, submission.filters)
    resolved = profiles.resolve(submission.provider_profile_id, submission.provider)
    api_key = submission.provider.get("api_key")
    run = Run(
        workspace=workspace,
        workspace_generation=generation,
        session=_session(workspace, user, submission),
        author=user,
        client_request_id=submission.client_request_id,
        fingerprint=fingerprint,
        request_id=logs.current("request_id"),
        question=submission.text,
        mode=submission.mode,
        filters=Filters.from_dict(submission.filters).to_dict(),
        provider_profile_id=str(submission.provider_profile_id or ""),
        provider_overrides=submission.overrides,
        uses_request_key=bool(api_key),
    )
    lifecycle.admit(run, resolved)
    run.task = lifecycle.dispatch_attempt(run)
    run.save(force_insert=True)
    if api_key:
        keys.stash(run.id, api_key)
    with logs.log_context(run_id=run.id, task_id=run.task.id):
        logger.info("Run submitted")
    return run


def _session(workspace: Workspace, user: User, submission: Submission) -> Session:
    if not submission.session_id:
        return Session.objects.create(
            workspace=workspace, author=user, title=conversations.clean_title(submission.text)
        )
    session = conversations.session_for(workspace, user, submission.session_id)
    conversations.require_author(session, user)
    # The update locks the row, so that of two racing questions the second sees the first.
    if not Session.objects.filter(pk=session.pk).update(updated_at=Now()):
        raise access.not_found()
    if session.runs.filter(status__in=LIVE).exists():
        message = _("This conversation has an unfinished question. Wait for it, or cancel it first.")
        raise Refusal("session_busy", message, 409)
    return session
