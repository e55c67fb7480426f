"""What every page needs for its navigation."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from citedrag.workspaces.models import Role, User


def navigation(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {"oidc_name": settings.OIDC_NAME}
    role = getattr(request, "role", 0)
    return {
        "workspace": getattr(request, "workspace", None),
        "workspaces": user.workspaces.all(),
        "can_edit": role >= Role.EDITOR,
        "is_owner": role >= Role.OWNER,
        "theme": user.theme,
        "oidc_name": settings.OIDC_NAME,
    }
