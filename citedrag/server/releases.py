"""Tells which release data comes from, and refuses what a newer one wrote."""

import re
from collections.abc import Iterable
from importlib.metadata import version

from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from citedrag import home
from citedrag.errors import Refusal

MARKER = "release"
OPTIONAL_APPS = ("account", "socialaccount")  # single sign-on: its tables stay when it is switched off


def current() -> str:
    return version("citedrag")


def numbers(release: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", release)[:3]]


def recorded() -> str:
    marker = settings.HOME / MARKER
    return marker.read_text(errors="replace").strip() if marker.exists() else ""


def record() -> None:
    if recorded() != current():
        home.write_private(settings.HOME / MARKER, current())


def check_data_folder() -> None:
    """Runs before the database starts, so that a refused folder stays as it is."""
    if numbers(found := recorded()) > numbers(current()):
        raise Refusal(
            "newer_data",
            f"The data folder {settings.HOME} was last used by citedrag {found} and this is {current()}; "
            f"install {found} or later, or restore a backup into a new CITEDRAG_HOME.",
        )


def check_known(applied: Iterable[tuple[str, str]], what: str, loader: MigrationLoader | None = None) -> None:
    on_disk = (loader or MigrationLoader(None)).disk_migrations
    known = {*on_disk, *(old for migration in on_disk.values() for old in migration.replaces)}
    if unknown := sorted(key for key in applied if key not in known and key[0] not in OPTIONAL_APPS):
        raise Refusal(
            "newer_data",
            f"{what} has a migration that citedrag {current()} does not know ({'.'.join(unknown[-1])}); "
            "install the newer release that wrote it.",
        )


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    check_known(executor.loader.applied_migrations, "The database", executor.loader)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))
