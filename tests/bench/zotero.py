"""Browsing and refreshing a large Zotero library, through the pages and commands of a real server.

python -m tests.bench.zotero [--items 5000]
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.stack import Stack
from tests.support.zotero_directory import REAL_DATABASE, DataDirectory
from tests.support.zotero_standin import ZoteroStandin

BROWSE_MS, REFRESH_REQUESTS = 300, 3


def fill(library, count):
    """Attachments are listed but left out of the import by their kind, so that no figure holds embedding time."""
    collections = [library.add_collection(f"Topic {number}") for number in range(40)]
    for number in range(count):
        tags = [f"tag {number % 200}", f"tag {number % 7}"]
        key = library.add_item(f"Study {number} of swifts", collections=[collections[number % 40]], tags=tags)
        library.attach(key, "paper.pdf", b"%PDF-")
    return key, collections[0]


def measure(name, stack, standin, library, count, *options):
    last, collection = fill(library, count)
    member = stack.member(staff=True)

    def command(*arguments):
        standin.requests.clear()
        started = time.monotonic()
        result = stack.cli(*arguments, "--workspace", member.slug, "--json", env={"ZOTERO_API_KEY": standin.key})
        return json.loads(result.stdout)["items"], f"{time.monotonic() - started:.1f} s", len(standin.requests)

    items, took, requests = command("import_zotero", "--follow", "--attachment-kind", "epub", *options)
    assert len(items) >= count
    print(f"{name}: {len(items)} records imported in {took}, {requests} requests")

    ((source,),) = stack.sql("SELECT id FROM sources_source ORDER BY created_at DESC LIMIT 1")
    views = [{"page": 1 + turn * count // 500} for turn in range(10)]
    views += [{"q": "swifts"}, {"q": "study 1"}, {"tag": "tag 3"}, {"collection": collection}]
    times = []
    with member.web() as web:
        for view in views[:1] + views * 3:
            started, spent = time.monotonic(), standin.seconds_spent
            page = web.get(f"/w/{member.slug}/sources/{source}/", params=view)
            times.append(1000 * (time.monotonic() - started - (standin.seconds_spent - spent)))
            assert "of swifts" in page.text
    first, *times = times
    print(
        f"  browse page, less the service's time: first {first:.0f} ms, "
        f"then median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms (limit {BROWSE_MS})"
    )

    items, took, quiet_requests = command("refresh_source")
    assert not items
    print(f"  refresh with no change: {took}, {quiet_requests} requests (limit {REFRESH_REQUESTS})")
    library.edit(last, title="Renamed")
    items, took, requests = command("refresh_source")
    assert [item["status"] for item in items] == ["updated"]
    print(f"  refresh with one change: {took}, {requests} requests")
    return max(times) <= BROWSE_MS and quiet_requests <= REFRESH_REQUESTS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=5000)
    count = parser.parse_args().items
    with (
        tempfile.TemporaryDirectory() as folder,
        ZoteroStandin() as standin,
        Stack(Path(folder, "home"), env={"CITEDRAG_ZOTERO_URL": standin.url}) as stack,
    ):
        met = measure("Web API", stack, standin, standin.personal, count)
        if REAL_DATABASE.exists():
            directory = DataDirectory(Path(folder, "Zotero"))
            directory.hold_open()
            met &= measure("Data directory", stack, standin, directory, count, "--directory", directory.path)
    raise SystemExit(0 if met else "A limit was missed.")


if __name__ == "__main__":
    main()
