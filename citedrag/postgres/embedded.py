"""Starts the embedded server for its first user and stops it after its last.

Each user holds a shared lock on one file. The kernel drops the lock of a process that is killed, so the count
of users cannot go wrong.
"""

import fcntl
import hashlib
import os
import shutil
import signal
import socket
import stat
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from citedrag.errors import Refusal
from citedrag.postgres import programs

USER = "citedrag"
DATABASE = "postgres"
PORT = 5432  # only names the socket file: the server listens on no network address
SOCKET_NAME = f".s.PGSQL.{PORT}"
LONGEST_SOCKET_PATH = 100  # macOS allows 103 bytes, Linux 107
SECONDS_FOR_OLD_BACKENDS = 30
SECONDS_TO_STOP = 120
CONFIGURATION = """
listen_addresses = ''
max_connections = 300
shared_buffers = 256MB
work_mem = 16MB
maintenance_work_mem = 256MB
random_page_cost = 1.1
jit = off
io_method = sync
dynamic_shared_memory_type = mmap
timezone = 'UTC'
log_checkpoints = off
log_min_error_statement = panic
log_error_verbosity = terse
"""


class EmbeddedPostgres:
    def __init__(self, home: Path) -> None:
        self.folder = home / "postgres"
        self.data = self.folder / "data"
        self.log = self.folder / "postgres.log"
        self.socket_folder = _socket_folder(self.folder)
        self._share: IO[bytes] | None = None
        self._child: subprocess.Popen[bytes] | None = None

    def django_settings(self) -> dict[str, Any]:
        return {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": DATABASE,
            "USER": USER,
            "HOST": str(self.socket_folder),
            "PORT": PORT,
        }

    def __enter__(self) -> "EmbeddedPostgres":
        self.check_version()
        self.folder.mkdir(mode=0o700, exist_ok=True)
        try:
            with self._control():
                self._share = (self.folder / "users.lock").open("ab")
                fcntl.flock(self._share, fcntl.LOCK_SH)
                self._start_if_stopped()
        except BaseException:  # Ctrl-C too
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        if self._share:
            fcntl.flock(self._share, fcntl.LOCK_UN)  # closing is not enough if we have forked
            self._share.close()
            self._share = None
        self.stop_if_unused()

    def stop_if_unused(self) -> None:
        if self.process() is None:
            return
        with self._control(), (self.folder / "users.lock").open("ab") as users, suppress(BlockingIOError):
            fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._stop()
            if self.socket_folder != self.folder:
                shutil.rmtree(self.socket_folder, ignore_errors=True)

    def check_version(self) -> None:
        marker = self.data / "PG_VERSION"
        if marker.exists() and (found := marker.read_text().strip()) != programs.MAJOR_VERSION:
            raise Refusal(
                "postgres_version",
                f"The database in {self.data} belongs to PostgreSQL {found} and this release has "
                f"PostgreSQL {programs.MAJOR_VERSION}; run `citedrag backup` with the release that made it, "
                "then `citedrag restore` with this one into a new CITEDRAG_HOME.",
            )

    def revive(self) -> None:
        """Start the server again if it has died. Cheap enough to call every second."""
        if self.process() is None:
            with self._control():
                self._start_if_stopped()

    def process(self) -> psutil.Process | None:
        """The live server. After a crash or a reboot its recorded pid may belong to a stranger."""
        try:
            if self._child and self._child.poll() is None:
                return psutil.Process(self._child.pid)  # which may not have recorded its pid yet
            process = psutil.Process(int(self._pid_file_lines()[0]))
            return process if str(self.data) in process.cmdline() else None
        except (IndexError, ValueError, psutil.Error):
            return None

    @contextmanager
    def _control(self) -> Iterator[None]:
        with (self.folder / "control.lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _start_if_stopped(self) -> None:
        _make_private_folder(self.socket_folder)
        if not self.data.exists():
            self._initialise()
        deadline = time.monotonic() + SECONDS_FOR_OLD_BACKENDS
        while not self._is_ready():
            if self.process() is None:
                self._launch()
                self._await_launch(deadline)
            elif self._claims_to_be_ready() and not (self.socket_folder / SOCKET_NAME).exists():
                self._stop()  # something that cleans /tmp took its socket, so nobody can reach it
            time.sleep(0.01)

    def _claims_to_be_ready(self) -> bool:
        return [line.strip() for line in self._pid_file_lines()[7:8]] == ["ready"]

    def _is_ready(self) -> bool:
        if not self._claims_to_be_ready():
            return False
        # The socket also shows a server whose pid we cannot see, as from a second container.
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket_folder / SOCKET_NAME)) == 0

    def _initialise(self) -> None:
        """Build beside the final place, so that an interrupted first start leaves no half-made database."""
        draft = self.folder / "data.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        _hand_over(draft)
        options = ["--auth=trust", "--encoding=UTF8", "--locale=C", "--locale-provider=builtin"]
        options += ["--builtin-locale=C.UTF-8", f"--username={USER}", f"--pgdata={draft}"]
        result = subprocess.run(
            [*programs.account().prefix, programs.program("initdb"), *options],
            env=programs.environment(),
            cwd=self.folder,
            capture_output=True,
        )
        if result.returncode:
            reason = _cause(result.stderr)
            raise Refusal("postgres_failed", f"Could not create the database in {self.data} ({reason}).")
        with (draft / "postgresql.conf").open("a") as file:
            file.write(CONFIGURATION)
        draft.rename(self.data)

    def _launch(self) -> None:
        # Safe to remove: PostgreSQL also guards its data with shared memory that old backends still hold.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        (self.socket_folder / f"{SOCKET_NAME}.lock").unlink(missing_ok=True)
        _hand_over(self.data)
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".previous.log"))
        options = ["-D", str(self.data), "-p", str(PORT), "-k", f'"{self.socket_folder}"']
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                [*programs.account().prefix, programs.program("postgres"), *options],
                env=programs.environment(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # out of reach of this terminal's Ctrl-C: others may be using it
            )

    def _await_launch(self, deadline: float) -> None:
        assert self._child
        while self._child.poll() is None:
            if self._is_ready():
                return
            time.sleep(0.01)
        reason = _cause(self.log.read_bytes())
        if "still in use" not in reason or time.monotonic() > deadline:
            raise Refusal("postgres_failed", f"The database did not start ({reason}); its log is {self.log}.")
        time.sleep(0.2)

    def _stop(self) -> None:
        if (server := self.process()) is None:
            return
        with suppress(psutil.NoSuchProcess):
            server.send_signal(signal.SIGINT)  # PostgreSQL's fast, clean shutdown
            deadline = time.monotonic() + SECONDS_TO_STOP
            while server.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.01)
        if self._child:
            self._child.poll()

    def _pid_file_lines(self) -> list[str]:
        try:
            return (self.data / "postmaster.pid").read_text(errors="replace").splitlines()
        except FileNotFoundError:
            return []


