"""Tokens used by runs, and the monthly limit of a workspace."""

from uuid import UUID

from django.db.models import Sum
from django.utils import timezone

from citedrag.errors import Refusal
from citedrag.providers.models import Usage
from citedrag.providers.wording import failure
from citedrag.workspaces.models import Workspace


def record(workspace_id: UUID, run_id: UUID, model: str, tokens: int) -> None:
    Usage.objects.create(workspace_id=workspace_id, run_id=run_id, model=model, tokens=tokens)


def calls(run_id: UUID) -> list[tuple[str, int]]:
    """Model and tokens of each call so far, over all of the run's attempts."""
    return list(Usage.objects.filter(run_id=run_id).order_by("id").values_list("model", "tokens"))


def run_tokens(run_id: UUID) -> int:
    return sum(tokens for _model, tokens in calls(run_id))


def used_this_month(workspace: Workspace) -> int:
    start = timezone.localtime().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    rows = Usage.objects.filter(workspace=workspace, created_at__gte=start)
    return rows.aggregate(total=Sum("tokens", default=0))["total"]


def is_spent(workspace: Workspace) -> bool:
    budget = workspace.monthly_token_budget
    return budget is not None and used_this_month(workspace) >= budget


def require(workspace: Workspace) -> None:
    if is_spent(workspace):
        raise Refusal("budget_spent", failure("budget_spent"), 402)
