"""Runs and streams on a real server with a stand-in chat model: python -m tests.bench.runs [NAME...] [--size F]"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import accumulate
from pathlib import Path
from statistics import quantiles

import psutil

from tests.support.chat_standin import Reply, usual_text
from tests.support.lab import QUESTION, open_lab
from tests.support.stack import wait_for
from tests.support.streams import ask, check_protocol, follow, until

PATIENT = {"CITEDRAG_LLM_STALL_SECONDS": 1800}  # the stand-in is silent until every run or stream is ready


def percentiles(seconds):
    cuts = quantiles(seconds, n=100, method="inclusive")
    return f"p50 {cuts[49] * 1000:.0f} ms, p95 {cuts[94] * 1000:.0f} ms (n={len(seconds)})"


def megabytes(processes):
    """Proportional set size, so that memory shared between processes counts once."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def long_reply(request):
    """About 300 tokens at 50 a second, begun only on release."""
    return Reply(" ".join([usual_text(request)] * 6), delay=0.02, hold_after=0)


def start(lab, size):
    """Submit to run_started at the client, one question at a time. Target: p50 ≤ 50 ms."""
    waits = []
    with lab.member.api() as api:
        for _ in range(max(2, round(100 * size))):
            began = time.perf_counter()
            stream = follow(api, ask(api, lab.member.slug, QUESTION))
            first = next(stream)
            waits.append(time.perf_counter() - began)
            assert check_protocol([first, *stream]) == "completed"
    print(f"submit to run_started: {percentiles(waits)}")


def recovery(lab, size):
    """From the fault to the first new words at the client. Target: ≤ 15 s."""
    for name, harm in [
        ("killed", psutil.Process.kill),
        ("frozen, so that its lease must run out", psutil.Process.suspend),
    ]:
        waits = []
        for _ in range(max(1, round(3 * size))):
            run_id, _call = lab.hold()
            worker, began = lab.worker_of(run_id), time.perf_counter()
            harm(worker)
            lab.events(run_id, attempt=1)
            with closing(follow(lab.api, run_id, attempt=2)) as stream:
                until(stream, "answer_delta")
            waits.append(time.perf_counter() - began)
            lab.await_status(run_id, "completed")
            with suppress(psutil.NoSuchProcess):
                worker.kill()
            wait_for(lambda gone=worker: len(set(lab.stack.workers("answers")) - {gone}) == 2)
        print(f"streaming again after a worker is {name}: at most {max(waits):.1f} s (n={len(waits)})")


