from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand


class Command(BaseCommand):
    help = "Download the local models ahead of time, for a machine with no internet."
    requires_system_checks: list[str] = []
    needs_database = False
    needs_models = True

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"The models are in {settings.MODELS_DIR}.")
