"""What the management commands share."""

import json
from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.hashers import make_password
from django.core.management.base import BaseCommand, CommandError
from django.core.serializers.json import DjangoJSONEncoder

from citedrag import logs
from citedrag.errors import Refusal
from citedrag.workspaces.models import Membership, Role, User, Workspace


def service_membership(workspace: Workspace) -> Membership:
    """The editor that commands and their tokens act as."""
    # No person can take this name: a colon is not allowed in the usernames that forms accept.
    user, _created = User.objects.get_or_create(
        username=f"scripts:{workspace.slug}", defaults={"is_service": True, "password": make_password(None)}
    )
    return Membership.objects.get_or_create(user=user, workspace=workspace, defaults={"role": Role.EDITOR})[0]


def service_user(workspace: Workspace) -> User:
    return service_membership(workspace).user


class RefusingCommand(BaseCommand):
    """Reports a refusal as one line on standard error, with exit status 1."""

    requires_system_checks: list[str] = []  # they import every view, which costs more than most commands do

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            with logs.log_context(request_id=logs.new_request_id()):
                return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.message) from None


class WorkspaceCommand(RefusingCommand):
    """Subclasses add their own arguments in `add_arguments` and implement `run`."""

    prints_json = True

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        parser: ArgumentParser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--workspace", required=True, metavar="SLUG", help="the workspace's short name")
        if self.prints_json:
            parser.add_argument("--json", action="store_true", help="print the result as JSON")
        return parser

    def handle(self, *args: Any, workspace: str, **options: Any) -> None:
        found = Workspace.objects.filter(slug=workspace).first()
        if found is None:
            known = ", ".join(Workspace.objects.values_list("slug", flat=True)[:20]) or "none yet"
            raise CommandError(
                f"There is no workspace “{workspace}” (existing: {known}). Make one with `citedrag create_workspace`."
            )
        self.run(found, **options)

    def run(self, workspace: Workspace, **options: Any) -> None:
        raise NotImplementedError

    def write_json(self, value: object) -> None:
        self.stdout.write(json.dumps(value, cls=DjangoJSONEncoder, ensure_ascii=False))
