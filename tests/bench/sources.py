"""Browsing and refreshing large sources, and removing and clearing what came from them.

python -m tests.bench.sources [--items 5000] [--pdfs 1000]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from tests.bench.imports import CLEAR, last_job
from tests.support.pdfs import write_pdf
from tests.support.stack import Stack
from tests.support.zotero_directory import DataDirectory
from tests.support.zotero_standin import ZoteroStandin


class TimedZotero(ZoteroStandin):
    busy = 0.0

    def serve(self, request):
        started = time.perf_counter()
        reply = super().serve(request)
        self.busy += time.perf_counter() - started
        return reply


def browse(member, kind, size, zotero):
    ((source,),) = member.stack.sql("SELECT id FROM sources_source WHERE kind = %s", [kind])
    times = []
    with member.web() as client:
        for turn in range(21):
            started, busy = time.perf_counter(), zotero.busy
            page = client.get(f"/w/{member.slug}/sources/{source}/", params={"page": 1 + turn * 7 % max(size // 50, 1)})
            times.append((time.perf_counter() - started - (zotero.busy - busy)) * 1000)
            assert 'name="key"' in page.text, page.text
    first, *rest = times
    print(
        f"{kind}: browse page of {size}: first {first:.0f} ms, median {statistics.median(rest):.0f}, worst {max(rest):.0f}"
    )


def timed(member, what, command, *arguments):
    started = time.perf_counter()
    printed = member.stack.cli(command, "--workspace", member.slug, *arguments).stdout.strip()
    whole = time.perf_counter() - started
    print(f"{what}: {last_job(member.stack)[1]:.2f} s ({whole:.2f} s with the command's start); {printed}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=5000)
    parser.add_argument("--pdfs", type=int, default=1000)
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as scratch,
        TimedZotero() as zotero,
        Stack(Path(scratch, "home"), {"CITEDRAG_ZOTERO_URL": zotero.url}) as stack,
    ):
        member = stack.member("bench")
        directory = DataDirectory(Path(scratch, "Zotero"))
        for number in range(options.items):
            zotero.personal.add_item(f"Paper {number}", DOI=f"10.1000/{number}")
            directory.add_item(f"Local paper {number}")
        directory.database.close()

        member.web().post("/w/bench/sources/new/zotero_web/", data={"api_key": zotero.key, "refresh_minutes": 0})
        timed(member, "zotero_web: import of metadata", "import_zotero", "--follow")
        browse(member, "zotero_web", options.items, zotero)
        zotero.requests.clear()
        timed(member, "zotero_web: refresh with no change", "refresh_source", "zotero_web")
        print(f"zotero_web: that refresh made {len(zotero.requests)} request(s)")

        timed(member, "zotero_directory: import of metadata", "import_zotero", "--directory", directory.path)
        browse(member, "zotero_directory", options.items, zotero)
        timed(member, "zotero_directory: refresh with no change", "refresh_source", "zotero_directory")

        (folder := Path(scratch, "pdfs")).mkdir()
        for number in range(options.pdfs):
            write_pdf(folder / f"{number}.pdf", f"Flock {number} flew north in spring.", title=f"Bird report {number}")
        timed(member, f"folder: import of {options.pdfs} one-page PDFs", "import_path", folder)
        browse(member, "folder", options.pdfs, zotero)
        timed(member, "folder: refresh with no change", "refresh_source", "folder")
        timed(member, "folder: import again with no change", "import_path", folder)

        ((count,),) = stack.sql("SELECT count(*) FROM sources_paper")
        seconds = stack.python(f"import time\nstarted = time.monotonic(){CLEAR}result = time.monotonic() - started")
        print(f"clearing a workspace of {count} papers: {seconds:.2f} s")


if __name__ == "__main__":
    main()
