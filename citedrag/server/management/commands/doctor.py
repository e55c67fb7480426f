import json
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from typing import Any

from citedrag.server import keys, releases, services
from citedrag.server.doctor import contents, machine, outside
from citedrag.server.doctor.findings import Finding, attempt, failed, ok
from citedrag.workspaces.commands import RefusingCommand


class Command(RefusingCommand):
    help = "Check the database, workers, models, providers, sources, disk, files and index, and say how to mend them."
    needs_database = False  # a database that does not start is something to report

    def add_arguments(self, parser: ArgumentParser) -> None:
        for option, meaning in {
            "--json": "print the findings as JSON",
            "--offline": "do not call chat models and sources",
            "--verify-files": "read every stored file and compare it with its checksum",
            "--clear-orphans": "delete stored files that belong to no paper",
            "--rebuild-index": "rebuild this host's keyword indexes and queue missing vectors",
            "--accept-key": "go on with this host's secret key; API keys saved under another must be entered again",
        }.items():
            parser.add_argument(option, action="store_true", help=meaning)

    def handle(self, *args: Any, **options: Any) -> None:
        self.as_json = options["json"]
        self.findings: list[dict[str, str]] = []
        self._run("disk", machine.disk)
        self._run("models", machine.models)
        with ExitStack() as held:
            if self._run("database", partial(self._open_database, held)):
                self._examine(**options)
        healthy = all(finding["status"] != "failed" for finding in self.findings)
        if self.as_json:
            self.stdout.write(json.dumps({"ok": healthy, "findings": self.findings}, ensure_ascii=False))
        if not healthy:
            sys.exit(1)

    def _open_database(self, held: ExitStack) -> Iterator[Finding]:
        held.enter_context(services.database(migrate=False))
        if pending := releases.pending_migrations():
            yield failed(f"{pending} migrations have not been applied.", "Run `citedrag serve` or `citedrag migrate`.")

    def _examine(self, **options: Any) -> None:
        if options["accept_key"]:
            keys.adopt()
            self._run("repair", lambda: [ok("This host's secret key is now the installation's.")])
        if options["clear_orphans"]:
            self._run("repair", contents.clear_orphans)
        if options["rebuild_index"]:
            self._run("repair", contents.rebuild_indexes)
        self._run("database", machine.database)
        self._run("workers", machine.workers)
        self._run("files", partial(contents.stored_files, options["verify_files"]))
        self._run("index", contents.indexes)
        if not options["offline"]:
            self._run("providers", outside.providers)
            self._run("sources", outside.sources)

    def _run(self, area: str, check: Callable[[], Iterable[Finding]]) -> bool:
        passed = True
        for finding in attempt(check):
            passed &= finding.status != "failed"
            self.findings.append({"area": area, **asdict(finding)})
            if not self.as_json:
                self._show(area, finding)
        return passed

    def _show(self, area: str, finding: Finding) -> None:
        colour = {"ok": self.style.SUCCESS, "warning": self.style.WARNING, "failed": self.style.ERROR}[finding.status]
        self.stdout.write(f"{colour(finding.status.ljust(8))} {area:<10} {finding.message}")
        if finding.mend:
            self.stdout.write(" " * 20 + finding.mend)
