"""How soon a model's token reaches the client, and the whole stack's memory, with many answers streaming at once."""

import argparse
import itertools
import re
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support import CORPUS, streams
from tests.support.chat_standin import Reply, usual_text
from tests.support.lab import QUESTION, open_lab
from tests.support.stack import wait_for

TOKEN = re.compile(r" t\d+x")
TOKENS_PER_SENTENCE = 25


def numbered_tokens(request, counter, count):
    """Cited sentences in which every token is unique, so that the client can tell which one it has received."""
    chunks = [usual_text(request), " Bees"]  # a true start, so that the judge is called too
    for place in range(1, count + 1):
        chunks.append(f" t{next(counter)}x")
        if place % TOKENS_PER_SENTENCE == 0:
            chunks += [" [", "1", "]", ".", " Bees"]
    return chunks


def listen(lab, run_id):
    arrivals, events = {}, []
    for event in streams.follow(lab.api, run_id):
        now = time.time()
        events.append(event)
        if event["kind"] == "answer_delta":
            for token in TOKEN.findall(event["text"]):
                arrivals.setdefault(token, now)
    return arrivals, streams.check_protocol(events)


def watch_memory(stack, peaks, done):
    while not done.wait(2):
        with suppress(psutil.NoSuchProcess):
            peaks.append(sum(process.memory_full_info().pss for process in stack.processes()) / 1e6)


def measure(lab, runs, tokens, rate):
    counter = itertools.count()
    lab.chat.reset()
    # Each reply waits for the others, so that all of them really are streaming at the same time.
    lab.chat.always(
        "answer", lambda asked: Reply(numbered_tokens(asked, counter, tokens), delay=1 / rate, hold_after=0)
    )
    peaks, done, began = [], threading.Event(), time.monotonic()
    threading.Thread(target=watch_memory, args=(lab.stack, peaks, done), daemon=True).start()
    with ThreadPoolExecutor(runs) as pool:
        listeners = [pool.submit(listen, lab, lab.ask(f"{QUESTION} ({number})")) for number in range(runs)]
        wait_for(lambda: len(lab.chat.seen("answer")) == runs, "every run to reach the model", 600)
        lab.chat.release()
        results = [listener.result() for listener in listeners]
    done.set()
    sent = {chunk: when for request in lab.chat.seen("answer") for when, chunk in request.sent}
    delays = [1000 * (when - sent[token]) for arrivals, _status in results for token, when in arrivals.items()]
    percentiles = statistics.quantiles(delays, n=100)
    print(
        f"{runs} runs at {rate} tokens/s: {sum(status == 'completed' for _arrivals, status in results)} completed "
        f"in {time.monotonic() - began:.0f} s; {len(delays)} tokens, to the client p50 {percentiles[49]:.0f} ms, "
        f"p95 {percentiles[94]:.0f} ms, p99 {percentiles[98]:.0f} ms; peak {max(peaks, default=0):.0f} MB PSS"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, nargs="+", default=[20, 100])
    parser.add_argument("--tokens", type=int, default=400, help="in each answer")
    parser.add_argument("--rate", type=int, default=40, help="tokens a second, in each answer")
    parser.add_argument("--papers", type=int, default=47, help="real PDFs to import first")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, open_lab(Path(folder)) as lab:
        if papers := sorted((CORPUS / "pdfs/english").glob("*.pdf"))[: options.papers]:
            lab.member.import_path(*papers)
        for runs in options.runs:
            measure(lab, runs, options.tokens, options.rate)


if __name__ == "__main__":
    main()
