"""What the import commands share: progress, --json, --dry-run and the exit status."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from django.core.management.base import CommandError
from tqdm import tqdm

from citedrag.errors import Refusal
from citedrag.workspaces.commands import WorkspaceCommand, service_user
from citedrag.workspaces.models import Workspace
from sources.connectors.protocol import SourceError, word
from sources.imports import configuring, jobs, origins, results
from sources.imports.listing import Listing, Selection
from sources.models import ImportItem, ImportJob, Source

POLL_SECONDS = 0.1


class ImportCommand(WorkspaceCommand):
    """Subclasses add their own arguments and implement `selections`."""

    needs_workers: tuple[str, ...] = ("imports",)

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--dry-run", action="store_true", help="list what would happen, and change nothing")
        return parser

    def selections(self, workspace: Workspace, **options: Any) -> Iterable[tuple[Source, Selection]]:
        raise NotImplementedError

    def run(self, workspace: Workspace, **options: Any) -> None:
        self.errors: list[dict[str, Any]] = []  # of whole listings
        self.unchanged = 0
        chosen = self.selections(workspace, **options)
        try:
            rows = (
                self._forecast(chosen) if options["dry_run"] else self._import(workspace, chosen, options["verbosity"])
            )
        except SourceError as error:
            rows, self.errors = [], [error.stored]
        if options["json"]:
            items, errors = map(results.outcome_json, rows), map(results.error_json, self.errors)
            self.write_json({"items": list(items), "unchanged": self.unchanged, "errors": list(errors)})
        else:
            self._report(rows, options["dry_run"], every=options["dry_run"] or options["verbosity"] > 1)
        if self.errors:
            raise CommandError(" ".join(map(word, self.errors)))
        if failed := sum(row.status == ImportItem.Status.FAILED for row in rows):
            raise CommandError(f"{failed} of {len(rows)} items failed.")

    def _forecast(self, chosen: Iterable[tuple[Source, Selection]]) -> list[ImportItem]:
        rows: list[ImportItem] = []
        for source, selection in chosen:
            with origins.connect(source) as connector:
                listed = Listing(source, connector, selection)
                rows += results.forecast(listed)
                self.unchanged += listed.unchanged
        return rows

    def _import(
        self, workspace: Workspace, chosen: Iterable[tuple[Source, Selection]], verbosity: int
    ) -> list[ImportItem]:
        user, started = service_user(workspace), []
        try:
            for source, selection in chosen:
                configuring.save(source, user)
                started.append(jobs.start(source, user, selection))
            self._wait(started, verbosity)
        except BaseException:
            for job in started:
                jobs.cancel(job, user)
            raise
        rows: list[ImportItem] = []
        for job in started:
            if not (ended := ImportJob.objects.filter(pk=job.pk).exclude(status=ImportJob.Status.CANCELLED).first()):
                raise Refusal("import_cancelled", "Someone cancelled the import, or cleared the workspace.")
            rows += results.outcomes(ended)
            self.unchanged += ended.unchanged
            self.errors += [ended.error] if ended.error else []
        return rows

    def _wait(self, started: Sequence[ImportJob], verbosity: int) -> None:
        rows = ImportItem.objects.filter(job__in=started)
        unfinished = ImportJob.objects.filter(pk__in=[job.pk for job in started], finished_at=None)
        # disable=None: only on a terminal
        with tqdm(desc="Importing", unit=" items", leave=False, disable=None if verbosity else True) as bar:
            while unfinished.exists():
                if not bar.disable:
                    bar.total = rows.count()
                    bar.update(bar.total - rows.filter(status__in=ImportItem.OPEN).count() - bar.n)
                    bar.refresh()
                time.sleep(POLL_SECONDS)

    def _report(self, rows: Sequence[ImportItem], dry_run: bool, every: bool) -> None:
        for row in rows:
            if every or row.errors:
                self.stdout.write(_printable(f"{row.status:8} {row.label or row.key}"))
            for problem in row.problems:
                self.stdout.write(_printable(" " * 9 + ": ".join(filter(None, problem))))
        tally = Counter(str(row.status) for row in rows)
        summary = ", ".join(f"{tally[str(status)]} {status}" for status in ImportItem.OUTCOMES)
        summary += f", {self.unchanged} unchanged" if self.unchanged else ""
        self.stdout.write(f"Dry run, nothing changed: {summary}." if dry_run else f"{summary}.")


def _printable(text: str) -> str:
    """A file's name must not drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