def streams(lab, size):
    """Memory of the web process with 1,000 streams open on 20 runs. Target: ≤ 100 MB above idle."""
    web, count = lab.stack.leader("web"), round(1000 * size)
    idle = web.memory_info().rss
    run_ids = [lab.hold()[0] for _ in range(max(1, count // 50))]
    with ExitStack() as stack:
        opened = [stack.enter_context(closing(follow(lab.api, run_ids[n % len(run_ids)]))) for n in range(count)]
        openings = [until(stream, "answer_delta") for stream in opened]
        grown, threads = (web.memory_info().rss - idle) / 1e6, web.num_threads()
        lab.chat.release()
        assert {check_protocol([*seen, *rest]) for seen, rest in zip(openings, opened, strict=True)} == {"completed"}
    print(f"{count} open streams: {grown:.0f} MB above the idle {idle / 1e6:.0f} MB, {threads} threads")


def _stream_together(lab, count, meanwhile=lambda: None):
    """Brings `count` runs to the model, then lets them all stream. Gives each one's call and its timed events."""
    lab.chat.always("answer", long_reply)
    questions = [f"{QUESTION} (reader {number})" for number in range(count)]

    def read(question):
        return [event | {"at": time.time()} for event in follow(lab.api, lab.ask(question))]

    with ThreadPoolExecutor(count) as pool:
        readings = [pool.submit(read, question) for question in questions]
        while not all(reading.done() for reading in readings):
            if len(lab.chat.seen("answer")) == count or any(reading.done() for reading in readings):
                lab.chat.release()
            meanwhile()
            time.sleep(0.5)
    assert {check_protocol(reading.result()) for reading in readings} == {"completed"}
    calls = [next(call for call in lab.chat.seen("answer") if question in call.user) for question in questions]
    return zip(calls, [reading.result() for reading in readings], strict=True)


def _token_delays(call, events):
    deltas = [event for event in events if event["kind"] == "answer_delta"]
    arrivals = list(zip(accumulate(len(delta["text"]) for delta in deltas), deltas, strict=True))
    for length, (sent_at, _chunk) in zip(accumulate(len(chunk) for _, chunk in call.sent), call.sent, strict=True):
        yield next(delta["at"] for received, delta in arrivals if received >= length) - sent_at


def tokens(lab, size):
    """From the model sending a token to the client having it, with 20 runs streaming. Target: p95 ≤ 120 ms."""
    count = max(1, round(20 * size))
    delays = [delay for call, events in _stream_together(lab, count) for delay in _token_delays(call, events)]
    print(f"token to client with {count} runs streaming: {percentiles(delays)}")


def concurrent(lab, size):
    """100 runs streaming at once. Target: all complete, in ≤ 1.5 GB for the whole stack."""
    count, samples = max(1, round(100 * size)), []
    began = time.perf_counter()
    results = _stream_together(lab, count, lambda: samples.append(megabytes(lab.stack.processes())))
    delays = [delay for call, events in results for delay in _token_delays(call, events)]
    print(
        f"{count} concurrent runs: all completed in {time.perf_counter() - began:.0f} s, "
        f"whole stack at most {max(samples):.0f} MB; token to client {percentiles(delays)}"
    )


COPY_ROW = """
INSERT INTO {table}
SELECT copy.* FROM {table} AS original, ids, jsonb_populate_record(original, jsonb_build_object(
    'id', ids.id, 'session_id', ids.id, 'task_id', ids.id, 'subject_id', ids.id, 'client_request_id', ids.id,
    'created_at', now() - random() * interval '1 day', 'request_id', ids.id
)) AS copy
WHERE original.id = (SELECT {source} FROM runs_run WHERE id = %s)
"""


def admin(lab, size):
    """The admin's pages over 10,000 runs, each with a conversation and a task. Target: p95 ≤ 150 ms."""
    run_id, count = lab.ask(), round(10_000 * size)
    lab.await_status(run_id, "completed")
    with lab.stack.connect() as connection:
        connection.execute(f"CREATE TEMP TABLE ids AS SELECT gen_random_uuid() AS id FROM generate_series(1, {count})")
        for table, source in [("runs_session", "session_id"), ("dispatch_task", "task_id"), ("runs_run", "id")]:
            connection.execute(COPY_ROW.format(table=table, source=source), [run_id])
        connection.execute("ANALYZE")
    pages = ["runs/run/", "runs/run/?status__exact=completed&p=2", f"runs/run/?q={run_id}"]
    pages += [f"runs/run/{run_id}/change/", "runs/session/", "dispatch/task/"]
    with lab.stack.member(staff=True).web() as browser:
        for page in pages:
            waits = [browser.get(f"/admin/{page}").raise_for_status().elapsed.total_seconds() for _ in range(41)]
            print(f"/admin/{page.replace(run_id, 'ID')} with {count} runs: {percentiles(waits[1:])}")


def main():
    benchmarks = {each.__name__: each for each in (streams, start, tokens, concurrent, recovery, admin)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(benchmarks))
    parser.add_argument("--size", type=float, default=1, help="a fraction of the full size")
    parser.add_argument("--library", type=Path, help="papers to import beside the one that holds the answer")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(8192, hard := resource.getrlimit(resource.RLIMIT_NOFILE)[1]), hard))
    with tempfile.TemporaryDirectory() as folder, open_lab(Path(folder), PATIENT) as lab:
        if options.library:
            lab.member.import_path(options.library.resolve())
        list(_stream_together(lab, 6))  # so that the workers have loaded their models
        for name in options.names or benchmarks:
            lab.chat.reset()
            benchmarks[name](lab, options.size)


if __name__ == "__main__":
    main()
