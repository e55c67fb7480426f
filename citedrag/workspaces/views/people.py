"""A workspace's members and invitations."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth import login
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from citedrag.errors import Refusal
from citedrag.workspaces import access, links, members, tokens
from citedrag.workspaces.forms import InvitationForm, NewUserForm
from citedrag.workspaces.models import Role, Workspace

INVITATION_IN_SESSION = "invitation"


@access.workspace_view()
def index(request: Any, workspace: Workspace) -> HttpResponse:
    return _page(request, workspace, InvitationForm())


def _page(request: Any, workspace: Workspace, form: InvitationForm, **made: Any) -> HttpResponse:
    context = {
        "memberships": workspace.memberships.filter(user__is_service=False)
        .select_related("user")
        .order_by("-role", "user__username"),
        "invitations": members.open_invitations().filter(sender__workspace=workspace),
        "roles": Role.choices,
        "form": form,
    }
    return render(request, "workspaces/members.html", context | made)


@access.workspace_view(Role.OWNER)
@require_POST
@never_cache
def invite(request: Any, workspace: Workspace) -> HttpResponse:
    if not (form := InvitationForm(request.POST)).is_valid():
        return _page(request, workspace, form)
    invitation, secret = members.invite(workspace.memberships.get(user=request.user), **form.cleaned_data)
    link = links.origin(request) + reverse("workspaces:invitation", args=[secret])
    return _page(request, workspace, InvitationForm(), link=link, mailed=links.mail_invitation(invitation, link))


@access.workspace_view(Role.OWNER)
@require_POST
def withdraw(request: Any, workspace: Workspace, invitation_id: UUID) -> HttpResponse:
    invitation = get_object_or_404(members.open_invitations(), sender__workspace=workspace, pk=invitation_id)
    members.withdraw(invitation, request.user)
    return redirect("workspaces:members", workspace.slug)


@access.workspace_view(Role.OWNER)
@require_POST
def set_role(request: Any, workspace: Workspace, user_id: int) -> HttpResponse:
    membership = get_object_or_404(workspace.memberships, user=user_id, user__is_service=False)
    if request.POST.get("role") not in map(str, Role.values):
        raise Refusal("bad_role", _("Choose a role from the list."))
    members.set_role(membership, Role(int(request.POST["role"])), request.user)
    messages.success(request, _("Saved."))
    return redirect("workspaces:members", workspace.slug)


@access.workspace_view()
@require_POST
def remove(request: Any, workspace: Workspace, user_id: int) -> HttpResponse:
    """Owners remove anyone, and anyone may leave."""
    leaving = user_id == request.user.pk
    access.require(request.user, workspace, Role.VIEWER if leaving else Role.OWNER)
    membership = get_object_or_404(workspace.memberships, user=user_id)
    members.remove(membership, request.user)
    messages.success(request, _("%(name)s is no longer a member.") % {"name": membership.user})
    return redirect("workspaces:home") if leaving else redirect("workspaces:members", workspace.slug)


@never_cache
def invitation(request: Any, secret: str) -> HttpResponse:
    found = members.find_invitation(tokens.digest(secret))
    is_new = not request.user.is_authenticated
    if not is_new and found.sender.workspace.memberships.filter(user=request.user, role__gte=found.role).exists():
        messages.info(request, _("You are a member already. The invitation still works for someone else."))
        return redirect(found.sender.workspace)
    form = NewUserForm(request.POST or None) if is_new else None
    if request.method == "POST" and (form is None or form.is_valid()):
        membership = members.accept(found, form.save(commit=False) if form else request.user)
        if is_new:
            login(request, membership.user)
        return redirect(membership.workspace)
    if is_new:
        request.session[INVITATION_IN_SESSION] = found.digest  # for coming back from an identity provider
    return render(request, "workspaces/invitation.html", {"invitation": found, "form": form})
