"""The record of who changed members, profiles and sources, and who removed what."""

import json

from citedrag.workspaces.models import AuditEntry, User, Workspace


def record(actor: User | None, action: str, workspace: Workspace | None = None, **detail: object) -> None:
    AuditEntry.objects.create(
        actor=actor.username if actor else "system",
        action=action,
        workspace=workspace.slug if workspace else "",
        detail=json.loads(json.dumps(detail, default=str)),
    )
