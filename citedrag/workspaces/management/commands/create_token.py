from argparse import ArgumentParser
from typing import Any

from citedrag.workspaces import audit, tokens
from citedrag.workspaces.commands import WorkspaceCommand, service_membership
from citedrag.workspaces.models import Role, Workspace


class Command(WorkspaceCommand):
    help = "Print a new API token of the workspace's service member, who has editor rights."
    prints_json = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--name", default="Command line", help="how the token is listed")
        parser.add_argument("--read-only", action="store_true", help="read and ask, but do not change the library")

    def run(self, workspace: Workspace, **options: Any) -> None:
        name = options["name"][:100]
        secret = tokens.issue(service_membership(workspace), name, Role.VIEWER if options["read_only"] else Role.EDITOR)
        audit.record(None, "token.created", workspace, name=name)
        self.stdout.write(secret)
