"""Browsing and refreshing a large folder, and clearing the workspace that it filled.

python -m tests.bench.folders [--pdfs 1000]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from tests.bench.imports import CLEAR, last_job
from tests.support.pdfs import write_pdf
from tests.support.stack import Stack


def browse(member, size):
    ((source,),) = member.stack.sql("SELECT id FROM sources_source")
    times = []
    with member.web() as client:
        for turn in range(21):
            started = time.perf_counter()
            page = client.get(f"/w/bench/sources/{source}/", params={"page": 1 + turn % max(size // 50, 1)})
            times.append((time.perf_counter() - started) * 1000)
            assert 'name="key"' in page.text, page.text
    first, *rest = times
    print(f"browse page: first {first:.0f} ms, then median {statistics.median(rest):.0f}, worst {max(rest):.0f}")


def timed(member, what, command, *arguments):
    started = time.perf_counter()
    printed = member.stack.cli(command, "--workspace", member.slug, *arguments).stdout.strip()
    whole = time.perf_counter() - started
    print(f"{what}: {last_job(member.stack)[1]:.2f} s ({whole:.2f} s with the command's start); {printed}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pdfs", type=int, default=1000)
    size = parser.parse_args().pdfs

    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch, "home")) as stack:
        member = stack.member("bench")
        (folder := Path(scratch, "pdfs")).mkdir()
        for number in range(size):  # short, since a refresh reads none of an unchanged file
            write_pdf(folder / f"{number}.pdf", f"Flock {number} flew north in spring.", title=f"Bird report {number}")
        timed(member, f"import of {size} one-page PDFs", "import_path", folder)
        browse(member, size)
        timed(member, "refresh with no change", "refresh_source")
        timed(member, "import again with no change", "import_path", folder)
        seconds = stack.python(f"import time\nstarted = time.monotonic(){CLEAR}result = time.monotonic() - started")
        print(f"clearing the workspace: {seconds:.2f} s")


if __name__ == "__main__":
    main()
