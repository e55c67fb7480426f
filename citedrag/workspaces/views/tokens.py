from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from citedrag.workspaces import access, audit, links, tokens
from citedrag.workspaces.forms import TokenForm
from citedrag.workspaces.models import Role, Token, Workspace


def _manageable(request: Any, workspace: Workspace) -> QuerySet[Token]:
    """A member's own; for owners, everyone's."""
    every = Token.objects.filter(membership__workspace=workspace).select_related("membership__user")
    return every if request.role == Role.OWNER else every.filter(membership__user=request.user)


@access.workspace_view()
@never_cache
def index(request: Any, workspace: Workspace) -> HttpResponse:
    form, secret = TokenForm(request.POST or None, request.role), None
    if form.is_valid():
        secret = tokens.issue(workspace.memberships.get(user=request.user), **form.cleaned_data)
        audit.record(request.user, "token.created", workspace, name=form.cleaned_data["name"])
        form = TokenForm(None, request.role)
    listed = _manageable(request, workspace).order_by("-created_at")
    context = {"form": form, "secret": secret, "tokens": listed, "origin": links.origin(request)}
    return render(request, "workspaces/tokens.html", context)


@access.workspace_view()
@require_POST
def revoke(request: Any, workspace: Workspace, token_id: UUID) -> HttpResponse:
    tokens.revoke(get_object_or_404(_manageable(request, workspace), pk=token_id), request.user)
    return redirect("workspaces:tokens", workspace.slug)
