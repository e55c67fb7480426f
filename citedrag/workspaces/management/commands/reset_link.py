from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from citedrag.workspaces import audit, links
from citedrag.workspaces.commands import RefusingCommand
from citedrag.workspaces.models import User


class Command(RefusingCommand):
    help = "Print a one-time link with which someone sets a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        if not (user := User.objects.filter(username=username, is_service=False).first()):
            staff = ", ".join(User.objects.filter(is_staff=True).values_list("username", flat=True)) or "none yet"
            raise CommandError(f"There is no user “{username}” (administrators: {staff}).")
        audit.record(None, "user.reset_link_made", user=username)
        if not settings.PUBLIC_URL:
            self.stderr.write("Put the server's address, such as http://127.0.0.1:8000, before this path:", str)
        self.stdout.write(settings.PUBLIC_URL + links.reset_path(user))
