"""Feeds every open stream of this process from two database connections: one listens, one reads."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

import psycopg

from citedrag.dispatch.database import direct_parameters
from runs.events.log import ACCESS_CHANNEL, EVENTS_CHANNEL

logger = logging.getLogger(__name__)

SELECT = """
SELECT wanted.place, event.seq, event.kind,
    (event.data || jsonb_build_object('run_id', event.run_id, 'attempt', event.attempt, 'seq', event.seq))::text
FROM unnest(%s::uuid[], %s::int[], %s::int[]) WITH ORDINALITY AS wanted(run, attempt, after, place)
CROSS JOIN LATERAL (
    SELECT * FROM runs_event WHERE run_id = wanted.run AND attempt = wanted.attempt AND seq > wanted.after ORDER BY seq
) AS event
ORDER BY wanted.place, event.seq
"""


@dataclass(eq=False, slots=True)
class Subscription:
    run_id: str
    attempt: int
    after: int
    concerns: tuple[str, ...]  # the user, conversation and workspace on which its access rests
    frames: list[bytes] = field(default_factory=list)
    ended: bool = False
    must_recheck: bool = False
    wake: asyncio.Event = field(default_factory=asyncio.Event)


class Hub:
    def __init__(self) -> None:
        self._subscriptions: dict[str, set[Subscription]] = {}
        self.access_changes = 0
        self._behind: set[str] = set()
        self._wake = asyncio.Event()
        self._tasks = [asyncio.create_task(self._keep(work)) for work in (self._listen, self._read)]

    @contextmanager
    def subscribe(self, subscription: Subscription) -> Iterator[None]:
        run_id = subscription.run_id
        self._subscriptions.setdefault(run_id, set()).add(subscription)
        self._catch_up(run_id)
        try:
            yield
        finally:
            self._subscriptions[run_id].remove(subscription)
            if not self._subscriptions[run_id]:
                del self._subscriptions[run_id]

    def _catch_up(self, *run_ids: str) -> None:
        self._behind.update(run_ids)
        self._wake.set()

    def _recheck(self, concerning: str | None) -> None:
        self.access_changes += 1
        for subscriptions in self._subscriptions.values():
            for each in subscriptions:
                if concerning is None or concerning in each.concerns:
                    each.must_recheck = True
                    each.wake.set()

    async def _keep(self, work: Callable[[psycopg.AsyncConnection], Awaitable[None]]) -> None:
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(**direct_parameters(), autocommit=True) as connection:
                    await work(connection)
            except psycopg.Error as error:
                logger.warning("Streams lost the database; trying again: %s", error)
                await asyncio.sleep(0.5)

    async def _listen(self, connection: psycopg.AsyncConnection) -> None:
        await connection.execute(f"LISTEN {EVENTS_CHANNEL}; LISTEN {ACCESS_CHANNEL}")
        self._recheck(None)  # anything may have happened while nobody listened
        self._catch_up(*self._subscriptions)
        async for message in connection.notifies():
            if message.channel == ACCESS_CHANNEL:
                self._recheck(message.payload)
            elif message.payload in self._subscriptions:
                self._catch_up(message.payload)

    async def _read(self, connection: psycopg.AsyncConnection) -> None:
        self._catch_up(*self._subscriptions)
        while await self._wake.wait():
            self._wake.clear()
            behind, self._behind = self._behind, set()
            readers = defaultdict(list)  # streams at the same place share a read
            for run_id in behind:
                for each in self._subscriptions.get(run_id, ()):
                    readers[run_id, each.attempt, each.after].append(each)
            if not readers:
                continue
            cursor = await connection.execute(SELECT, [list(column) for column in zip(*readers, strict=True)])
            groups = list(readers.values())
            for place, seq, kind, data in await cursor.fetchall():
                frame = f"id: {seq}\nevent: {kind}\ndata: {data}\n\n".encode()
                for each in groups[place - 1]:
                    each.frames.append(frame)
                    each.after, each.ended = seq, kind == "end"
                    each.wake.set()


@cache
def hub_of(loop: asyncio.AbstractEventLoop) -> Hub:
    return Hub()
