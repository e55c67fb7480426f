"""Bearer tokens. A token opens one workspace, with the lower of its own scope and its member's role."""

from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _
from ninja.security import HttpBearer

from citedrag.errors import Refusal
from citedrag.workspaces import access, tokens
from citedrag.workspaces.models import Role, Token, Workspace


class BearerToken(HttpBearer):
    """Leaves the `Token` in `request.auth`."""

    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        return tokens.authenticate(token)


def workspace_of(request: Any, slug: str, role: Role = Role.VIEWER) -> Workspace:
    token: Token = request.auth
    if token.workspace.slug != slug:
        raise access.not_found()
    if token.role < role:
        raise Refusal("forbidden", _("This token can only read and ask. Use one that may change the library."), 403)
    return token.workspace


def require_own_or_editor(request: Any, author_id: int) -> None:
    """A token that only reads has none of the rights that its member's role gives over others' conversations."""
    if author_id != request.auth.user.pk:
        workspace_of(request, request.auth.workspace.slug, Role.EDITOR)
