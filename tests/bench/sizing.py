"""What a library of real papers takes on disk, and how long it takes to import, back up and restore."""

import argparse
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support import CORPUS
from tests.support.stack import Stack


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@contextmanager
def timed(label):
    started = time.monotonic()
    yield
    print(f"{label}: {time.monotonic() - started:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=CORPUS / "pdfs/english", help="a folder of PDFs")
    parser.add_argument("--papers", type=int, help="take only so many")
    options = parser.parse_args()
    papers = sorted(options.folder.rglob("*.pdf"))[: options.papers]
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder, "home")) as stack:
        member, archive = stack.member(), Path(folder, "backup.zip")
        database_size = "SELECT pg_database_size(current_database())"
        ((empty,),) = stack.sql(database_size)
        workers = stack.workers("imports")
        with timed(f"import of {len(papers)} papers"):
            member.import_path(*papers)
        family = [each for worker in workers for each in (worker, *worker.children(recursive=True))]
        print(f"import workers' processor time: {sum(sum(each.cpu_times()[:4]) for each in family):.1f} s")
        member.api().get(f"/workspaces/{member.slug}/search?q=method").raise_for_status()
        with timed("backup"):
            stack.cli("backup", archive)
        with timed("restore"):
            Stack(Path(folder, "restored")).cli("restore", archive)
        print("pages and passages:", *stack.sql("SELECT sum(page_count), sum(passage_count) FROM sources_document")[0])
        for name, size in {
            "files": size_of(stack.home / "files"),
            "database": stack.sql(database_size)[0][0] - empty,
            "of which vectors": stack.sql("SELECT pg_total_relation_size('search_vector')")[0][0],
            "keyword index": size_of(stack.home / "index"),
            "backup": archive.stat().st_size,
        }.items():
            print(f"{name}: {size / 1e6:.1f} MB, {size / 1e3 / len(papers):.0f} kB a paper")


if __name__ == "__main__":
    main()
