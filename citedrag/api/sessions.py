from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from ninja import Query, Router, Schema, Status
from pydantic import StrictBool

from citedrag.api.auth import require_own_or_editor, workspace_of
from citedrag.api.errors import ERRORS
from citedrag.api.schemas import Paging, Strict
from runs import conversations
from runs.models import Session

router = Router(tags=["sessions"])


class SessionOut(Schema):
    id: UUID
    title: str
    shared: bool
    author: str
    updated_at: datetime

    @staticmethod
    def resolve_author(session: Session) -> str:
        return session.author.username


class SessionDetail(SessionOut):
    run_ids: list[UUID]

    @staticmethod
    def resolve_run_ids(session: Session) -> list[UUID]:
        return list(session.runs.values_list("id", flat=True))


class SessionList(Schema):
    items: list[SessionOut]
    count: int


class SessionChange(Strict):
    title: str | None = None
    shared: StrictBool | None = None


def session_of(request: Any, session_id: UUID) -> Session:
    return conversations.session_for(request.auth.workspace, request.auth.user, session_id)


@router.get("/workspaces/{slug}/sessions", response={200: SessionList, **ERRORS})
def list_sessions(request: Any, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    """The member's own conversations and the shared ones, latest first."""
    sessions = conversations.visible_sessions(workspace_of(request, slug), request.auth.user)
    return paging.of(sessions.select_related("author"))


@router.get("/sessions/{uuid:session_id}", response={200: SessionDetail, **ERRORS})
def get_session(request: Any, session_id: UUID) -> Session:
    return session_of(request, session_id)


@router.patch("/sessions/{uuid:session_id}", response={200: SessionDetail, **ERRORS})
@transaction.atomic
def change_session(request: Any, session_id: UUID, body: SessionChange) -> Session:
    session = session_of(request, session_id)
    if body.title is not None:
        conversations.rename(session, request.auth.user, body.title)
    if body.shared is not None:
        conversations.share(session, request.auth.user, body.shared)
    return session


@router.delete("/sessions/{uuid:session_id}", response={204: None, **ERRORS})
def delete_session(request: Any, session_id: UUID) -> Status:
    session = session_of(request, session_id)
    require_own_or_editor(request, session.author_id)
    conversations.delete(session, request.auth.user)
    return Status(204, None)