def _socket_folder(folder: Path) -> Path:
    """Beside the data, unless the path is too long for a socket or holds what libpq reads as a separator."""
    path = os.fsencode(folder / SOCKET_NAME)
    if len(path) <= LONGEST_SOCKET_PATH and not set(path) & set(b',"'):
        return folder
    # Not TMPDIR: every process that uses this data folder must arrive at the same place.
    return Path("/tmp") / f"citedrag-{os.geteuid()}-{hashlib.sha256(path).hexdigest()[:16]}"


def _make_private_folder(folder: Path) -> None:
    """The folder's permissions are the database's only authentication."""
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
        raise Refusal("home_foreign", f"{folder} belongs to another user; run citedrag as that user.")
    if found.st_mode & 0o077:
        folder.chmod(0o700)


def _hand_over(data: Path) -> None:
    """PostgreSQL insists on owning its data, and under root the account that runs it can differ between starts."""
    uid = programs.account().uid
    if data.stat().st_uid != uid:
        for path in [*data.rglob("*"), data]:
            os.chown(path, uid, uid, follow_symlinks=False)


def _cause(output: bytes) -> str:
    lines = output.decode(errors="replace").strip().splitlines() or ["no message"]
    serious = [line for line in lines if any(word in line for word in ("FATAL:", "PANIC:", "error:"))]
    return (serious[0] if serious else lines[-1]).split(":  ", 1)[-1]
