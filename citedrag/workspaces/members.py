"""Inviting members, changing their roles and removing them."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.workspaces import audit, signals, tokens
from citedrag.workspaces.models import Invitation, Membership, Role, User

INVITATION_DAYS = 7


def record(actor: User | None, action: str, membership: Membership) -> None:
    audit.record(
        actor, action, membership.workspace, user=membership.user.username, role=Role(membership.role).name.lower()
    )


@transaction.atomic
def invite(sender: Membership, role: int, email: str) -> tuple[Invitation, str]:
    """Also gives the secret for its link, which cannot be had again."""
    secret, expires_at = secrets.token_urlsafe(32), timezone.now() + timedelta(days=INVITATION_DAYS)
    invitation = sender.invitations.create(role=role, email=email, digest=tokens.digest(secret), expires_at=expires_at)
    audit.record(sender.user, "member.invited", sender.workspace, email=email, role=Role(role).name.lower())
    return invitation, secret


@transaction.atomic
def withdraw(invitation: Invitation, actor: User) -> None:
    audit.record(actor, "invitation.withdrawn", invitation.sender.workspace, email=invitation.email)
    invitation.delete()


def open_invitations() -> QuerySet[Invitation]:
    live = Invitation.objects.filter(expires_at__gt=Now(), sender__role=Role.OWNER, sender__user__is_active=True)
    return live.select_related("sender__user", "sender__workspace")


def _spent() -> Refusal:
    return Refusal(
        "invitation_invalid", _("This invitation is used, withdrawn or out of date. Ask for a new one."), 404
    )


def find_invitation(digest: str) -> Invitation:
    if invitation := open_invitations().filter(digest=digest).first():
        return invitation
    raise _spent()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> Membership:
    """Saves the user if they are new. Of two people who race for one link, the second is refused."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise _spent()
    if user.pk is None:
        user.email = user.email or invitation.email
        user.save()
    membership, _created = invitation.sender.workspace.memberships.get_or_create(user=user)
    membership.role = max(membership.role, invitation.role)
    membership.save()
    record(user, "member.joined", membership)
    return membership


def _require_another_owner(membership: Membership) -> None:
    # The lock makes two owners who demote each other take turns.
    owners = membership.workspace.memberships.filter(role=Role.OWNER, user__is_active=True).select_for_update(
        of=["self"]
    )
    if list(owners.order_by("pk")) == [membership]:
        raise Refusal("last_owner", _("A workspace needs an owner. Make someone else an owner first."), 409)


@transaction.atomic
def set_role(membership: Membership, role: Role, actor: User) -> None:
    if role != Role.OWNER:
        _require_another_owner(membership)
    membership.role = role
    if Membership.objects.filter(pk=membership.pk).exclude(role=role).update(role=role):
        record(actor, "member.set", membership)


@transaction.atomic
def remove(membership: Membership, actor: User) -> None:
    _require_another_owner(membership)
    end(membership, actor)


def end(membership: Membership, actor: User) -> None:
    """Its tokens, invitations, live runs and open streams end with it."""
    record(actor, "member.removed", membership)
    membership.delete()
    signals.access_revoked.send(Membership, workspace=membership.workspace, user=membership.user)
