"""A real `citedrag serve` on a data folder of its own, for end-to-end tests and benchmarks."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil
import psycopg

from citedrag import home as data_folder
from citedrag.postgres import embedded

COMMAND = [sys.executable, "-P", "-m", "citedrag"]
PASSWORD = "correct horse battery"
NO_REAL_SERVICES = {f"CITEDRAG_{name}_URL": "" for name in ("ZOTERO", "ARXIV", "CROSSREF", "UNPAYWALL", "DOI")}

_NEW_MEMBER = """
from django.test import Client
from citedrag.workspaces import tokens
from citedrag.workspaces.models import Membership, Role, User, Workspace
workspace, _ = Workspace.objects.get_or_create(slug={slug!r}, defaults={{"name": {slug!r}}})
user = User.objects.create_user({username!r}, password={password!r}, is_staff={staff}, is_superuser={staff})
membership = Membership.objects.create(user=user, workspace=workspace, role=Role[{role!r}])
client = Client()
client.force_login(user, "django.contrib.auth.backends.ModelBackend")
result = [tokens.issue(membership, "tests", Role.EDITOR), {{name: each.value for name, each in client.cookies.items()}}]
"""


def wait_for(condition, what="the condition", seconds=120):
    """The first true value that `condition()` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@dataclass
class Member:
    stack: "Stack"
    slug: str
    username: str
    token: str
    cookies: dict
    password: str = PASSWORD

    @property
    def url(self):
        return f"{self.stack.url}/w/{self.slug}/"

    def api(self, **options):
        """A client for paths under /api/v1."""
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx2.Client(base_url=f"{self.stack.url}/api/v1", headers=headers, timeout=120, **options)

    def web(self):
        """A signed-in client that passes the CSRF check."""
        csrf = "t" * 32
        cookies = self.cookies | {"csrftoken": csrf}
        return httpx2.Client(base_url=self.stack.url, cookies=cookies, headers={"X-CSRFToken": csrf}, timeout=120)

    def sign_in(self, page):
        cookies = [{"name": name, "value": value, "url": self.stack.url} for name, value in self.cookies.items()]
        page.context.add_cookies(cookies)

    def import_path(self, *paths):
        return json.loads(self.stack.cli("import_path", "--workspace", self.slug, "--json", *paths).stdout)["items"]


class Stack:
    """`with Stack(folder) as stack:` serves until the block ends. It keeps its port across restarts."""

    def __init__(self, home, env=None, roles=(), command=COMMAND):
        self.home = Path(home).resolve()
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.roles = roles
        self.command = command
        self.process = None
        self.log_path = self.home.with_name(self.home.name + ".log")
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("CITEDRAG_", "DJANGO_")) and name != "DATABASE_URL"
        }
        models = os.environ.get("CITEDRAG_MODELS") or data_folder.locate() / "models"
        own = {"CITEDRAG_HOME": self.home, "CITEDRAG_MODELS": models} | NO_REAL_SERVICES | (env or {})
        self.env = inherited | {name: str(value) for name, value in own.items()}

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    def launch(self, *options):
        """Start `serve` without waiting for it."""
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        roles = [f"--role={role}" for role in self.roles]
        with self.log_path.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                [*self.command, "serve", f"--port={self.port}", *roles, *options],
                env=self.env,
                cwd=self.log_path.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        return self

    def await_ready(self):
        def ready():
            assert self.process.poll() is None, f"serve ended:\n{self.log}"
            return b"Press Ctrl-C" in self.log_path.read_bytes()[self._log_start :]

        try:
            wait_for(ready, f"serve to be ready (see {self.log_path})", 500)
        except BaseException:
            self.stop()
            raise
        return self

    def start(self, *options):
        return self.launch(*options).await_ready()

    def stop(self):
        """Ctrl-C, as a terminal sends it. Gives the exit status."""
        if self.process is None:
            return None
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
        try:
            return self.process.wait(120)
        except subprocess.TimeoutExpired:
            self.kill()
            raise

    def kill(self):
        """kill -9 of everything at once, as in a power cut."""
        processes = self.processes()
        for action in (psutil.Process.suspend, psutil.Process.kill):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    action(process)
        self.process.wait()
        wait_for(lambda: not any(map(is_alive, processes)), "the processes to die")

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    @property
    def setup_url(self):
        return re.findall(r"http\S+/setup/\S+", self.log)[-1]

    def healthy(self):
        try:
            return httpx2.get(f"{self.url}/healthz", timeout=5).status_code == 200
        except httpx2.TransportError:
            return False

    def cli(self, *arguments, check=True, env=None, **options):
        command = [*self.command, *map(str, arguments)]
        result = subprocess.run(command, env=self.env | (env or {}), capture_output=True, text=True, **options)
        assert not (check and result.returncode), f"citedrag {arguments[0]} failed:\n{result.stdout}\n{result.stderr}"
        return result

    def python(self, code):
        """Run code in the product's own Django. Gives back the JSON-like value that it leaves in `result`."""
        script = f"result = None\n{code}\nimport json; print(); print(json.dumps(result, default=str))"
        return json.loads(self.cli("shell", "--no-imports", "-v0", "-c", script).stdout.splitlines()[-1])

    def member(self, slug=None, role="OWNER", staff=False):
        """A new user with a token and a session, in a new workspace unless `slug` names one that exists."""
        slug, username = slug or f"w{uuid.uuid4().hex[:8]}", f"u{uuid.uuid4().hex[:8]}"
        code = _NEW_MEMBER.format(slug=slug, username=username, password=PASSWORD, staff=staff, role=role)
        return Member(self, slug, username, *self.python(code))

    def connect(self):
        if url := self.env.get("DATABASE_URL"):
            return psycopg.connect(url, autocommit=True)
        host = str(embedded.EmbeddedPostgres(self.home).socket_folder)
        return psycopg.connect(
            host=host, port=embedded.PORT, user=embedded.USER, dbname=embedded.DATABASE, autocommit=True
        )

    def sql(self, query, parameters=None):
        with self.connect() as connection:
            cursor = connection.execute(query, parameters)
            return cursor.fetchall() if cursor.description else []

    def leader(self, role):
        """The psutil.Process that heads "web", "answers", "imports" or "postgres"; None while there is none."""
        if role == "postgres":
            return embedded.EmbeddedPostgres(self.home).process()
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                if child.cmdline()[3:5] == ["citedrag.server.process", role]:
                    return child
        return None

    def workers(self, queue):
        leader = self.leader(queue)
        return [worker for worker in leader.children() if is_alive(worker)] if leader else []

    def processes(self):
        """`serve`, all that descends from it, and the embedded database."""
        roots = [self.leader("postgres")]
        if self.process and self.process.poll() is None:
            roots.append(psutil.Process(self.process.pid))
        found = {each for root in roots if root for each in [root, *root.children(recursive=True)]}
        return [each for each in found if is_alive(each)]
