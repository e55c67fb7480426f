from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from citedrag.errors import Refusal
from citedrag.workspaces import access, operations
from citedrag.workspaces.forms import NewWorkspaceForm, WorkspaceSettingsForm
from citedrag.workspaces.models import Role, Workspace


@login_required
def home(request: Any) -> HttpResponse:
    if workspace := request.user.workspaces.first():
        return redirect(workspace)
    return redirect("workspaces:create") if request.user.is_staff else render(request, "workspaces/nowhere.html")


@access.staff_view  # a workspace of one's own would be a way round budgets and invitations
def create(request: Any) -> HttpResponse:
    form = NewWorkspaceForm(request.POST or None)
    if form.is_valid():
        name = form.cleaned_data["name"]
        return redirect(operations.create_workspace(operations.free_slug(name), name, [request.user], request.user))
    return render(request, "workspaces/create.html", {"form": form})


@access.workspace_view(Role.OWNER)
def settings(request: Any, workspace: Workspace) -> HttpResponse:
    form = WorkspaceSettingsForm(request.POST or None, instance=Workspace.objects.get(pk=workspace.pk))
    if form.is_valid():
        operations.change_workspace(form.instance, form.changed_data, request.user)
        messages.success(request, _("Saved."))
        return redirect("workspaces:settings", workspace.slug)
    return render(request, "workspaces/settings.html", {"form": form})


def _require_confirmation(request: Any, workspace: Workspace) -> None:
    if request.POST.get("confirm", "").strip() != workspace.slug:
        message = _("Nothing was removed. Type “%(slug)s” to confirm.") % {"slug": workspace.slug}
        raise Refusal("not_confirmed", message, 422)


@access.workspace_view(Role.OWNER)
@require_POST
def clear(request: Any, workspace: Workspace) -> HttpResponse:
    _require_confirmation(request, workspace)
    operations.clear_workspace(workspace, request.user)
    messages.success(request, _("The workspace is empty."))
    return redirect(workspace)


@access.workspace_view(Role.OWNER)
@require_POST
def delete(request: Any, workspace: Workspace) -> HttpResponse:
    _require_confirmation(request, workspace)
    operations.delete_workspace(workspace, request.user)
    messages.success(request, _("The workspace was deleted."))
    return redirect("workspaces:home")
