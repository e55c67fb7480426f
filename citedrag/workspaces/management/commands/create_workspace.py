from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError

from citedrag.workspaces.commands import RefusingCommand
from citedrag.workspaces.models import User, Workspace
from citedrag.workspaces.operations import create_workspace


class Command(RefusingCommand):
    help = "Create a workspace, owned by the administrators."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG", help="short name: letters, digits, hyphens and underscores")
        parser.add_argument("--name", help="the name that pages show (default: the short name)")

    def handle(self, *args: Any, slug: str, name: str | None, **options: Any) -> None:
        name = name or slug
        try:
            Workspace(slug=slug, name=name).clean_fields()
        except ValidationError as error:
            raise CommandError(error.messages[0]) from None
        create_workspace(slug, name, list(User.objects.filter(is_staff=True)))
        self.stdout.write(f"Created workspace {slug}.")
