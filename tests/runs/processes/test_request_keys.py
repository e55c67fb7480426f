import subprocess
from pathlib import Path

from tests.support.chat_standin import Reply
from tests.support.streams import check_protocol

KEY = "sk-request-7f3a9c1e5b"


def database_dump(stack):
    program = Path(stack.leader("postgres").exe()).with_name("pg_dump")
    with stack.connect() as connection:
        return subprocess.run([program, connection.info.dsn], check=True, capture_output=True, text=True).stdout


def test_a_requests_key_reaches_the_model_and_nothing_else(lab):
    provider = {"api_key": KEY, "model": "own-model", "temperature": 0.5}
    lost, call = lab.hold(provider=provider)
    assert (call.key, call.body["model"], call.body["temperature"]) == (KEY, "own-model", 0.5)
    assert not lab.stack.sql("SELECT 1 FROM providers_runkey")

    lab.worker_of(lost).kill()
    waiting = lab.await_status(lost, "interrupted")
    assert (waiting["error"]["code"], waiting["next_destination"]) == ("request_key_gone", lab.chat.url)
    lab.api.post(f"/runs/{lost}/resume", json={"action": "continue"}).raise_for_status()
    lab.await_status(lost, "completed")
    assert lab.chat.seen("answer")[1].key != KEY

    lab.chat.always("answer", Reply(status=401, error=f"Incorrect API key provided: {KEY}"))
    echoed = lab.ask(provider=provider)
    assert check_protocol(lab.events(echoed)) == "failed"

    dump = database_dump(lab.stack)
    assert "Incorrect API key provided" in dump and echoed in lab.stack.log
    assert b"waggle".hex() in dump  # checkpoints are dumped as hexadecimal
    logs = lab.stack.log + "".join(path.read_text() for path in lab.stack.home.rglob("*.log"))
    for text in (dump, logs, str(lab.get(echoed))):
        assert KEY not in text and KEY.encode().hex() not in text


def test_a_run_whose_model_changed_on_the_way_says_so(lab):
    lab.stack.python(
        "from citedrag.providers.models import Profile\n"
        f"Profile.objects.create(name='Changing', base_url={lab.chat.url!r}, model='before')"
    )
    [(profile_id,)] = lab.stack.sql("SELECT id::text FROM providers_profile")
    run_id, _call = lab.hold(provider_profile_id=profile_id)
    lab.stack.sql("UPDATE providers_profile SET model = 'after'")
    lab.worker_of(run_id).kill()
    run = lab.await_status(run_id, "completed")
    assert run["model"] == "after"
    assert [each["models"] for each in run["notices"] if each["code"] == "model_changed"] == [["before", "after"]]
