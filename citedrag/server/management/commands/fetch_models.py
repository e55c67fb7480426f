from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from citedrag import encoders
from citedrag.workspaces.commands import RefusingCommand


class Command(RefusingCommand):
    help = "Download the local models ahead of time, for a machine with no internet."
    needs_database = False
    needs_models = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--english-only", action="store_true", help="leave out the larger models for Chinese")

    def handle(self, *args: Any, english_only: bool, **options: Any) -> None:
        if not english_only:
            for name in (encoders.MULTILINGUAL_EMBEDDER, encoders.MULTILINGUAL_RERANKER):
                encoders.ensure_model(settings.MODELS_DIR, name, self.stdout.write)
        self.stdout.write(f"The models are in {settings.MODELS_DIR}. CITEDRAG_MODELS can name a copy of that folder.")
