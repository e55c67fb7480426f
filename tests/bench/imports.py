"""How fast papers are imported: by path, by upload and from Zotero, small files, and into a large workspace.

python -m tests.bench.imports [--peers ENVIRONMENT] [--pdfs 47] [--small 5183] [--grow-to 10000] [--repeat 3]

Each import goes into a cleared workspace of a served instance whose workers have loaded their models. Its time runs
from the start of the import (or of the first upload request) to its last commit, by the database's clock.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from tests.support import CORPUS
from tests.support.pdfs import write_pdf
from tests.support.stack import Stack, wait_for
from tests.support.zotero_directory import DataDirectory

PEERS = ("llamaindex", "paperqa", "llamaindex-tuned")
UPLOAD_BATCH_BYTES = 8 * 2**20  # as the page sends them
CLEAR = """
from citedrag.workspaces import models, operations
operations.clear_workspace(models.Workspace.objects.get(slug="bench"))
"""


def last_job(stack):
    """Its id, and its seconds once it has ended."""
    seconds = "extract(epoch FROM finished_at - created_at)::float"
    return stack.sql(f"SELECT id, {seconds} FROM sources_importjob ORDER BY created_at DESC LIMIT 1")[0]


def seconds_of(stack, created):
    job, seconds = wait_for(lambda: (found := last_job(stack))[1] and found, "the import", 3600)
    outcomes = dict(stack.sql("SELECT status, count(*) FROM sources_importitem WHERE job_id = %s GROUP BY 1", [job]))
    assert outcomes == {"created": created}, outcomes
    return seconds


def by_path(member, folder):
    member.import_path(folder)
    return seconds_of(member.stack, len(list(folder.iterdir())))


def by_upload(member, folder):
    batches = [[]]
    for path in sorted(folder.iterdir()):
        if batches[-1] and sum(each.stat().st_size for each in [*batches[-1], path]) > UPLOAD_BATCH_BYTES:
            batches.append([])
        batches[-1].append(path)
    with member.web() as client:
        address, started = f"/w/{member.slug}/add/", time.time()
        for batch in batches:
            sent = [("files", (path.name, path.read_bytes())) for path in batch]
            address = client.post(address, files=sent, headers={"Accept": "application/json"}).json()["job"] + "add/"
    with member.stack.connect() as database:
        ended = "SELECT extract(epoch FROM finished_at)::float FROM sources_importjob ORDER BY created_at DESC LIMIT 1"
        while not (finished := database.execute(ended).fetchone()[0]):
            time.sleep(0.2)
    seconds_of(member.stack, sum(map(len, batches)))
    return finished - started


def from_zotero(member, folder):
    with tempfile.TemporaryDirectory() as scratch:
        directory = DataDirectory(Path(scratch))
        collection = directory.add_collection("Benchmark")
        for path in sorted(folder.iterdir()):
            directory.attach(directory.add_item(path.stem, [collection]), path.name, path.read_bytes())
        directory.database.close()
        member.stack.cli(
            "import_zotero", "--workspace", member.slug, "--directory", scratch, "--collection", collection
        )
    return seconds_of(member.stack, len(list(folder.iterdir())))


def peer_seconds(environment, peer, folder):
    command = [environment / "bin" / "python", CORPUS.parent / "peers" / "ingest.py", peer, folder]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"passages in ([\d.]+) s", printed)[-1])


def write_abstracts(folder, count):
    """SciFact's abstracts as text files, numbered so that no two are the same."""
    folder.mkdir()
    with (CORPUS / "retrieval/scifact/corpus.jsonl").open() as lines:
        for number, paper in enumerate(islice(cycle(map(json.loads, lines)), count)):
            (folder / f"{number}.txt").write_text(f"{paper['title']}\n\n{paper['text']} ({folder.name} {number})")
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, help="a virtual environment in which peers/ingest.py runs")
    parser.add_argument("--pdfs", type=int, default=47)
    parser.add_argument("--small", type=int, default=5183, help="text files; 0 leaves this part out")
    parser.add_argument("--grow-to", type=int, default=10_000, help="papers; 0 leaves this part out")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch, "home")) as stack:
        pdfs, warm = Path(scratch, "pdfs"), Path(scratch, "warm")
        pdfs.mkdir()
        warm.mkdir()
        for path in sorted((CORPUS / "pdfs/english").glob("*.pdf"))[: options.pdfs]:
            shutil.copy(path, pdfs)
        for number in range(8):  # padded, so that each is taken alone and every worker gets some
            path = write_pdf(warm / f"{number}.pdf", f"Page {number} warms up a worker. " * 80)
            path.write_bytes(path.read_bytes() + b"\n" * 200_000)
        member = stack.member("bench")
        by_upload(member, warm)

        def cleared(way, folder):
            stack.python(CLEAR)
            return way(member, folder)

        median = {}
        for way in (by_path, by_upload, from_zotero):
            times = [cleared(way, pdfs) for _ in range(options.repeat)]
            median[way] = statistics.median(times)
            spread, share = ", ".join(f"{each:.1f}" for each in times), median[way] / median[by_path]
            print(f"{options.pdfs} PDFs {way.__name__}: {median[way]:.1f} s ({spread}), {share:.2f} of by_path")
        print(f"passages: {stack.sql('SELECT count(*) FROM search_passage')[0][0]}")
        for peer in PEERS if options.peers else ():
            seconds = peer_seconds(options.peers, peer, pdfs)
            print(f"{peer}: {seconds:.1f} s, {seconds / median[by_path]:.1f} times as long")

        stack.python(CLEAR)
        if options.small:
            seconds = by_path(member, write_abstracts(Path(scratch, "small"), options.small))
            print(f"{options.small} small text files: {seconds:.1f} s, {options.small / seconds:.0f} a second")
        if options.grow_to > options.small:
            by_path(member, write_abstracts(Path(scratch, "more"), options.grow_to - options.small))
            seconds = by_path(member, pdfs)
            print(f"PDFs into {options.grow_to} papers: {seconds:.1f} s, {median[by_path] / seconds:.0%} of the rate")


if __name__ == "__main__":
    main()
