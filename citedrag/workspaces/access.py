"""The one access check. Outsiders get 404, so that they learn nothing; members with too low a role get 403."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpResponseBase
from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.workspaces.models import Membership, Role, User, Workspace

View = Callable[..., HttpResponseBase]


def not_found() -> Refusal:
    return Refusal("not_found", _("This does not exist, or you have no access to it."), 404)


def membership_for(user: User, slug: str, role: Role = Role.VIEWER) -> Membership:
    memberships = Membership.objects.select_related("workspace")
    membership = memberships.filter(user=user.pk, user__is_active=True, workspace__slug=slug).first()
    if membership is None:
        raise not_found()
    if membership.role < role:
        message = _("This needs the role %(role)s. Ask an owner of the workspace.") % {"role": role.label}
        raise Refusal("forbidden", message, 403)
    return membership


def workspace_for(user: User, slug: str, role: Role = Role.VIEWER) -> Workspace:
    return membership_for(user, slug, role).workspace


def require(user: User, workspace: Workspace, role: Role = Role.VIEWER) -> None:
    membership_for(user, workspace.slug, role)


def workspace_view(role: Role = Role.VIEWER) -> Callable[[View], View]:
    """Turn `(request, slug, ...)` into `view(request, workspace, ...)` for members who have the role."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: Any, slug: str, **kwargs: Any) -> HttpResponseBase:
            membership = membership_for(request.user, slug, role)
            request.workspace, request.role = membership.workspace, Role(membership.role)
            return view(request, membership.workspace, **kwargs)

        return login_required(checked)

    return decorate


def staff_view(view: View) -> View:
    @wraps(view)
    def checked(request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_staff:
            raise Refusal("forbidden", _("Only staff can do this. Ask an administrator."), 403)
        return view(request, *args, **kwargs)

    return login_required(checked)
