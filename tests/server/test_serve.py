"""The life of one real `serve`, on an awkward path. The tests share it, in order."""

import os
import signal
import socket
import stat

import httpx2
import psutil
import pytest

from tests.server.helpers import one_sentence
from tests.support.stack import Stack, is_alive, wait_for


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    parent = tmp_path_factory.mktemp("serve") / "实验 室"
    parent.mkdir(mode=0o700)
    with Stack(parent / "my data") as stack:
        yield stack


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_it_is_healthy_and_listens_on_loopback_only(served):
    assert httpx2.get(f"{served.url}/healthz").json() == {"database": True, "answers": True, "imports": True}
    sockets = [each for process in served.processes() for each in process.net_connections()]
    assert {tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN} == {("127.0.0.1", served.port)}


def test_its_data_is_private_and_the_parent_folder_is_untouched(served):
    assert mode(served.home.parent) == mode(served.home) == 0o700
    assert mode(served.home / "secret_key") == 0o600
    assert len((served.home / "secret_key").read_text()) > 50


def test_there_is_no_default_user_but_a_link_that_works(served):
    assert served.sql("SELECT count(*) FROM workspaces_user") == [(0,)]
    assert httpx2.get(served.setup_url).status_code == 200


def test_pages_are_protected_and_show_no_internals(served):
    response = httpx2.get(f"{served.url}/nowhere")
    assert response.status_code == 404
    assert "URLconf" not in response.text
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    assert httpx2.get(served.setup_url, headers={"Host": "other.example"}).status_code == 400


@pytest.mark.parametrize("path", ["css/theme.css", "admin/css/base.css"])
def test_static_files_need_no_collecting(served, path):
    assert httpx2.get(f"{served.url}/static/{path}").headers["Content-Type"].startswith("text/css")


def test_imports_use_every_core_and_give_way_to_answers(served):
    importers = served.workers("imports")
    assert len(importers) == served.python("from django.conf import settings; result = settings.WORKERS['imports']")
    assert min(each.nice() for each in importers) > max(each.nice() for each in served.workers("answers"))


def test_a_command_shares_the_database_and_leaves_it_running(served):
    database = served.leader("postgres")
    served.cli("create_workspace", "kept")
    assert served.leader("postgres") == database


def test_a_newer_release_does_not_migrate_under_it(served):
    forgotten = served.sql("DELETE FROM django_migrations WHERE app = 'sessions' RETURNING name, applied")
    result = served.cli("create_workspace", "early", check=False)
    served.sql("INSERT INTO django_migrations (app, name, applied) VALUES ('sessions', %s, %s)", forgotten[0])
    assert "stop `citedrag serve`" in one_sentence(result)


@pytest.mark.parametrize("role", ["web", "answers", "imports", "postgres"])
def test_a_killed_part_is_replaced_and_its_children_go_with_it(served, role):
    leader = served.leader(role)
    family = [leader, *leader.children(recursive=True)]
    leader.kill()
    wait_for(lambda: served.leader(role) not in (None, leader) and served.healthy(), f"a new {role}")
    wait_for(lambda: not any(map(is_alive, family)), "its children to end")


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["web", "answers", "a worker"])
def test_a_frozen_part_is_replaced(served, victim):
    wait_for(lambda: len(served.workers("answers")) == 2 and served.healthy())
    frozen = served.workers("answers")[0] if victim == "a worker" else served.leader(victim)
    if victim == "a worker":
        wait_for(lambda: served.sql("SELECT 1 FROM dispatch_worker WHERE pid = %s", [frozen.pid]))
    frozen.suspend()
    wait_for(lambda: not is_alive(frozen) and served.healthy(), f"{victim} to be replaced")


def test_kill_9_of_serve_alone_leaves_nothing_behind(served):
    processes = served.processes()
    served.process.kill()
    wait_for(lambda: not any(map(is_alive, processes)), "the orphans to end")
    assert served.start().healthy()


def test_it_starts_with_its_data_after_kill_9_of_everything(served):
    served.sql("CREATE TABLE IF NOT EXISTS survivor AS SELECT 7 AS number")
    served.kill()
    # After a reboot the recorded pid can belong to any process.
    pid_file = served.home / "postgres/data/postmaster.pid"
    pid_file.write_text(f"{os.getpid()}\n" + pid_file.read_text().partition("\n")[2])
    assert served.start().healthy()
    assert served.sql("SELECT number FROM survivor") == [(7,)]


def test_ctrl_c_leaves_no_process_and_it_starts_again_offline(served):
    processes = served.processes()
    logged = len(served.log)
    assert served.stop() == 0
    assert [each for each in processes if is_alive(each)] == []
    assert "Traceback" not in served.log[logged:]

    served.env["HF_ENDPOINT"] = served.url + "/no-hub-here"
    assert served.start().healthy()


def test_a_request_under_way_is_finished_before_it_stops(served):
    web = served.leader("web")
    with socket.create_connection(("127.0.0.1", served.port), timeout=120) as client:
        client.sendall(b"GET /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\nExpect: 100-continue\r\n\r\n")
        assert client.recv(4096).startswith(b"HTTP/1.1 100")
        served.process.terminate()
        wait_for(
            lambda: all(each.status != psutil.CONN_LISTEN for each in web.net_connections()), "it to stop listening"
        )
        client.sendall(b".")
        assert client.recv(4096).startswith(b"HTTP/1.1 200")
    assert served.process.wait(120) == 0


def test_sigterm_while_it_is_starting_leaves_no_process(served):
    served.stop()
    served.launch()
    wait_for(lambda: served.leader("imports"), "the roles to be spawned")
    processes = served.processes()
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(120) == 0
    assert [each for each in processes if is_alive(each)] == []
