"""Clients that retry, cancel and reconnect while processes are killed, frozen and restarted around them.

The seed decides what each client does, and which fault strikes at which submission.
"""

import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

import httpx2
import psutil
import psycopg

from runs.conversations import CHECKPOINT_TABLES
from tests.support import streams
from tests.support.chat_standin import Reply
from tests.support.lab import QUESTION, frozen
from tests.support.stack import is_alive, wait_for

CLIENTS = 12
PATIENCE_SECONDS = 240

# A witness that shares no code with the fence: it notes, as each write commits, whether its run was still running.
WITNESS = """
CREATE TABLE late_writes (run text, into_table text);
CREATE FUNCTION note_late_write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO late_writes SELECT id, TG_TABLE_NAME FROM runs_run
    WHERE id = NEW.thread_id::uuid AND status <> 'running';
    RETURN NULL;
END $$;
""" + "".join(
    f"CREATE CONSTRAINT TRIGGER witness AFTER INSERT OR UPDATE ON {table} INITIALLY DEFERRED "
    "FOR EACH ROW EXECUTE FUNCTION note_late_write();"
    for table in CHECKPOINT_TABLES
)


@dataclass
class Client:
    name: str
    mode: str
    copies: int
    cancel_after: int | None  # events
    run_ids: set = field(default_factory=set)
    events: list = field(default_factory=list)
    cancelled: bool = False  # the server said so


