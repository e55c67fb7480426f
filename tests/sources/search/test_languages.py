import json
import threading
from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse
from huggingface_hub import constants
from hypothesis import given
from hypothesis import strategies as st

from citedrag import encoders
from citedrag.encoders import runtime, store
from sources.search import evidence, query, upkeep
from sources.search.language import detect
from sources.search.terms import terms
from tests.support.indexed import add_paper
from tests.support.loopback import Loopback
from tests.support.queue import drain
from tests.support.stack import wait_for

PANDAS = "大熊猫主要以竹子为食，每天进食十二个小时。野生种群分布在四川的山区。"
ABOUT_ICE = "冰川在十年里变薄了多少？"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Bees dance.", "en"),
        ("什么是BERT", "zh"),
        ("The model saw the headline 熊猫吃竹子 and labelled it as news about animals. " * 3, "en"),
        ("我们用 Transformer encoder 和 beam search 解码。", "zh"),
        ("The particle 把字 marks the object in most of the sentences that we collected.", "en"),
    ],
)
def test_the_language_of_mixed_text(text, language):
    assert detect(text) == language


@given(st.text(st.characters(min_codepoint=0x4E00, max_codepoint=0x9FA5), max_size=8), st.sampled_from(["", "。", "x"]))
def test_a_chinese_word_is_found_wherever_it_stands(before, gap):
    assert set(terms("熊猫")) <= set(terms(f"{before}{gap}熊猫{gap}{before}"))


def test_traditional_and_full_width_forms_are_the_same_terms():
    assert terms("大熊貓的分佈，ＢＥＲＴ２") == terms("大熊猫的分布,bert2")


def test_chinese_is_answered_or_not_found_and_never_shown_to_an_english_model(
    workspace, papers, models_dir, monkeypatch
):
    seen = []
    for name in (encoders.ENGLISH_EMBEDDER, encoders.ENGLISH_RERANKER):
        encoder = runtime.load(models_dir, name)
        monkeypatch.setattr(encoder, "_run", lambda one, run=encoder._run: seen.extend(one.tokens) or run(one))
    add_paper(workspace, "大熊猫的生态", f"{PANDAS}\n\n## Abstract\n\nWe describe the ecology of a bear.")

    assert (
        evidence.find(workspace, "大熊貓吃什麼？").sentences[0]["quote"] == "大熊猫主要以竹子为食，每天进食十二个小时。"
    )
    assert "竹子" in evidence.find(workspace, "What do giant pandas eat?").sentences[0]["quote"]
    assert not evidence.find(workspace, "谁赢得了1998年世界杯？").answerable
    assert query.search(workspace, "How thick is the ice?")[0].title == "Alpine glaciers"
    assert "ecology" in seen
    assert all(token.isascii() for token in seen)


def test_a_chinese_question_starts_the_vectors_that_let_it_find_english(workspace, papers, viewer, client):
    client.force_login(viewer)
    progress = reverse("search:progress", args=[workspace.slug])
    assert not client.get(progress).content.strip()

    before = evidence.find(workspace, ABOUT_ICE)
    assert (before.answerable, before.coverage["pending"]) == (False, 3)
    assert "0 of 9 passages" in client.get(progress).text
    assert evidence.find(workspace, "How thick is the ice?").coverage["pending"] == 0

    assert drain("imports") == 1
    after = evidence.find(workspace, ABOUT_ICE)
    assert after.sentences[0]["quote"] == "The glacier thinned by 14 metres in ten years."
    assert (after.coverage["pending"], upkeep.progress(workspace)) == (0, [])

    add_paper(workspace, "Volcanoes", "Lava reaches 1,200 degrees.")
    assert evidence.find(workspace, ABOUT_ICE).coverage["pending"] == 1
    drain("imports")
    assert query.search(workspace, "熔岩的温度")[0].title == "Volcanoes"


def test_outsiders_see_no_progress(workspace, outsider, client):
    client.force_login(outsider)
    assert client.get(reverse("search:progress", args=[workspace.slug])).status_code == 404


def test_the_command_builds_what_its_query_needs(workspace, papers):
    out = StringIO()
    call_command("search", "--workspace=lab", "--json", ABOUT_ICE, stdout=out)
    assert json.loads(out.getvalue())["hits"][0]["title"] == "Alpine glaciers"


def test_without_the_multilingual_models_chinese_is_found_by_keyword(
    workspace, papers, settings, tmp_path, monkeypatch
):
    models_dir, settings.MODELS_DIR = settings.MODELS_DIR, tmp_path
    for name in (encoders.ENGLISH_EMBEDDER, encoders.ENGLISH_RERANKER):
        store.model_folder(tmp_path, name).symlink_to(store.model_folder(models_dir, name))
    with Loopback() as hub, monkeypatch.context() as patch:
        patch.setattr(constants, "ENDPOINT", hub.url)
        add_paper(workspace, "大熊猫的生态", PANDAS)
        drain("imports")
        asked = len(hub.requests)
        add_paper(workspace, "长江", "长江全长六千三百公里。")
        found = evidence.find(workspace, "野生种群分布在哪里？")
        assert not evidence.find(workspace, "谁赢得了世界杯？").answerable
        assert len(hub.requests) == asked
    assert found.sentences[0]["quote"] == "野生种群分布在四川的山区。"
    assert "could not be downloaded" in upkeep.progress(workspace)[0].error

    settings.MODELS_DIR = models_dir
    upkeep.sweep()
    drain("imports")
    assert upkeep.progress(workspace) == []
    assert query.search(workspace, "How long is the Yangtze river?")[0].title == "长江"


def test_a_host_that_lacks_a_model_searches_by_keyword_while_it_fetches_it(
    workspace, papers, settings, tmp_path, monkeypatch
):
    models_dir, settings.MODELS_DIR = settings.MODELS_DIR, tmp_path
    may_finish = threading.Event()

    def slow_download(folder, name):
        may_finish.wait(120)
        store.model_folder(folder, name).symlink_to(store.model_folder(models_dir, name))

    monkeypatch.setattr(encoders, "ensure_model", slow_download)
    assert query.search(workspace, "radar", rerank=False)[0].title == "Alpine glaciers"
    assert query.search(workspace, "frozen mountain", rerank=False) == []
    may_finish.set()
    assert wait_for(lambda: query.search(workspace, "frozen mountain", rerank=False))[0].title == "Alpine glaciers"
