"""Checks that call the chat models and sources that people have set up."""

from collections.abc import Iterator
from functools import partial

from citedrag.providers import profiles
from citedrag.providers.chat.types import Resolved
from citedrag.providers.models import Profile
from citedrag.server.doctor.findings import Finding, attempt, failed, ok
from sources.connectors.protocol import Connector, SourceError
from sources.imports import origins
from sources.models import Source


def providers() -> Iterator[Finding]:
    saved = Profile.objects.all()
    for profile in saved:
        yield from attempt(partial(_profile, profile))
    if ambient := profiles.from_environment():
        yield _probe(ambient, "Check the CITEDRAG_LLM_* variables.")
    elif not saved:
        yield ok("No chat model is set up, so answers are quotations.")


def _profile(profile: Profile) -> Iterator[Finding]:
    yield _probe(profiles.from_profile(profile), "Edit it in the admin, under Model profiles.")


def _probe(model: Resolved, mend: str) -> Finding:
    from citedrag.providers.probe import probe

    works, message = probe(model)
    return ok(f"{model.name}: {message}") if works else failed(f"{model.name}: {message}", mend)


def sources() -> Iterator[Finding]:
    checkable = [
        source
        for source in Source.objects.select_related("workspace").order_by("workspace__slug", "name")
        if source.connector.entry != "none" and source.connector.check is not Connector.check
    ]
    for source in checkable:
        yield from attempt(partial(_source, source))
    if not checkable:
        yield ok("No source needs a connection.")


def _source(source: Source) -> Iterator[Finding]:
    name = f"{source.workspace.slug}: {source.name or source.connector.label}"
    try:
        with origins.connect(source) as connector:
            yield ok(f"{name}: {connector.check()}")
    except SourceError as error:
        yield failed(f"{name}: {error}", "Change or disconnect it on the workspace's Sources page.")
