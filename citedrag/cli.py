"""The `citedrag` command: Django's commands, each given the database, models and workers that it needs.

A command says what it needs with class attributes: `needs_database` and `needs_migrations` (both true unless
set), `needs_models` and `needs_workers` (a tuple of queues).
"""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import django
from django.core.management import BaseCommand, ManagementUtility, get_commands, load_command_class

from citedrag import home
from citedrag.disk import disk_full, is_disk_full
from citedrag.errors import Refusal

DJANGO_WITHOUT_DATABASE = {"check", "compilemessages", "diffsettings", "findstatic", "makemessages"}
DJANGO_WITHOUT_MIGRATIONS = {"dbshell", "makemigrations", "showmigrations", "sqlmigrate"}
OWN_PACKAGES = ("citedrag", "runs", "sources")


class Utility(ManagementUtility):
    def fetch_command(self, subcommand: str) -> BaseCommand:
        command = super().fetch_command(subcommand)
        # Around `execute`, so that --help and a mistyped option start nothing.
        command.execute = partial(_execute, command, subcommand, command.execute)  # type: ignore[method-assign]
        return command

    def main_help_text(self, commands_only: bool = False) -> str:
        if commands_only:
            return super().main_help_text(commands_only)
        own = {name: app for name, app in sorted(get_commands().items()) if app.split(".")[0] in OWN_PACKAGES}
        lines = [f"  {name:<21}{load_command_class(app, name).help}" for name, app in own.items()]
        more = "`citedrag COMMAND --help` says more. Django's own commands work too: `citedrag help --commands`."
        return "\n".join(["usage: citedrag COMMAND [OPTIONS]", "", *lines, "", more])


def _execute(command: BaseCommand, name: str, execute: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    from citedrag.server import services

    with ExitStack() as stack:
        embedded = None
        if getattr(command, "needs_database", name not in DJANGO_WITHOUT_DATABASE):
            migrate = getattr(command, "needs_migrations", name not in DJANGO_WITHOUT_MIGRATIONS)
            embedded = stack.enter_context(services.database(migrate))
        queues = getattr(command, "needs_workers", ())
        if queues or getattr(command, "needs_models", False):
            services.models()
        if queues:
            stack.enter_context(services.workers(queues, embedded))
        return execute(*args, **options)


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "citedrag.settings"
    if sys.argv[1:2] != ["serve"]:
        os.environ.setdefault("CITEDRAG_LOG_LEVEL", "warning")
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
            signal.signal(stop, lambda number, frame: sys.exit(128 + number))
    try:
        home.prepare(home.locate())
        django.setup()
        if sys.argv[1:] in (["--version"], ["version"]):
            from citedrag.server import releases

            print(releases.current())
        else:
            Utility(["citedrag", *sys.argv[1:]]).execute()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Refusal as refusal:
        sys.exit(refusal.message)
    except Exception as error:
        if is_disk_full(error):
            sys.exit(disk_full().message)
        raise
