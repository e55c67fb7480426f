"""Runs and streams on a real server with a stand-in chat model: python -m tests.bench.runs [NAME...] [--size F]"""

import argparse
import resource
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from statistics import quantiles

import psutil

from tests.support.lab import QUESTION, open_lab
from tests.support.stack import wait_for
from tests.support.streams import ask, check_protocol, follow, until

PATIENT = {"CITEDRAG_LLM_STALL_SECONDS": 1800}  # the stand-in is silent until every run or stream is ready


def percentiles(seconds):
    cuts = quantiles(seconds, n=100, method="inclusive")
    return f"p50 {cuts[49] * 1000:.0f} ms, p95 {cuts[94] * 1000:.0f} ms (n={len(seconds)})"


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


def main():
    benchmarks = {each.__name__: each for each in (start, streams, recovery)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(benchmarks))
    parser.add_argument("--size", type=float, default=1, help="a fraction of the full size")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(8192, hard := resource.getrlimit(resource.RLIMIT_NOFILE)[1]), hard))
    with tempfile.TemporaryDirectory() as folder, open_lab(Path(folder), PATIENT) as lab:
        for run_id in [lab.ask() for _ in range(6)]:  # so that the workers have loaded their models
            lab.await_status(run_id, "completed")
        for name in options.names or benchmarks:
            lab.chat.reset()
            benchmarks[name](lab, options.size)


if __name__ == "__main__":
    main()
