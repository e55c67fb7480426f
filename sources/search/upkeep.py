"""Background work on a workspace's vectors: catch up on passages, build graphs, retire old models."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from citedrag import dispatch, encoders
from citedrag.dispatch.models import Task
from citedrag.errors import Refusal
from citedrag.workspaces.models import Workspace
from sources.search import embedders, lexical, local_models, vectors
from sources.search.apps import UPKEEP_TASK
from sources.search.language import ENGLISH
from sources.search.models import Passage, Space, Vector
from sources.search.spaces import Spaces

BATCH = 64
TURN_SECONDS = 15  # then it queues up again, behind whatever imports are waiting


@dataclass(frozen=True)
class Progress:
    model: str
    language: str
    done: int
    total: int
    error: str

    @property
    def percent(self) -> int:
        return 100 * self.done // self.total if self.total else 0

    @property
    def across_languages(self) -> bool:
        return (self.model, self.language) == (encoders.MULTILINGUAL_EMBEDDER, ENGLISH)


def progress(workspace: Workspace) -> list[Progress]:
    """One entry for each space that is catching up; usually none."""
    pending = Space.objects.filter(workspace=workspace, pending=True).select_related("chosen").order_by("pk")
    return [progress_of(space) for space in pending]


def progress_of(space: Space) -> Progress:
    counts = passages_of(space).aggregate(total=Count("pk"), done=Count("pk", filter=Q(pk__lte=space.filled_to)))
    return Progress(space.model.name, space.language, error=space.error, **counts)


def passages_of(space: Space) -> QuerySet[Passage]:
    return Passage.objects.filter(workspace=space.workspace_id, language=space.language)


def lacking(space: Space) -> QuerySet[Passage]:
    return passages_of(space).exclude(Exists(Vector.objects.filter(space=space, passage=OuterRef("pk"))))


def needs_work(space: Space) -> bool:
    """A space that has failed waits for `sweep`, so that a service that is down is not asked again and again."""
    return (space.pending and not space.error) or _needs_graph(space)


def _needs_graph(space: Space) -> bool:
    return space.written >= vectors.GRAPH_FROM and not space.has_graph


def request(workspace: Workspace) -> None:
    if not _open_tasks(workspace).exists():
        dispatch.enqueue(UPKEEP_TASK, workspace.pk, workspace=workspace)


def _open_tasks(workspace: Workspace) -> QuerySet[Task]:
    statuses = (Task.Status.PENDING, Task.Status.RUNNING)
    return Task.objects.filter(task_type=UPKEEP_TASK, subject_id=str(workspace.pk), status__in=statuses)


def add_vectors(space: Space, rows: list[vectors.Row], *, filled_to: int, whole: bool) -> None:
    """Call it with the workspace locked, and the space read under that lock."""
    if rows:
        vectors.store(space, rows)
        space.dimensions, space.error = len(rows[0][2]), ""
    space.written += len(rows)
    space.filled_to, space.pending = filled_to, not whole
    space.has_been_whole |= whole
    space.save(update_fields=["dimensions", "written", "filled_to", "pending", "has_been_whole", "error"])


def run_task(task: Task) -> None:
    deadline = time.monotonic() + TURN_SECONDS
    workspace = Workspace.objects.filter(pk=task.subject_id).first()
    if workspace and not work(workspace, lambda: not task.stop.is_set() and time.monotonic() < deadline):
        dispatch.enqueue(UPKEEP_TASK, workspace.pk, workspace=workspace)


def work(workspace: Workspace, go_on: Callable[[], bool] = lambda: True) -> bool:
    """Do what is due, asking `go_on` after each batch. Returns whether it reached the end."""
    spaces = Spaces(workspace)
    superseded = spaces.superseded()
    for space in reversed(spaces.all):
        if space.pending and space not in superseded and not all(go_on() for _filled in fill(space)):
            return False
    with transaction.atomic():
        lock(workspace.pk)
        Space.objects.filter(pk__in=[space.pk for space in Spaces(workspace).superseded()]).delete()
    for space in filter(_needs_graph, Space.objects.filter(workspace=workspace)):
        vectors.build_graph(space)
    for space_id in _orphaned_graphs():
        vectors.drop_graph(space_id)
    return not any(map(needs_work, Space.objects.filter(workspace=workspace)))  # imports may have brought more


def fill(space: Space) -> Iterator[int]:
    """Embed the passages that a space lacks, yielding each batch's size. A failure is noted on the space."""
    row = Space.objects.filter(pk=space.pk, pending=True).select_related("chosen")
    try:
        while current := row.first():
            yield _fill_batch(current)
    except Refusal as refusal:
        row.update(error=refusal.message)


def _fill_batch(space: Space) -> int:
    local_models.fetch(space.model, space.language)
    ahead = lacking(space).filter(pk__gt=space.filled_to).order_by("pk")
    batch = list(ahead.values_list("pk", "document", "document__paper__title", "text")[:BATCH])
    embedded = list(embedders.embed_passages(space.model, [row[2:] for row in batch])) if batch else []
    with transaction.atomic():
        lock(space.workspace_id)
        if not (current := Space.objects.filter(pk=space.pk).first()):
            return 0
        if batch:
            embedders.check_dimensions(space.model, current.dimensions, embedded[0])
        # Meanwhile some may have been removed, or filled by another process.
        still = set(lacking(space).filter(pk__in=[row[0] for row in batch]).values_list("pk", flat=True))
        rows = [(row[0], row[1], vector) for row, vector in zip(batch, embedded, strict=True) if row[0] in still]
        reached = max(batch[-1][0] if batch else 0, current.filled_to)
        current.error = ""
        add_vectors(current, rows, filled_to=reached, whole=not ahead.filter(pk__gt=reached).exists())
    return len(batch)


def lock(workspace_id: object) -> None:
    list(Workspace.objects.select_for_update(no_key=True).filter(pk=str(workspace_id)).values("pk"))


def _orphaned_graphs() -> set[int]:
    graphs = set(vectors.graphs())
    return graphs - set(Space.objects.filter(pk__in=graphs).values_list("pk", flat=True))


def follow_chosen_model() -> None:
    """Start on new vectors in every workspace, after staff have changed the embedding model."""
    for workspace in Workspace.objects.filter(pk__in=Space.objects.values("workspace")):
        spaces = Spaces(workspace)
        for language in spaces.languages:
            spaces.ensure_wanted(language, language)
        request(workspace)


def sweep() -> None:
    """Take up work that failed or lost its worker, and clear away what deleted workspaces left."""
    chosen = Q(chosen__active=False)
    due = Space.objects.filter(Q(pending=True) | Q(written__gte=vectors.GRAPH_FROM, has_graph=False) | chosen)
    for workspace in Workspace.objects.filter(pk__in=due.values("workspace")):
        request(workspace)
    if _orphaned_graphs() and (workspace_left := Workspace.objects.first()):
        request(workspace_left)
    lexical.discard_outdated()
