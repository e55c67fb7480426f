import time
import uuid
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from citedrag.dispatch.database import patiently
from citedrag.workspaces.commands import WorkspaceCommand, service_user
from citedrag.workspaces.models import Workspace
from runs import lifecycle, plain_text, serialize
from runs.submission import Submission, submit


class Command(WorkspaceCommand):
    help = "Ask a question of a workspace's papers."
    needs_workers = ("answers",)

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("question", nargs="+")
        parser.add_argument("--session", type=uuid.UUID, metavar="ID", help="follow up in this conversation")
        parser.add_argument("--profile", metavar="ID", help="a model profile's id, or “quotes” for quotations only")

    def run(self, workspace: Workspace, **options: Any) -> None:
        question = " ".join(options["question"])
        submission = Submission(uuid.uuid4().hex, question, options["session"], provider_profile_id=options["profile"])
        run, _created = submit(workspace, service_user(workspace), submission)
        try:
            while run.is_active:
                time.sleep(0.05)
                patiently(run.refresh_from_db)
        except (KeyboardInterrupt, SystemExit):
            lifecycle.abandon(run)
            raise
        except run.DoesNotExist:
            raise CommandError("The conversation was deleted before it was answered.") from None
        if options["json"]:
            self.write_json(serialize.run_json(run))
        elif run.committed:
            self.stdout.write(plain_text.answer(run))
        if not run.committed:
            raise CommandError(f"Run {run.id} is {run.status}. {run.error_message}".strip())
