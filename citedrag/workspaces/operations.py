"""Create, change, clear and delete workspaces."""

from django.db import IntegrityError, transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.workspaces import audit, signals
from citedrag.workspaces.models import Membership, Role, User, Workspace


def free_slug(name: str) -> str:
    stem = slugify(name)[:40] or "workspace"
    taken = set(Workspace.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    candidates = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    return next(slug for slug in candidates if slug not in taken)


@transaction.atomic
def create_workspace(slug: str, name: str, owners: list[User], actor: User | None = None) -> Workspace:
    try:
        workspace = Workspace.objects.create(slug=slug, name=name)
    except IntegrityError:
        message = _("A workspace called “%(slug)s” exists already. Choose another name.") % {"slug": slug}
        raise Refusal("workspace_exists", message, 409) from None
    Membership.objects.bulk_create(Membership(user=owner, workspace=workspace, role=Role.OWNER) for owner in owners)
    audit.record(actor, "workspace.created", workspace, owners=[owner.username for owner in owners])
    return workspace


@transaction.atomic
def change_workspace(workspace: Workspace, fields: list[str], actor: User) -> None:
    # Only these columns: a full save would put back a stale generation or index revision.
    workspace.save(update_fields=fields)
    if fields:
        audit.record(actor, "workspace.changed", workspace, changed={name: getattr(workspace, name) for name in fields})


def _empty(workspace: Workspace, deleted: bool) -> None:
    workspace.refresh_from_db(from_queryset=Workspace.objects.select_for_update())
    workspace.generation += 1
    workspace.save(update_fields=["generation"])
    signals.workspace_cleared.send(Workspace, workspace=workspace, deleted=deleted)


@transaction.atomic
def clear_workspace(workspace: Workspace, actor: User | None = None) -> None:
    """Remove its papers and conversations, and keep its members."""
    _empty(workspace, deleted=False)
    audit.record(actor, "workspace.cleared", workspace)


@transaction.atomic
def delete_workspace(workspace: Workspace, actor: User | None = None) -> None:
    _empty(workspace, deleted=True)
    audit.record(actor, "workspace.deleted", workspace)
    User.objects.filter(is_service=True, memberships__workspace=workspace).delete()
    Workspace.objects.filter(pk=workspace.pk).delete()
