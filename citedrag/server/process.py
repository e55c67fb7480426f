"""What the supervisor runs for each role: `python -m citedrag.server.process ROLE LIFELINE [LISTENER]`."""

import gc
import os
import sys

import django
from django.conf import settings

from citedrag.server.lifeline import Lifeline

IMPORTS_NICENESS = 10


def main(role: str, lifeline_descriptor: str, listener_descriptor: str = "") -> None:
    lifeline = Lifeline(int(lifeline_descriptor))
    gc.disable()  # start-up makes little garbage, and looking for it is a good part of the time
    django.setup()
    if role == "web":
        from citedrag.server.web import daemon

        daemon.run(int(listener_descriptor), lifeline)
    else:
        _run_cluster(role, lifeline)


def _run_cluster(queue: str, lifeline: Lifeline) -> None:
    from citedrag.dispatch.cluster import Cluster
    from sources.search import query

    class SupervisedCluster(Cluster):
        def spawn_cluster(self) -> None:
            if queue == "answers":
                query.warm()  # before the fork, so that the workers share one copy
            gc.freeze()  # so that workers share what is loaded, instead of copying it as they collect
            gc.enable()
            if queue == "imports":
                os.nice(IMPORTS_NICENESS)  # it may use every core, but gives way to answers and pages
            super().spawn_cluster()

        def status(self) -> str:
            lifeline.pulse()  # django-q2 asks on each round of its guard loop
            return super().status()

    SupervisedCluster(queue, settings.WORKERS[queue]).serve()


if __name__ == "__main__":
    main(*sys.argv[1:])
