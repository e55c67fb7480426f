"""django-q2's database queue, made first-in first-out and woken by NOTIFY instead of polling."""

from typing import Any

from django.db import connection
from django_q.brokers.orm import ORM
from django_q.models import OrmQ

from citedrag.dispatch.database import notify


def queue_channel(queue: str) -> str:
    return f"queue_{queue}"


class Broker(ORM):
    @staticmethod
    def get_connection(list_key: str | None = None) -> Any:
        return OrmQ.objects.all()

    def enqueue(self, task: str) -> int:
        entry_id = super().enqueue(task)
        notify(queue_channel(self.list_key))
        return entry_id

    def dequeue(self) -> list[tuple[int, str]]:
        """Remove and return the oldest entry. The caller claims its task in the same transaction."""
        with connection.cursor() as cursor:
            cursor.execute(
                """DELETE FROM django_q_ormq WHERE id = (
                       SELECT id FROM django_q_ormq WHERE key = %s ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
                   ) RETURNING id, payload""",
                [self.list_key],
            )
            return cursor.fetchall()
