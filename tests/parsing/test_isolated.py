import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from sources.parsing import ParseError, formats, isolated, limits
from tests.parsing import faults
from tests.parsing.support import prose, texts
from tests.support.pdfs import write_pdf


def code_of(*args):
    with pytest.raises(ParseError) as caught:
        isolated.call(*args)
    return caught.value.code


def test_the_subprocess_is_reused_and_replaced_if_it_went_while_idle():
    pid = isolated.call(os.getpid)
    assert isolated.call(os.getpid) == pid != os.getpid()
    os.kill(pid, signal.SIGKILL)
    assert isolated.call(os.getpid) != pid


def test_a_crash_a_hang_and_a_memory_bomb_each_fail_only_their_call(monkeypatch):
    assert code_of(faults.die) == "crashed"
    assert code_of(int, "not a number") == "crashed"
    monkeypatch.setattr(limits, "MAX_MEMORY_BYTES", 200 * limits.MB)
    assert code_of(faults.hoard, 300 * limits.MB) == "memory"
    monkeypatch.setattr(limits, "MAX_STEP_SECONDS", 0.5)
    assert code_of(time.sleep, 600) == "timeout"
    monkeypatch.undo()
    assert isolated.call(abs, -1) == 1


def test_a_page_that_crashes_the_reader_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "parse", faults.parse_dying_on_even_pages)
    parsed = isolated.parse(write_pdf(tmp_path / "a.pdf", *prose(3)))
    assert (texts(parsed), parsed.unread_pages, parsed.page_count) == (prose(3)[::2], [2], 3)
    with pytest.raises(ParseError, match="crashed"):
        isolated.parse(write_pdf(tmp_path / "b.pdf", *prose(10)))


def test_progress_is_reported_and_can_stop_the_reading(tmp_path):
    path, seen = write_pdf(tmp_path / "a.pdf", *prose(3)), []
    isolated.parse(path, progress=lambda *position: seen.append(position))
    assert seen == [(1, 3), (2, 3), (3, 3)]
    with pytest.raises(ZeroDivisionError):
        isolated.parse(path, progress=lambda page, pages: 1 / 0)
    assert texts(isolated.parse(path)) == prose(3)


def test_threads_get_their_own_results_from_a_bounded_number_of_subprocesses(tmp_path):
    paths = [write_pdf(tmp_path / f"{n}.pdf", text) for n, text in enumerate(prose(6))]
    with ThreadPoolExecutor(3) as pool:
        assert [texts(parsed)[0] for parsed in pool.map(isolated.parse, paths)] == prose(6)
    with ThreadPoolExecutor(isolated.MAX_CHILDREN + 3) as pool:
        pids = pool.map(lambda _: isolated.call(os.getpid), range(40))
        assert len(set(pids)) <= isolated.MAX_CHILDREN


def test_a_stuck_subprocess_does_not_outlive_a_killed_parent():
    script = """
from sources.parsing import isolated
from tests.parsing import faults
isolated.call(faults.hang, progress=lambda pid, _: print(pid, flush=True))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        assert parent.stdout.read() == b""
    deadline = time.monotonic() + 60
    while faults.is_alive(child):
        assert time.monotonic() < deadline
        time.sleep(0.05)
