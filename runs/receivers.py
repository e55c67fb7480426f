"""What changes to workspaces, members and tokens mean for runs and open streams."""

from typing import Any

from django.contrib.auth.signals import user_logged_out
from django.db.models.signals import post_save, pre_delete
from django.dispatch import receiver

from citedrag.workspaces import signals
from citedrag.workspaces.models import Membership, Token, User, Workspace
from runs import conversations, lifecycle
from runs.events.log import recheck_access
from runs.models import LIVE, Run


@receiver(signals.workspace_cleared)
def erase_conversations(workspace: Workspace, **_: Any) -> None:
    conversations.erase(workspace.sessions.all())
    recheck_access(workspace.id)


@receiver(signals.access_revoked)
def end_access(workspace: Workspace, user: User, **_: Any) -> None:
    for run in Run.objects.filter(workspace=workspace, author=user, status__in=LIVE):
        lifecycle.abandon(run, "access_revoked")
    recheck_access(user.pk)


@receiver(pre_delete, sender=User)
def erase_conversations_of(instance: User, **_: Any) -> None:
    conversations.erase(instance.sessions.all())  # the cascade alone would leave their checkpoints
    recheck_access(instance.pk)


@receiver(pre_delete, sender=Membership)
def membership_deleted(instance: Membership, **_: Any) -> None:
    recheck_access(instance.user_id)


@receiver(pre_delete, sender=Token)
def token_deleted(instance: Token, **_: Any) -> None:
    recheck_access(instance.membership.user_id)


@receiver(post_save, sender=User)
def user_changed(instance: User, created: bool, **_: Any) -> None:
    if not created:  # deactivated, perhaps, or given a new password
        recheck_access(instance.pk)


@receiver(user_logged_out)
def signed_out(user: User | None, **_: Any) -> None:
    if user:
        recheck_access(user.pk)
