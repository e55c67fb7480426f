"""Whether the clusters answer, read from their workers' heartbeats."""

import socket
from datetime import timedelta

import psutil
from django.db.models import QuerySet
from django.db.models.functions import Now

from citedrag.dispatch import registry, tasks, watchdog
from citedrag.dispatch.models import Worker

WEDGED_AFTER = timedelta(seconds=30)


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=Now() - tasks.LEASE)


def queues_served() -> dict[str, bool]:
    """For each queue, whether a worker on any host is taking its tasks."""
    served = set(live_workers().values_list("queue", flat=True))
    return {queue: queue in served for queue in registry.QUEUES}


def queue_depths() -> dict[str, int]:
    return {queue: tasks.waiting(queue).count() for queue in registry.QUEUES}


def _workers_of(cluster_pid: int) -> QuerySet[Worker]:
    return Worker.objects.filter(host=socket.gethostname(), cluster_pid=cluster_pid)


def is_ready(cluster_pid: int) -> bool:
    return (_workers_of(cluster_pid) & live_workers()).exists()


def is_wedged(cluster_pid: int) -> bool:
    """True if a worker of this host's cluster has long been silent although the database was up."""
    long_ago = Now() - WEDGED_AFTER
    silent = _workers_of(cluster_pid).alias(up=watchdog.DATABASE_START).filter(seen_at__lt=long_ago, up__lt=long_ago)
    # A worker that died while the database was away leaves its row behind, though it has been replaced.
    return any(psutil.pid_exists(pid) for pid in silent.values_list("pid", flat=True))


def cluster_ended(cluster_pid: int) -> None:
    """Call once all its processes are gone: its tasks are then taken back without waiting for their leases."""
    watchdog.bury(_workers_of(cluster_pid))
