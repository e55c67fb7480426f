import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citedrag.providers.chat.reasoning import AnswerFilter
from citedrag.providers.chat.replies import json_object
from citedrag.providers.chat.types import ChatError

PIECES = st.sampled_from(["<think>", "</think>", "<thinking>", "[THINK]", "[/THINK]", "<", "</", "th", "[", "a ", "\n"])


class Screen(list):
    write, reset = list.append, list.clear

    def __bool__(self):
        return True


def filtered(chunks, starts_thinking):
    screen = Screen()
    answer = AnswerFilter(screen, starts_thinking)
    for chunk in chunks:
        answer.feed(chunk)
    return answer.finish(), "".join(screen)


@given(st.lists(PIECES).map("".join), st.booleans())
def test_the_answer_does_not_depend_on_the_chunks(text, starts_thinking):
    answer, shown = filtered(text, starts_thinking)

    assert answer == shown == filtered([text], False)[0]


@given(st.dictionaries(st.text("ab{}", min_size=1), st.text('a{}"\\\n')), st.text("ab }{`\n"))
def test_an_object_is_found_in_any_prose(value, prose):
    assert json_object(f"{prose} {json.dumps(value)} {prose}") == value


def test_escaped_characters_that_cannot_be_stored_are_dropped():
    assert json_object(r'{"a": ["x\u0000\ud800y"]}') == {"a": ["xy"]}


@pytest.mark.parametrize("text", ["", "No.", "[1, 2]", '{"a": ', pytest.param('{"a":' * 100_000, id="deep")])
def test_anything_else_is_a_clear_failure(text):
    with pytest.raises(ChatError, match="model_bad_json"):
        json_object(text)
