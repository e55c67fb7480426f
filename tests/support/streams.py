"""A client of the event stream, and the rules that every stream must keep."""

import json
import uuid


def parse(lines):
    """Each event as its data, with `kind` added."""
    fields = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
            continue
        if "data" in fields:
            event = json.loads(fields["data"]) | {"kind": fields["event"]}
            assert int(fields["id"]) == event["seq"]
            yield event
        fields = {}


def follow(api, run_id, last_event_id=None, **query):
    headers = {"Last-Event-ID": str(last_event_id)} if last_event_id else {}
    with api.stream("GET", f"/runs/{run_id}/events", params=query, headers=headers) as response:
        response.raise_for_status()
        yield from parse(response.iter_lines())


def until(events, kind):
    """Read up to and including the next event of this kind."""
    seen = []
    for event in events:
        seen.append(event)
        if event["kind"] == kind:
            return seen
    raise AssertionError(f"the stream closed with no {kind}: {seen}")


def ask(api, slug, question, **fields):
    body = {"client_request_id": uuid.uuid4().hex, "question": question, **fields}
    response = api.post(f"/workspaces/{slug}/runs", json=body)
    assert response.status_code == 201, response.text
    return response.json()["run_id"]


def text_of(events):
    text = ""
    for event in events:
        text = (
            "" if event["kind"] == "answer_reset" else text + event.get("text", "") * (event["kind"] == "answer_delta")
        )
    return text


def check_protocol(events):
    """Asserts that these are the events of one whole attempt, and gives the status that it ended with."""
    kinds = [event["kind"] for event in events]
    assert kinds[0] == "run_started" and kinds.count("run_started") == 1, kinds
    assert kinds[-1] == "end" and kinds.count("end") == 1, kinds
    assert len({(event["run_id"], event["attempt"]) for event in events}) == 1
    assert [event["seq"] for event in events] == list(range(events[0]["seq"], events[0]["seq"] + len(events)))
    indexes = [event["index"] for event in events if event["kind"] == "answer_delta"]
    assert indexes == list(range(len(indexes)))
    status = events[-1]["status"]
    assert [place for place, kind in enumerate(kinds) if kind == "metadata"] == [len(kinds) - 2] * (
        status == "completed"
    )
    return status
