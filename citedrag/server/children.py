"""One supervised role: a process group, and a lifeline over which it reports its pulse and notices our death."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

# glibc gives each thread a heap of its own, moves ever larger blocks into those heaps, and seldom hands them back.
MEMORY_TUNING = {"MALLOC_ARENA_MAX": "2", "MALLOC_MMAP_THRESHOLD_": str(256 * 1024)}
LOOKS_TO_START = 180
LOOKS_WITHOUT_PULSE = 20
LOOKS_WEDGED = 2  # one is not enough: after a laptop's sleep every heartbeat is briefly old
LOOKS_WITHOUT_WORKERS = 30


class Child:
    def __init__(self, role: str, listener: socket.socket | None = None) -> None:
        self.role = role
        self.ready = False
        self._silent_looks = self._wedged_looks = self._workerless_looks = 0
        self.lifeline, theirs = socket.socketpair()
        self.lifeline.setblocking(False)
        descriptors = [theirs.fileno(), *([listener.fileno()] if listener else [])]
        with theirs:
            self.process = subprocess.Popen(
                # -P: a folder called "runs" or "sources" in the working directory must not shadow ours.
                [sys.executable, "-P", "-m", "citedrag.server.process", role, *map(str, descriptors)],
                env={**MEMORY_TUNING, **os.environ, "CITEDRAG_PROCESS_ROLE": role},
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=sys.__stderr__,  # standard output belongs to the command, and may be JSON
                # Not a new session: Linux can share the processor out by session, which would undo `nice`.
                process_group=0,
            )
        self.pid = self.process.pid

    def take_pulse(self) -> None:
        with suppress(BlockingIOError):
            if self.lifeline.recv(4096):
                self.ready = True
                self._silent_looks = 0

    def note_workers(self, any_alive: bool, any_wedged: bool) -> None:
        self._workerless_looks = 0 if any_alive else self._workerless_looks + 1
        self._wedged_looks = self._wedged_looks + 1 if any_wedged else 0

    def fault(self) -> str | None:
        """Call once a second. Looks are counted, not seconds, so a laptop that slept does not look wedged."""
        self._silent_looks += 1
        self.take_pulse()
        if (status := self.process.poll()) is not None:
            return f"exited with status {status}"
        if self._silent_looks > (LOOKS_WITHOUT_PULSE if self.ready else LOOKS_TO_START):
            return "stopped responding"
        if self._wedged_looks >= LOOKS_WEDGED or self._workerless_looks >= LOOKS_WITHOUT_WORKERS:
            return "is wedged"
        return None

    def ask_to_stop(self) -> None:
        # Only the leader: a django-q2 cluster drains on its SIGTERM, but hangs if the whole group gets one.
        self.process.terminate()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group of zombies
            os.killpg(self.pid, signal.SIGKILL)
        self.process.wait()
        self.lifeline.close()
