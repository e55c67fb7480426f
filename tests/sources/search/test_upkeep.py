import random

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from citedrag.workspaces import operations
from sources.search import Filters, indexing, integrity, lexical, query, retrieval, upkeep, vectors
from sources.search.models import Change, Passage, Space, Vector
from sources.search.retrieval import Retriever, Scope
from tests.support.indexed import add_paper
from tests.support.queue import drain

TOPICS = ["bees", "glaciers", "lava", "insulin", "violins", "harbours", "wheat", "comets"]


def shelve(workspace, number):
    text = "\n\n".join(
        f"## {topic}\n\nNotes on {topic} and {TOPICS[number % 8]}{' again' * number}." for topic in TOPICS
    )
    return add_paper(workspace, str(number), text, year=2000 + number)


@pytest.mark.django_db(transaction=True)
def test_a_large_space_gets_a_graph_that_filters_do_not_spoil(workspace, models_dir, monkeypatch):
    monkeypatch.setattr(vectors, "GRAPH_FROM", 100)
    for number in range(24):
        shelve(workspace, number)
    scopes = [Filters(), Filters(year_from=2012), Filters(year_from=2021), Filters(year_from=2030)]

    def best():
        lane = Retriever(workspace, "molten lava").lanes[0]
        searches = [lane.closest, lambda scope, limit: scope.best(lane.keywords.best, lane.keywords.best_within, limit)]
        return [sorted(search(Scope(workspace, filters), 5).values()) for filters in scopes for search in searches]

    exact = best()
    drain("imports")
    assert vectors.graphs() == {Space.objects.get(has_graph=True).pk: True}
    monkeypatch.setattr(retrieval, "EXACT_DOCUMENTS", 2)
    for most_sifted in (3000, 15):
        monkeypatch.setattr(retrieval, "MAX_SIFTED", most_sifted)
        assert best() == [pytest.approx(scores, abs=1e-5) for scores in exact]

    with CaptureQueriesContext(connection) as sent:
        query.search(workspace, "lava", rerank=False)
    (statement,) = (each["sql"].split(";")[-1] for each in sent if "hnsw" in each["sql"])
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_sort = off")  # the planner knows that so few rows are quicker to sort
        cursor.execute(f"EXPLAIN {statement}")
        assert vectors.GRAPH_PREFIX in str(cursor.fetchall())

    operations.clear_workspace(workspace)
    upkeep.sweep()
    drain("imports")
    assert vectors.graphs() == {}


@pytest.mark.parametrize("seed", range(2))
def test_the_indexes_agree_with_the_rows_after_any_changes(workspace, models_dir, seed):
    choices, held = random.Random(seed), {}
    for number in range(14):
        step = choices.choice(["add", "add", "remove", "retitle", "search", "discard"])
        if step == "add" or not held:
            held[number] = add_paper(workspace, str(number), f"Sample {9000 + number} was weighed.")
        elif step == "remove":
            paper = held.pop(choices.choice(list(held)))
            indexing.deactivate(paper.documents.all())
            paper.delete()
        elif step == "retitle":
            indexing.record_change(list(choices.choice(list(held.values())).documents.all()))
        elif step == "discard":
            lexical.discard(workspace.pk)
        else:
            assert {hit.title for hit in query.search(workspace, "sample", rerank=False)} == set(map(str, held))
    assert integrity.problems(workspace) == []
    for number in held:
        assert query.search(workspace, str(9000 + number), rerank=False)[0].title == str(number)


def test_faults_are_found_and_mended(workspace, papers):
    assert integrity.problems(workspace) == []
    Vector.objects.filter(document_id=papers.glaciers.documents.get().pk).delete()
    papers.bees.delete()
    papers.trial.documents.update(status="retired")
    assert integrity.problems(workspace) == [
        "1 retired documents still have passages",
        "sentence-transformers/all-MiniLM-L6-v2 (English) lacks the vectors of 2 passages",
        "the keyword index holds 9 passages, and the database 4",
    ]
    integrity.rebuild(workspace)
    drain("imports")
    assert integrity.problems(workspace) == []
    assert query.search(workspace, "frozen mountain")[0].title == "Alpine glaciers"


def test_clearing_a_workspace_leaves_nothing_of_its_index(workspace, papers, settings):
    query.search(workspace, "bees")
    operations.clear_workspace(workspace)
    upkeep.sweep()  # as on a host that did not do the clearing
    assert not any(model.objects.exists() for model in (Passage, Vector, Space, Change))
    assert not list(settings.INDEX_DIR.glob(f"*/{workspace.pk}"))
    assert query.search(workspace, "bees") == []
