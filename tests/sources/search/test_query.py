import json
import shutil
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import transaction
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from citedrag.errors import Refusal
from citedrag.workspaces.models import Workspace
from sources.search import Filters, indexing, query
from sources.search.models import Passage
from tests.support.indexed import add_paper


def titles(workspace, text, **options):
    return list(dict.fromkeys(hit.title for hit in query.search(workspace, text, **options)))


@pytest.mark.parametrize("rerank", [True, False])
def test_it_finds_by_meaning_and_by_exact_word(workspace, papers, rerank):
    assert titles(workspace, "pollinating insects communicating", rerank=rerank)[0] == "Honeybee dances"
    hits = query.search(workspace, "xk-417", limit=3, rerank=rerank)
    assert (hits[0].section, hits[0].paper_id, len(hits)) == ("Results", str(papers.bees.pk), 3)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_filters_hold(workspace, papers):
    assert titles(workspace, "bees dance", filters=Filters(tags=("climate",))) == ["Alpine glaciers"]
    assert titles(workspace, "bees dance", filters=Filters(year_from=2021)) == []


def test_another_workspace_is_never_searched(workspace, papers):
    other = Workspace.objects.create(slug="other", name="Other")
    assert titles(other, "bees dance") == []
    add_paper(other, "Volcanoes", "Lava flows downhill.")
    assert titles(other, "bees dance") == ["Volcanoes"]
    assert titles(other, "bees dance", filters=Filters(paper_ids=(str(papers.bees.pk),))) == []


def test_removed_and_retired_documents_leave_at_once(workspace, papers):
    assert len(titles(workspace, "bees and ice")) == 3
    with transaction.atomic():
        indexing.deactivate(papers.bees.documents.all())
    papers.glaciers.delete()  # behind the keyword index's back
    assert titles(workspace, "bees and ice") == ["Text reminders for hypertension"]


def test_a_papers_second_copy_adds_no_repeats(workspace, models_dir):
    first, second = (add_paper(workspace, "Lava", "Lava flows downhill.") for _ in range(2))
    assert len(query.search(workspace, "lava")) == 2
    second.documents.update(paper=first)
    assert len(query.search(workspace, "lava")) == 1


def test_a_new_title_is_searched_after_the_change_is_recorded(workspace, papers):
    titles(workspace, "ice")
    papers.glaciers.title = "Zyxwv"
    papers.glaciers.save()
    indexing.record_change(list(papers.glaciers.documents.all()))
    assert titles(workspace, "zyxwv", rerank=False)[0] == "Zyxwv"


@pytest.mark.parametrize("damage", ["delete", "meta.json", "*.idx", "last-change"])
def test_a_lost_or_damaged_keyword_index_is_made_again(workspace, papers, settings, damage):
    titles(workspace, "ice")
    (folder,) = settings.INDEX_DIR.glob(f"*/{workspace.pk}")
    if damage == "delete":
        shutil.rmtree(folder)
    for path in list(folder.rglob(damage)):
        path.unlink()
        path.write_bytes(b"\xff")
    add_paper(workspace, "Volcanoes", "Lava flows downhill.")
    assert "XK-417" in query.search(workspace, "417", rerank=False)[0].text


def test_an_index_from_a_future_that_a_restore_undid_is_not_trusted(workspace, papers):
    with transaction.atomic():
        add_paper(workspace, "Undone", "Sample 7701 was lost.")
        assert titles(workspace, "7701", rerank=False)[0] == "Undone"
        transaction.set_rollback(True)
    add_paper(workspace, "Kept", "Lava flows downhill past marker 8802.")
    assert titles(workspace, "8802", rerank=False)[0] == "Kept"


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.text(st.characters(max_codepoint=0x2FFF), max_size=40))
@example('title:"bees AND (ice* -')
@example("bees\x00\ud800 %s '; --")
@example("the of and")
@example("bees " * 3900)
def test_any_text_is_only_a_query(workspace, papers, text):
    assert {hit.passage_id for hit in query.search(workspace, text, rerank=False)} <= set(
        Passage.objects.values_list("pk", flat=True)
    )


def test_blank_and_overlong_queries(workspace, papers):
    assert query.search(workspace, " \n") == []
    with pytest.raises(Refusal, match="Shorten the question"):
        query.search(workspace, "bees " * 5000)


def test_the_command_prints_hits(workspace, papers):
    as_json, as_text = StringIO(), StringIO()
    call_command("search", "--workspace=lab", "--json", "--limit=2", "ice thickness", stdout=as_json)
    call_command("search", "--workspace=lab", "ice", "thickness", stdout=as_text)
    hits = json.loads(as_json.getvalue())["hits"]
    assert len(hits) == 2
    assert hits[0].keys() >= {"paper_id", "title", "filename", "page", "page_label", "text", "score"}
    assert as_text.getvalue().startswith("1. Alpine glaciers, Methods\n   Ice thickness was mapped")