class Chaos:
    def __init__(self, lab, seed, runs, runs_per_fault):
        self.lab, self.chance, self.runs_per_fault = lab, random.Random(seed), runs_per_fault
        self.clients = [
            Client(
                f"chaos-{number}",
                mode="research" if self.chance.random() < 0.1 else "ask",
                copies=self.chance.choice([1, 1, 2, 3]),
                cancel_after=self.chance.randrange(30) if self.chance.random() < 0.3 else None,
            )
            for number in range(runs)
        ]
        self.faults = Counter()

    def run(self):
        """Gives the broken rules, each with the names of the runs that broke it."""
        self.lab.stack.sql(WITNESS)
        self.lab.chat.always("answer", Reply(delay=0.04))
        kinds = [self.kill_worker, self.freeze_worker, self.kill_web, self.restart_database]
        kinds += [self.kill_cluster, self.kill_database, self.kill_worker]
        schedule = [fault for _ in self.clients for fault in self.chance.sample(kinds, len(kinds))]
        room, working = threading.Semaphore(CLIENTS), []
        with ThreadPoolExecutor(CLIENTS + 1) as pool:
            striking = None
            for number, client in enumerate(self.clients, 1):
                room.acquire()
                working.append(pool.submit(self._behave, client))
                working[-1].add_done_callback(lambda _: room.release())
                if number % self.runs_per_fault == 0:
                    if striking:
                        striking.result()
                    striking = pool.submit(self._strike, schedule.pop(0), self.chance.uniform(0.2, 0.8))
                    working.append(striking)
        for each in working:
            each.result()
        busy = """SELECT 1 FROM dispatch_task WHERE finished_at IS NULL
                  UNION SELECT 1 FROM dispatch_worker WHERE busy > 0 AND seen_at > now() - interval '15 seconds'"""
        wait_for(lambda: not self._sql(busy), "every task to end")
        return self._broken_rules()

    # Faults

    def _strike(self, fault, delay):
        time.sleep(delay)
        with suppress(psutil.NoSuchProcess):
            fault()
            self.faults[fault.__name__] += 1
        wait_for(self.lab.stack.healthy, f"the server to recover from {fault.__name__}", PATIENCE_SECONDS)

    def _busiest_worker(self):
        held = Counter(
            int(name.split(":")[-2])
            for (name,) in self._sql("SELECT worker FROM dispatch_task WHERE status = 'RUNNING'")
        )
        return max(wait_for(lambda: self.lab.stack.workers("answers")), key=lambda worker: held[worker.pid])

    def _leader(self, role):
        return wait_for(lambda: self.lab.stack.leader(role), role)

    def kill_worker(self):
        self._busiest_worker().kill()

    def freeze_worker(self):
        worker = self._busiest_worker()
        leased = f"SELECT 1 FROM dispatch_task WHERE status = 'RUNNING' AND worker LIKE '%:{worker.pid}:%'"
        with frozen(worker):
            wait_for(lambda: not (is_alive(worker) and self._sql(leased)), "its leases to run out")
            time.sleep(2)  # so that some of its runs have been finished by another, and some not yet

    def kill_cluster(self):
        for process in [self._leader("answers"), *self.lab.stack.workers("answers")]:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def kill_web(self):
        self._leader("web").kill()

    def restart_database(self):
        self._leader("postgres").send_signal(signal.SIGINT)

    def kill_database(self):
        self._leader("postgres").kill()

    # Clients

    def _post(self, path, body=None):
        def answered():
            with suppress(httpx2.TransportError):
                reply = self.lab.api.post(path, json=body)
                return reply if reply.status_code < 500 and reply.status_code != 429 else None

        return wait_for(answered, f"an answer to {path}", PATIENCE_SECONDS)

    def _race(self, copies, path, body):
        with ThreadPoolExecutor(copies) as pool:
            return list(pool.map(lambda _: self._post(path, body), range(copies)))

    def _behave(self, client):
        body = {"client_request_id": client.name, "question": QUESTION, "mode": client.mode}
        replies = self._race(client.copies, f"/workspaces/{self.lab.member.slug}/runs", body)
        client.run_ids = {reply.raise_for_status().json()["run_id"] for reply in replies}
        wait_for(lambda: self._follow(client, min(client.run_ids)), f"{client.name} to end", PATIENCE_SECONDS)

    def _follow(self, client, run_id):
        """Read on from the last event seen. True once the run has ended."""
        self._cancel_if_due(client, run_id)
        with suppress(httpx2.TransportError, httpx2.HTTPStatusError):
            for event in streams.follow(self.lab.api, run_id, client.events and client.events[-1]["seq"]):
                client.events.append(event)
                self._cancel_if_due(client, run_id)
        last = client.events[-1] if client.events else {}
        if last.get("kind") != "end" or last["next_attempt"]:
            return False
        if action := {"awaiting_approval": "approve", "interrupted": "continue"}.get(last["status"]):
            self._race(2, f"/runs/{run_id}/resume", {"action": action})
        return not action

    def _cancel_if_due(self, client, run_id):
        if client.cancel_after is not None and len(client.events) >= client.cancel_after:
            client.cancel_after = None
            client.cancelled = self._post(f"/runs/{run_id}/cancel").status_code == 200

    # The verdict

    def _sql(self, query, parameters=None):
        def rows():
            with suppress(psycopg.OperationalError):
                return [self.lab.stack.sql(query, parameters)]

        return wait_for(rows, "the database")[0]

    def _broken_rules(self):
        broken = {}
        late = {run for (run,) in self._sql("SELECT run FROM late_writes")}
        for client in self.clients:
            runs = self._sql(
                """SELECT id::text, status, EXISTS (SELECT FROM runs_message WHERE run_id = run.id),
                          (SELECT count(*) FROM dispatch_task
                           WHERE subject_id = run.id::text AND status = 'SUCCESS' AND NOT interrupted)
                   FROM runs_run AS run WHERE client_request_id = %s""",
                [client.name],
            )
            run_id, status, has_answer, successes = runs[0] if runs else (None, None, False, 0)
            stored = self._sql("SELECT seq, kind FROM runs_event WHERE run_id = %s ORDER BY seq", [run_id])
            rules = {
                "not exactly one run": len(runs) != 1 or client.run_ids != {run_id},
                "lost": not client.cancelled and not (status == "completed" and has_answer),
                "committed after a cancel": client.cancelled and (status != "cancelled" or has_answer),
                "committed twice": successes > 1 or [kind for _, kind in stored].count("metadata") > 1,
                "checkpoint written without the lease": run_id in late,
                "stream differs from the log": stored != [(event["seq"], event["kind"]) for event in client.events],
                "stream breaks the protocol": not _keeps_protocol(client.events),
            }
            for rule in filter(rules.get, rules):
                broken.setdefault(rule, []).append(client.name)
        return broken

    def summary(self):
        statuses = dict(self._sql("SELECT status, count(*) FROM runs_run GROUP BY 1"))
        tasks = dict(self._sql("SELECT error_code, count(*) FROM dispatch_task WHERE status = 'FAILED' GROUP BY 1"))
        return f"runs {statuses}; faults {dict(self.faults)}; tasks ended early {tasks}"


def _keeps_protocol(events):
    try:
        return all(streams.check_protocol(list(group)) for _, group in groupby(events, lambda event: event["attempt"]))
    except AssertionError:
        return False
