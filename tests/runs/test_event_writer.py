from hypothesis import given
from hypothesis import strategies as st

from citedrag.dispatch.models import Task
from citedrag.text import storable
from runs.events.writer import EventWriter
from tests.support.streams import text_of

STEPS = st.lists(
    st.tuples(st.sampled_from(["answer_delta"] * 3 + ["trace", "answer_reset", "store", "fail"]), st.text())
)


@given(STEPS)
def test_no_text_is_lost_or_doubled_however_storing_falls_between_tokens(steps):
    """A write that seemed to fail may have committed, so the first copy of each number is the one that stays."""
    writer, table, expected = EventWriter(Task(), attempt=1, last_seq=7), {}, ""
    for kind, text in [*steps, ("store", "")]:
        if kind in ("store", "fail"):
            for event in (offered := writer.offer()):
                table.setdefault(event["seq"], event["data"] | {"kind": event["kind"]})
            if offered and kind == "store":
                writer.stored(offered[-1]["seq"])
        else:
            writer.add(kind, {"text": text})
            expected = {"answer_delta": expected + storable(text), "answer_reset": ""}.get(kind, expected)
    assert text_of(table.values()) == expected and list(table) == list(range(8, 8 + len(table)))
    indexes = [event["index"] for event in table.values() if event["kind"] == "answer_delta"]
    assert indexes == list(range(len(indexes))) and not writer.offer()
