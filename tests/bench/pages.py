"""How fast a served instance renders each page when its workspace holds many papers and runs."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.pdfs import make_pdf
from tests.support.stack import Stack

SEED = """
import random
from citedrag.workspaces.models import User, Workspace
from runs.models import Citation, Message, Run, Session
from sources.models import Document, Paper, Source, SourceItem

workspace, user, size = Workspace.objects.get(slug={slug!r}), User.objects.get(username={username!r}), {size}
document, source, draw = Document.objects.get(), Source.objects.first(), random.Random(0)
words = ["".join(draw.choices("abcdefghiklmnoprstu", k=draw.randint(3, 10))) for _ in range(3000)]
prose = lambda count: " ".join(draw.choices(words, k=count))

def paper():
    creators = [dict(family=draw.choice(words).title(), given=draw.choice(words).title()) for _ in range(5)]
    return Paper(
        workspace=workspace, title=prose(11), creators=creators, year=draw.randint(1990, 2025), venue=prose(3),
        authors="; ".join(each["family"] + ", " + each["given"] for each in creators), abstract=prose(180),
        tags=draw.sample(words[:400], 3), collections=draw.sample(words[:40], 1), item_type="journalArticle",
    )

papers = Paper.objects.bulk_create((paper() for _ in range(size)), batch_size=1000)
SourceItem.objects.bulk_create((SourceItem(source=source, key=each.pk, paper=each) for each in papers), batch_size=2000)
sessions = [Session(workspace=workspace, author=user, title=prose(9)) for _ in range(size // 3)]
Session.objects.bulk_create(sessions)
runs = Run.objects.bulk_create(
    (
        Run(
            workspace=workspace, workspace_generation=workspace.generation, author=user, client_request_id=number,
            session=sessions[0] if number < 50 else draw.choice(sessions), question=prose(12), status="completed",
            committed=True, outcome="answered", model="model", tokens=2000,
        )
        for number in range(size)
    ),
    batch_size=1000,
)

def message(run):
    text, claims = "", []
    for number in range(1, 7):
        sentence = prose(22) + " [%d]. " % number
        span = dict(start=len(text), end=len(text) + len(sentence) - 1)
        claims.append(dict(text=sentence, citations=[number], verdict="supported", reason="judged", detail="", **span))
        text += sentence
    return Message(run=run, text=text, claims=claims)

Message.objects.bulk_create(map(message, runs), batch_size=1000)
Citation.objects.bulk_create(
    (
        Citation(run=run, number=number, quote=prose(25), page_label="1", paper=draw.choice(papers))
        if number > 1
        else Citation(run=run, number=1, quote=prose(25), paper=document.paper, document=document)
        for run in runs
        for number in range(1, 7)
    ),
    batch_size=2000,
)
result = dict(session=sessions[0].pk, run=runs[0].pk, paper=document.paper_id, word=words[0], source=source.pk)
"""
PAGES = {
    "ask": "",
    "conversations": "conversations",
    "conversations, searched": "conversations?q={word}",
    "conversation, ten answers": "conversations/{session}",
    "citation": "runs/{run}/citations/1",
    "library": "papers",
    "library, searched": "papers?q={word}",
    "library, by author": "papers?authors={word}",
    "library, by tag and source": "papers?tags={word}&source={source}",
    "library, last page by title": "papers?sort=title&page=100000",
    "paper": "papers/{paper}",
    "answers citing a paper": "papers/{paper}/answers",
    "search, no query": "search",
    "approvals": "approvals",
    "sources": "sources",
    "settings": "settings",
    "admin: home": "/admin/",
    "admin: runs": "/admin/runs/run/",
    "admin: one run": "/admin/runs/run/{run}/change/",
    "admin: conversations": "/admin/runs/session/",
    "admin: papers": "/admin/sources/paper/",
}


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
        names = stack.python(SEED.format(slug=member.slug, username=member.username, size=options.size))
        stack.sql("VACUUM ANALYZE")
        print(
            f"{options.size} papers and {options.size} runs; {options.requests} requests a page, after one to warm up"
        )
        with member.web() as web:
            for name, path in PAGES.items():
                address = (path if path.startswith("/") else member.url + path).format(**names)
                times = [milliseconds(web, address) for _ in range(options.requests + 1)][1:]
                p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
                print(f"{name:30} least {min(times):5.0f}  p50 {statistics.median(times):5.0f}  p95 {p95:5.0f} ms")


if __name__ == "__main__":
    main()
