"""The one-time link that makes the first administrator."""

from django.db import connection, transaction
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.workspaces import audit
from citedrag.workspaces.models import Membership, Role, User, Workspace
from citedrag.workspaces.operations import create_workspace, free_slug


def _token() -> str | None:
    # Derived from the secret key, so every host prints the same link and none is stored.
    if User.objects.filter(is_staff=True).exists():
        return None
    return salted_hmac("citedrag.setup", "first administrator", algorithm="sha256").hexdigest()[:40]


def first_admin_path() -> str | None:
    token = _token()
    return token and f"/setup/{token}"


def check_link(token: str) -> None:
    expected = _token()
    if not expected or not constant_time_compare(token, expected):
        message = _("This set-up link is used or wrong. Sign in, or use the link that the server printed.")
        raise Refusal("setup_link_invalid", message, 404)


@transaction.atomic
def create_first_admin(token: str, user: User) -> None:
    """Save the user as the administrator, and as an owner of any workspace that commands made before."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('citedrag.setup'))")
    check_link(token)
    user.is_staff = user.is_superuser = True
    user.save()
    audit.record(user, "user.added", user=user.username, changed={"is_staff": True})
    existing = Workspace.objects.all()
    Membership.objects.bulk_create(Membership(user=user, workspace=each, role=Role.OWNER) for each in existing)
    if not existing:
        name = _("My papers")
        create_workspace(free_slug(name), name, [user], user)
