"""Sources: finding one, and connecting to it."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any
from uuid import uuid5

from django.db import transaction

from citedrag import crypto
from citedrag.errors import Refusal
from citedrag.workspaces.models import Workspace
from sources.connectors import connector_class
from sources.connectors.protocol import Connector
from sources.models import Source


def secrets_of(source: Source) -> dict[str, str]:
    return json.loads(crypto.decrypt(source.secrets) or "{}")


def settings_of(source: Source) -> dict[str, Any]:
    return source.settings | secrets_of(source)


def set_settings(source: Source, settings: Mapping[str, Any]) -> None:
    secret_fields = connector_class(source.kind).form.secret_fields
    secrets = {name: value for name, value in settings.items() if name in secret_fields and value}
    source.settings = {name: value for name, value in settings.items() if name not in secret_fields}
    source.secrets = crypto.encrypt(json.dumps(secrets)) if secrets else ""


@contextmanager
def connect(source: Source, stop: threading.Event | None = None) -> Iterator[Connector]:
    connector = connector_class(source.kind)(settings_of(source), include_notes=source.include_notes, stop=stop)
    with closing(connector):
        yield connector


def source_for(workspace: Workspace, kind: str, settings: Mapping[str, Any] | None = None, name: str = "") -> Source:
    """The workspace's source with these settings, secrets aside, or else a new one that is not saved yet."""
    new = Source(workspace=workspace, kind=kind, name=name[:200])
    set_settings(new, settings or {})
    if connector_class(kind).single:
        new.id = uuid5(workspace.id, kind)  # so that two first uses at once make one source
    for source in workspace.sources.filter(kind=kind).order_by("created_at"):
        if all((source.settings.get(field) or None) == (value or None) for field, value in new.settings.items()):
            with suppress(Refusal):  # an unreadable key is replaced
                if not new.secrets or secrets_of(new) == secrets_of(source):
                    return source
            source.secrets, source.key_owner = new.secrets, None
            return source
    return new


def keep(source: Source) -> None:
    """Saves a new source from `source_for`, unless someone else has just done so."""
    Source.objects.bulk_create([source], ignore_conflicts=True)


def forget_cache(source: Source) -> None:
    transaction.on_commit(source.connector(source.settings).forget, robust=True)
