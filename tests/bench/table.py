"""An evidence table with no chat model, while ordinary questions are asked; then each export of it."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from tests.support import CORPUS, streams
from tests.support.stack import Stack

COLUMNS = [
    "What data were used?",
    "How was the method evaluated?",
    "What is the main result?",
    "What limitations or future work are named?",
]


def finish(api, run_id):
    return streams.check_protocol(list(streams.follow(api, run_id)))


def ask(api, slug):
    began = time.perf_counter()
    assert finish(api, streams.ask(api, slug, "How can fairness be measured in recommender systems?")) == "completed"
    return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=40)
    count = parser.parse_args().papers
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "home") as stack:
        member = stack.member()
        member.import_path(*sorted((CORPUS / "pdfs/english").glob("*.pdf"))[:count])
        with member.api() as api:
            alone = [ask(api, member.slug) for _ in range(8)][3:]
            run_id = streams.ask(api, member.slug, " ".join(COLUMNS), mode="table")
            assert finish(api, run_id) == "awaiting_approval"
            began, beside = time.perf_counter(), []
            api.post(f"/runs/{run_id}/resume", json={"action": "approve"}).raise_for_status()
            while api.get(f"/runs/{run_id}").json()["status"] in ("queued", "running"):
                beside.append(ask(api, member.slug))
            seconds = time.perf_counter() - began
            cells = [cell["state"] for row in api.get(f"/runs/{run_id}/table").json()["rows"] for cell in row["cells"]]
            print(f"{len(cells)} cells ({cells.count('found')} with a quotation) in {seconds:.1f} s")
            print(
                f"{len(beside)} questions answered meanwhile: p50 {statistics.median(beside) * 1000:.0f} ms, "
                f"against {statistics.median(alone) * 1000:.0f} ms alone"
            )
            for name in ("csv", "xlsx", "md", "docx", "bib", "json"):
                reply = api.get(f"/runs/{run_id}/export", params={"format": name}).raise_for_status()
                print(f"export {name}: {reply.elapsed.total_seconds() * 1000:.0f} ms")


if __name__ == "__main__":
    main()
