from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from citedrag.dispatch import registry
from citedrag.dispatch.cluster import Cluster


class Command(BaseCommand):
    help = "Run the workers of one queue. `serve` does this for you."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=registry.QUEUES)

    def handle(self, *args: Any, queue: str, **options: Any) -> None:
        Cluster(queue, settings.WORKERS[queue]).serve()
