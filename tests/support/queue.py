"""Runs queued tasks in the test's own process, through the same claim and handlers as a worker."""

from citedrag.dispatch import execution, tasks


def claim(queue):
    """The oldest task, now RUNNING, or None."""
    claimed = tasks.claim_next(queue, "test")
    return claimed and claimed[0]


def drain(queue):
    """Returns how many tasks ran. Answers use threads, so they need `django_db(transaction=True)`."""
    count = 0
    while task := claim(queue):
        execution.perform(task)
        count += 1
    return count
