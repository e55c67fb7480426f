import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from django.db import connection

from citedrag import home
from citedrag.errors import Refusal
from citedrag.postgres import embedded, programs
from citedrag.postgres.embedded import EmbeddedPostgres
from citedrag.server import releases


def query(server, sql):
    with psycopg.connect(host=str(server.socket_folder), user=embedded.USER, dbname=embedded.DATABASE) as session:
        return session.execute(sql).fetchone()[0]


def test_it_is_postgresql_18_with_pgvector_and_unicode_case(db):
    with connection.cursor() as cursor:
        cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        cursor.execute("SELECT lower('ÄÖ'), '[0,3]'::vector <-> '[4,0]', current_setting('listen_addresses')")
        assert cursor.fetchone() == ("äö", 5, "")
    assert connection.pg_version // 10000 == 18


def test_users_who_start_together_share_one_server_and_the_last_stops_it(tmp_path):
    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(lambda _: EmbeddedPostgres(tmp_path).__enter__(), range(4))
    server = first.process()
    for other in others:
        other.__exit__()
        assert first.process() == server
    first.__exit__()
    assert first.process() is None


def test_a_killed_user_does_not_keep_it_running(tmp_path):
    code = f"from {embedded.__name__} import *\nwith EmbeddedPostgres(Path({str(tmp_path)!r})):"
    with EmbeddedPostgres(tmp_path) as server:
        assert subprocess.run([sys.executable, "-c", code + " os.kill(os.getpid(), 9)"]).returncode == -9
    assert server.process() is None


@pytest.mark.parametrize("name", ['it\'s, a "lab"', "很长的名字" * 12])
def test_awkward_paths(tmp_path, name):
    (tmp_path / name).mkdir()
    with EmbeddedPostgres(tmp_path / name) as server:
        assert query(server, "SHOW data_directory") == str(server.data)
        assert stat.S_IMODE(server.socket_folder.stat().st_mode) == 0o700


def test_a_folder_that_exists_keeps_its_permissions(tmp_path):
    tmp_path.chmod(0o750)
    home.prepare(tmp_path)
    with EmbeddedPostgres(tmp_path):
        assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o750
        assert [path for path in tmp_path.iterdir() if path.stat().st_mode & 0o077] == []


def test_a_server_that_cannot_start_says_why(tmp_path):
    with EmbeddedPostgres(tmp_path) as server:
        (server.data / "postgresql.auto.conf").write_text("shared_buffers = plenty\n")
    with pytest.raises(Refusal, match=r"did not start \(.*contains errors\); its log is"), EmbeddedPostgres(tmp_path):
        pass


def test_a_server_whose_socket_was_deleted_is_started_afresh(tmp_path):
    with EmbeddedPostgres(tmp_path) as server:
        (server.socket_folder / embedded.SOCKET_NAME).unlink()
        with EmbeddedPostgres(tmp_path) as again:
            assert query(again, "SELECT 1") == 1


def test_first_starts_at_once_agree_on_one_secret_key(tmp_path):
    def start(_):
        home.prepare(tmp_path / "home")
        return home.secret_key(tmp_path / "home")

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(start, range(8)))) == 1


as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@as_root
def test_root_can_use_either_way_of_leaving_root_on_the_same_data(tmp_path, monkeypatch):
    tmp_path.chmod(0o700)
    identities = set()
    for account in (*programs.ACCOUNTS_FOR_ROOT, programs.ACCOUNTS_FOR_ROOT[0]):
        monkeypatch.setattr(programs, "account", lambda account=account: account)
        with EmbeddedPostgres(tmp_path) as server:
            identities.add(query(server, "SELECT system_identifier FROM pg_control_system()"))
    assert len(identities) == 1
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


def test_migrations_left_by_single_sign_on_do_not_pass_for_a_newer_release():
    releases.check_known([("socialaccount", "0001_initial"), ("runs", "0001_initial")], "The database")
    with pytest.raises(Refusal, match=r"later\.0001_initial"):
        releases.check_known([("later", "0001_initial")], "The database")
