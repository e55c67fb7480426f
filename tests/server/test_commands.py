"""Commands with no `serve` running, and installations that several hosts share."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.server.helpers import ANSWER, QUESTION, one_sentence, write_paper
from tests.support.stack import COMMAND, is_alive, wait_for

# Root becomes a user with no privileges, for whom permissions count.
ORDINARY_USER = ["unshare", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []


def still_running(stack):
    def uses_it(process):
        return (process.info["environ"] or {}).get("CITEDRAG_HOME") == str(stack.home) and is_alive(process)

    return [*filter(uses_it, psutil.process_iter(["environ"])), *stack.processes()]


def test_an_ordinary_user_runs_commands_at_once_and_the_last_stops_everything(new_stack, tmp_path):
    stack = new_stack("数据 folder", command=[*ORDINARY_USER, *COMMAND])
    papers = {"a": write_paper(tmp_path / "a.pdf"), "b": write_paper(tmp_path / "b.pdf", "Moss is green.")}

    def set_up(slug):
        stack.cli("create_workspace", slug)
        return json.loads(stack.cli("import_path", "--workspace", slug, "--json", papers[slug]).stdout)

    with ThreadPoolExecutor() as pool:
        assert [result["items"][0]["status"] for result in pool.map(set_up, papers)] == ["created", "created"]
    run = json.loads(stack.cli("ask", "--workspace", "a", "--json", QUESTION).stdout)
    assert run["citations"][0]["quote"] == ANSWER
    assert still_running(stack) == []

    command = [*stack.command, "ask", "--workspace", "a", QUESTION]
    with subprocess.Popen(command, env=stack.env, stderr=subprocess.PIPE, text=True) as interrupted:
        wait_for(lambda: len(still_running(stack)) > 1 and stack.leader("postgres"), "the command to start")
        interrupted.send_signal(signal.SIGINT)
        assert "Traceback" not in interrupted.communicate()[1]
    assert interrupted.returncode != 0
    assert still_running(stack) == []


def test_an_ordinary_user_is_told_of_a_read_only_data_folder(new_stack):
    stack = new_stack(command=[*ORDINARY_USER, *COMMAND])
    stack.home.mkdir(mode=0o500)
    assert "Permission denied" in one_sentence(stack.cli("serve", check=False))
    assert stack.home.stat().st_mode & 0o777 == 0o500


def test_help_starts_nothing(new_stack):
    stack = new_stack()
    assert "serve " in stack.cli("--help").stdout
    assert "--workspace" in stack.cli("import_path", "--help").stdout
    assert not (stack.home / "postgres").exists()


class TestSharedDatabase:
    @pytest.fixture
    def host(self, new_stack, postgres_16):
        url = postgres_16.new_database()
        return lambda name, key="one key": new_stack(name, env={"DATABASE_URL": url, "CITEDRAG_SECRET_KEY": key * 8})

    def test_hosts_migrate_once_and_must_agree_on_key_and_release(self, host):
        first = host("first")
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: host(name).cli("create_workspace", name), "abc"))
        assert first.sql("SELECT count(*) = count(DISTINCT (app, name)) FROM django_migrations") == [(True,)]
        assert not (host("a").home / "postgres").exists()

        stranger = host("stranger", key="another key")
        assert "CITEDRAG_SECRET_KEY" in one_sentence(stranger.cli("create_workspace", "d", check=False))
        stranger.cli("doctor", "--accept-key", "--offline")
        stranger.cli("create_workspace", "d")

        first.sql("INSERT INTO django_migrations (app, name, applied) VALUES ('runs', '0099_later', now())")
        assert "newer release" in one_sentence(stranger.cli("create_workspace", "e", check=False))

    def test_without_pgvector_it_says_what_to_run(self, new_stack, postgres_16):
        stack = new_stack(env={"DATABASE_URL": postgres_16.new_database(pgvector=False)})
        assert "CREATE EXTENSION vector" in one_sentence(stack.cli("migrate", check=False))
