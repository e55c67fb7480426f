"""How fast a served instance renders each page when its workspace holds many papers and runs."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.pdfs import make_pdf
from tests.support.stack import Stack

TARGET_MS = 150
SEED = """
import sys
sys.path.insert(0, {root!r})
from django.db import connection
from citedrag.workspaces.models import User, Workspace
from tests.support.crowd import Crowd

crowd, result = Crowd(Workspace.objects.get(), User.objects.get(is_staff=True)), []
for size in ({size} // 10, {size} - {size} // 10):
    crowd.grow(size)
    connection.cursor().execute("VACUUM ANALYZE")
    pages = crowd.pages()
    result.append(crowd.costs(pages))
result.append(pages)
"""


def milliseconds(web, address):
    began = time.perf_counter()
    web.get(address).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_000, help="papers, and as many runs")
    parser.add_argument("--requests", type=int, default=40, help="for each page")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "home") as stack:
        member, pdf = stack.member(staff=True), Path(folder) / "paper.pdf"
        pdf.write_bytes(make_pdf("# Results\n" + "Honey bees dance on the comb to show where food is.\n" * 25))
        member.import_path(pdf)
        small, large, pages = stack.python(SEED.format(root=str(Path(__file__).parents[2]), size=options.size))
        print(
            f"{options.size} papers and {options.size} runs; {options.requests} requests a page, after one to warm up"
        )
        print(f"{'times in ms':36} {'least':>6} {'p50':>6} {'p95':>6} {'Python':>7}  queries (at a tenth of the size)")
        p95 = {}
        with member.web() as web:
            for name, address in pages.items():
                times = [milliseconds(web, address) for _ in range(options.requests + 1)][1:]
                p95[name] = statistics.quantiles(times, n=20, method="inclusive")[-1]
                queries, cpu = large[name]
                figures = f"{min(times):6.0f} {statistics.median(times):6.0f} {p95[name]:6.0f} {cpu:7.0f}"
                print(f"{name:36} {figures}  {queries} ({small[name][0]})")
    slowest = max(p95, key=p95.get)
    print(f"Slowest of {len(pages)} pages: {slowest}, p95 {p95[slowest]:.0f} ms")
    print(f"Over {TARGET_MS} ms:", ", ".join(name for name in pages if p95[name] > TARGET_MS) or "none")
    print("Queries grow:", ", ".join(name for name in pages if large[name][0] > small[name][0]) or "none")


if __name__ == "__main__":
    main()
