"""Who sees and may change a conversation and its runs."""

from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from citedrag.dispatch import tasks
from citedrag.dispatch.models import Task
from citedrag.errors import Refusal
from citedrag.text import storable
from citedrag.workspaces import access, audit
from citedrag.workspaces.models import Membership, Role, User, Workspace
from runs.events.log import recheck_access
from runs.models import ACTIVE, Run, Session

TITLE_LENGTH = 200
CHECKPOINT_TABLES = ("checkpoints", "checkpoint_blobs", "checkpoint_writes")


def visible_sessions(workspace: Workspace, user: User) -> QuerySet[Session]:
    """For a user already known to be a member."""
    return workspace.sessions.filter(Q(author=user) | Q(shared=True))


def session_for(workspace: Workspace, user: User, session_id: UUID | str) -> Session:
    if session := visible_sessions(workspace, user).filter(pk=session_id).first():
        return session
    raise access.not_found()


def run_for(user: User, run_id: UUID | str, workspace: Workspace | None = None) -> Run:
    """A run that the user may read. Pass `workspace` if they are already known to be its member, as by a token."""
    runs = Run.objects.select_related("session").filter(Q(session__author=user) | Q(session__shared=True), pk=run_id)
    run = (runs.filter(workspace=workspace) if workspace else runs).first()
    if run is None:
        raise access.not_found()
    run.workspace = workspace or access.workspace_for(user, run.workspace.slug)
    return run


def can_control(run: Run, user: User) -> bool:
    """Cancel, approve and continue: for its author and staff, and for editors once the conversation is shared."""
    if user.is_staff or run.author_id == user.pk:
        return True
    editors = Membership.objects.filter(workspace=run.workspace_id, role__gte=Role.EDITOR)
    return run.session.shared and editors.filter(user=user).exists()


def require_author(session: Session, user: User) -> None:
    if session.author_id != user.pk:
        raise Refusal("forbidden", _("Only its author can change this conversation. Start one of your own."), 403)


def clean_title(text: str) -> str:
    title = " ".join(storable(text).split())
    return title if len(title) <= TITLE_LENGTH else title[: TITLE_LENGTH - 1] + "…"


def rename(session: Session, user: User, title: str) -> None:
    require_author(session, user)
    if not (title := clean_title(title)):
        raise Refusal("empty_title", _("Type a name for the conversation."))
    session.title = title
    Session.objects.filter(pk=session.pk).update(title=title)


@transaction.atomic
def share(session: Session, user: User, shared: bool) -> None:
    require_author(session, user)
    session.shared = shared
    Session.objects.filter(pk=session.pk).update(shared=shared)
    recheck_access(session.id)


def rate(run: Run, user: User, rating: int | None) -> None:
    require_author(run.session, user)
    if rating is not None and rating not in Run.Rating.values:
        raise Refusal("bad_rating", _("A rating is 1 (good), -1 (bad) or nothing."))
    if not Run.objects.filter(pk=run.pk, committed=True).update(rating=rating):
        raise Refusal("not_answered", _("Only a finished answer can be marked."), 409)
    run.rating = rating


@transaction.atomic
def delete(session: Session, user: User) -> None:
    """For its author; an owner may also remove a shared one, whose author may have left."""
    if session.shared and session.author_id != user.pk:
        access.require(user, session.workspace, Role.OWNER)
    else:
        require_author(session, user)
    erase(Session.objects.filter(pk=session.pk))
    audit.record(user, "conversation.deleted", session.workspace, conversation=str(session.id))
    recheck_access(session.id)


def erase(sessions: QuerySet[Session]) -> None:
    """Stop and remove conversations with all that they hold, in the caller's transaction."""
    session_ids = list(sessions.select_for_update().values_list("id", flat=True))
    runs = Run.objects.filter(session__in=session_ids)
    tasks.withdraw(Task.objects.filter(pk__in=runs.filter(status__in=ACTIVE).values("task")), "cancelled")
    # Once the rows are locked no worker can add a checkpoint or an event.
    threads = [str(run_id) for run_id in runs.select_for_update().values_list("id", flat=True)]
    runs.only("id").delete()
    Session.objects.filter(pk__in=session_ids).delete()
    Task.objects.filter(subject_id__in=threads, finished_at__isnull=False).only("id").delete()
    with connection.cursor() as cursor:
        for table in CHECKPOINT_TABLES:  # not through LangGraph, which the web process need not load for this
            cursor.execute(f"DELETE FROM {table} WHERE thread_id = ANY(%s)", [threads])
