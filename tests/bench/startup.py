"""Time from `citedrag serve` to healthy, and the memory and processor time of the whole stack when idle."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from tests.server.helpers import QUESTION, settled, write_paper
from tests.support.stack import Stack, wait_for
from tests.support.streams import ask

SECONDS_TO_SETTLE = 5


def seconds_to_healthy(stack):
    started = time.monotonic()
    stack.start()
    wait_for(stack.healthy)
    return time.monotonic() - started


def processor_seconds(processes):
    return sum(sum(process.cpu_times()[:4]) for process in processes)  # ended children included


def report_idle(stack, label, seconds):
    time.sleep(SECONDS_TO_SETTLE)
    before = processor_seconds(stack.processes())
    time.sleep(seconds)
    share = (processor_seconds(stack.processes()) - before) / seconds
    memory = {process: process.memory_full_info().pss / 1e6 for process in stack.processes()}
    print(f"{label}: {sum(memory.values()):.0f} MB PSS, {share:.2%} of a core, {len(memory)} processes")
    for role in ("web", "answers", "imports", "postgres"):
        family = [stack.leader(role), *stack.leader(role).children(recursive=True)]
        print(f"  {role}: {sum(memory.get(process, 0) for process in family):.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=5)
    parser.add_argument("--idle-seconds", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder, "home"))
        stack.cli("fetch_models", "--english-only")
        try:
            print(f"first start, models already fetched: {seconds_to_healthy(stack):.1f} s")
            member = stack.member()
            member.import_path(write_paper(Path(folder, "first.pdf")))
            warm = []
            for _ in range(options.starts):
                stack.stop()
                warm.append(seconds_to_healthy(stack))
            print(f"warm start: median {statistics.median(warm):.1f} s, slowest {max(warm):.1f} s of {len(warm)}")
            report_idle(stack, "idle after start", options.idle_seconds)

            papers = [write_paper(Path(folder, f"{n}.pdf"), f"Sample {n} was dry.", f"Sample {n}") for n in range(8)]
            member.import_path(*papers)
            api = member.api()
            for run_id in [ask(api, member.slug, QUESTION) for _ in range(8)]:
                settled(api, run_id)
            report_idle(stack, "idle after imports and answers", options.idle_seconds)
        finally:
            stack.stop()


if __name__ == "__main__":
    main()
