import pytest
from django.urls import reverse

from citedrag import encoders
from sources.search import embedders, evidence, integrity, query, upkeep
from sources.search.models import EmbeddingModel, Space
from sources.search.retrieval import Retriever
from tests.support.embeddings_standin import KEY, embeddings_endpoint
from tests.support.indexed import add_paper
from tests.support.queue import drain

ADD = reverse("admin:search_embeddingmodel_add")


@pytest.fixture
def endpoint():
    with embeddings_endpoint() as server:
        yield server


@pytest.fixture
def choose(client, staff, endpoint):
    client.force_login(staff)
    defaults = {"name": "counts", "base_url": endpoint.url, "api_key": KEY, "active": "on"}
    return lambda **fields: client.post(ADD, defaults | fields)


def answering(workspace):
    return Retriever(workspace, "ice").lanes[0].space.model.name


def test_the_old_index_answers_until_the_new_one_is_whole(workspace, papers, choose, endpoint, client, monkeypatch):
    monkeypatch.setattr(upkeep, "BATCH", 4)
    assert choose(question_prefix="query:").status_code == 302

    assert not upkeep.work(workspace, go_on=lambda: False)
    assert [(entry.done, entry.total) for entry in upkeep.progress(workspace)] == [(4, 9)]
    add_paper(workspace, "Volcanoes", "Lava flows downhill.")
    assert answering(workspace) == encoders.ENGLISH_EMBEDDER
    assert query.search(workspace, "molten rock")[0].title == "Volcanoes"
    assert evidence.find(workspace, "molten rock").coverage["pending"] == 0

    drain("imports")
    assert [space.model.name for space in Space.objects.all()] == ["counts"]
    assert query.search(workspace, "airborne radar", rerank=False)[0].title == "Alpine glaciers"
    assert endpoint.texts[-1] == "query: airborne radar"
    assert integrity.problems(workspace) == []

    change = reverse("admin:search_embeddingmodel_change", args=[EmbeddingModel.objects.get().pk])
    assert KEY not in client.get(change).text + str(list(EmbeddingModel.objects.values()))
    client.post(change, {"base_url": f"{endpoint.url}/elsewhere"})
    assert list(EmbeddingModel.objects.values_list("active", "base_url")) == [(False, endpoint.url)]
    assert answering(workspace) == "counts"
    drain("imports")
    assert [space.model.name for space in Space.objects.all()] == [encoders.ENGLISH_EMBEDDER]


@pytest.mark.parametrize("fault", [{"down": True}, {"dimensions": 64}])
def test_a_failing_endpoint_costs_only_its_vectors(workspace, papers, choose, endpoint, fault):
    choose()
    drain("imports")
    vars(endpoint).update(fault)

    add_paper(workspace, "Volcanoes", "Lava flows downhill.")
    found = evidence.find(workspace, "Where does lava flow?")
    assert (found.sentences[0]["title"], found.coverage["pending"]) == ("Volcanoes", 4)
    assert "embeddings endpoint" in upkeep.progress(workspace)[0].error

    endpoint.down, endpoint.dimensions = False, 128
    upkeep.sweep()
    drain("imports")
    assert (upkeep.progress(workspace), integrity.problems(workspace)) == ([], [])


def test_an_english_only_model_gets_no_chinese(workspace, papers, choose, endpoint):
    choose()
    add_paper(workspace, "长江的长度", "长江全长六千三百公里。")
    query.search(workspace, "长江有多长？")
    drain("imports")
    assert query.search(workspace, "长江有多长？")[0].title == "长江的长度"
    assert all(text.isascii() for text in endpoint.texts)


def test_another_local_model(workspace, papers, choose):
    assert choose(name=encoders.MULTILINGUAL_EMBEDDER, base_url="", api_key="", multilingual="on").status_code == 302
    drain("imports")
    assert query.search(workspace, "冰川变薄")[0].title == "Alpine glaciers"
    assert Space.objects.count() == 1


@pytest.mark.parametrize(
    ("fields", "reply", "message"),
    [
        ({"api_key": "sk-wrong"}, None, "HTTP 401"),
        ({}, {"data": []}, "holds no vectors"),
        ({}, {"data": [{"index": index, "embedding": [0, 0]} for index in range(4)]}, "holds no vectors"),
        ({"base_url": "", "name": "/no/such/folder"}, None, "choose a BERT"),
        ({"base_url": "", "name": encoders.ENGLISH_RERANKER}, None, "cannot tell texts apart"),
    ],
)
def test_a_model_that_does_not_work_is_refused_on_the_form(models_dir, choose, endpoint, fields, reply, message):
    endpoint.broken_reply = reply
    page = choose(**fields).text
    assert message in page
    assert "sk-" not in page
    assert not EmbeddingModel.objects.exists()


def test_unchanged_passages_are_not_embedded_again(workspace, models_dir, monkeypatch):
    add_paper(workspace, "Volcanoes", "## One\n\nLava flows downhill.")
    embedded, embed = [], embedders.embed_passages
    monkeypatch.setattr(embedders, "embed_passages", lambda model, new: embedded.extend(new) or embed(model, new))
    add_paper(workspace, "Volcanoes", "## One\n\nLava flows downhill.\n\n## Two\n\nBees dance.")
    assert embedded == [("Volcanoes", "Bees dance.")]
    first, second = query.search(workspace, "molten rock", rerank=False)[:2]
    assert (first.text, first.score) == (second.text, second.score)
