"""Search and answers in one very large workspace, against LanceDB's hybrid search on the same passages."""

import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from unittest import mock

import django
import numpy as np

from tests.bench import labelled, quality
from tests.support import CORPUS
from tests.support.stack import Stack, wait_for

SLUG = "large"
LIMIT = 50
SCOPES = {"unfiltered": [], "50% of papers": ["half"], "1% of papers": ["hundredth"]}


def timed(call, questions):
    seconds = []
    for question in questions:
        start = time.perf_counter()
        call(question)
        seconds.append(time.perf_counter() - start)
    return seconds


def report(label, seconds):
    p50, p95 = np.percentile(seconds, [50, 95]) * 1000
    print(f"{label:<62}p50 {p50:7.1f} ms   p95 {p95:7.1f} ms   ({len(seconds)} questions)", flush=True)


def in_process(options, texts, questions, scratch):
    from citedrag import encoders
    from citedrag.workspaces.models import Workspace
    from sources.search import Filters, embedders, query
    from sources.search.retrieval import DEPTH, Retriever, Scope
    from tests.bench import scale_library

    encoders.ensure_models(django.conf.settings.MODELS_DIR)
    workspace, created = Workspace.objects.get_or_create(slug=SLUG, name=SLUG)
    if created:
        scale_library.fill(workspace, texts, options.passages)
    ids, vectors, tags, passage_texts = stored(workspace)
    print(f"{len(ids):,} passages in {workspace.papers.count():,} papers")

    lanes = {question: Retriever(workspace, question).lanes[0] for question in questions}
    for label, wanted in SCOPES.items():
        excluded = np.array([not set(wanted) <= set(each) for each in tags])
        recalls = []
        for lane in lanes.values():
            exact = ids[np.argpartition(2 * excluded - vectors @ lane.vector, 10)[:10]]
            found = lane.closest(Scope(workspace, Filters(tags=tuple(wanted))), DEPTH)
            recalls.append(len(set(exact.tolist()) & set(sorted(found, key=found.get)[-10:])) / 10)
        print(f"{'Vector recall@10, ' + label:<62}{np.mean(recalls):.3f}")

    given = {Retriever(workspace, question).question: lane.vector for question, lane in lanes.items()}
    with mock.patch.object(embedders, "embed_question", lambda model, question: given[question]):
        for _round in range(2):  # the first warms the caches
            seconds = timed(lambda question: query.search(workspace, question, limit=LIMIT, rerank=False), questions)
    report(f"Hybrid search, vector given, top {LIMIT}: citedrag", seconds)
    if options.peers:
        np.save(scratch / "vectors.npy", vectors)
        (scratch / "texts.json").write_text(json.dumps(passage_texts))
        (scratch / "questions.json").write_text(json.dumps([(each, lanes[each].vector.tolist()) for each in questions]))
        command = [
            options.peers / "bin/python",
            "-P",
            Path(__file__).with_name("scale_lancedb.py"),
            scratch,
            str(LIMIT),
        ]
        quiet = os.environ | {"LANCEDB_LOG": "error", "PYTHONWARNINGS": "ignore"}  # or it warns on every query
        seconds = json.loads(subprocess.check_output(command, env=quiet))
        report(f"Hybrid search, vector given, top {LIMIT}: LanceDB", seconds)


def stored(workspace):
    with django.db.connection.cursor() as cursor:
        cursor.execute(
            """SELECT p.id, halfvec_send(embedding), tags, p.text FROM search_vector v
            JOIN search_passage p ON p.id = v.passage_id JOIN sources_document d ON d.id = p.document_id
            JOIN sources_paper paper ON paper.id = d.paper_id WHERE p.workspace_id = %s AND p.language = 'en'""",
            [workspace.pk],
        )
        ids, packed, tags, texts = zip(*cursor.fetchall(), strict=True)
    vectors = np.stack([np.frombuffer(each, ">f2", offset=4) for each in packed]).astype(np.float32)
    return np.array(ids), vectors, tags, texts


def over_http(stack, questions):
    member = stack.member(SLUG)
    with member.api() as api:

        def ask(question):
            assert quality.answer(api, member, question, {})["status"] == "completed"

        timed(ask, questions[:6])  # each worker loads its models
        for label, tags in SCOPES.items():
            seconds = timed(
                lambda text, tags=tags: quality.search(api, member, text, rerank=False, tags=tags), questions
            )
            report(f"API search, not reranked, {label}", seconds)
        report("API search, reranked", timed(lambda text: quality.search(api, member, text), questions[::3]))
        report("Question to finished quoted answer", timed(ask, questions[::3]))

        with tempfile.TemporaryDirectory() as folder:
            for paper in labelled.beir_papers("scifact")[:2000]:  # with a new line, so that no run skips them
                Path(folder, f"{paper.key}.md").write_text(f"{paper.markdown} {time.time()}", encoding="utf-8")
            importing = threading.Thread(target=member.import_path, args=[CORPUS / "pdfs/english", folder])
            importing.start()
            wait_for(lambda: stack.sql("SELECT 1 FROM sources_importitem WHERE status = 'running'"), "the import")
            report(
                "The same during a bulk import", timed(ask, (each for each in questions[::3] if importing.is_alive()))
            )
            importing.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=500_000)
    parser.add_argument("--questions", type=int, default=150)
    parser.add_argument("--peers", type=Path, help="a virtual environment that has lancedb")
    parser.add_argument("--home", type=Path, help="keep the workspace in this data folder, or use the one there")
    parser.add_argument("--no-http", action="store_true", help="stop after the comparison with LanceDB")
    options = parser.parse_args()
    sets = [labelled.qasper(), labelled.evidence_inference()]
    texts = [text for papers, _questions in sets for text in papers][:: max(50_000 // options.passages, 1)]
    keys = {text.key for text in texts}
    questions = [question.text.strip() for _papers, asked in sets for question in asked if question.papers <= keys]
    questions = questions[:: -(-len(questions) // options.questions)]
    with tempfile.TemporaryDirectory() as scratch:
        stack = Stack(options.home or Path(scratch, "home"))
        stack.cli("migrate")
        os.environ.update(stack.env, DJANGO_SETTINGS_MODULE="citedrag.settings")
        django.setup()
        from citedrag.server import services

        with services.database(True):
            in_process(options, texts, questions, Path(scratch))
        if not options.no_http:
            with stack:
                over_http(stack, questions)


if __name__ == "__main__":
    main()
