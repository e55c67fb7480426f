import os
import shutil
from pathlib import Path

import pytest

import runs
from tests.support.chaos import Chaos
from tests.support.lab import open_lab

SEED = int(os.environ.get("CHAOS_SEED", "1"))

# Edits to a copy of the `runs` package: file, text, replacement.
NO_STOP_SIGNAL = [("worker.py", "check_stop=task.check_stop", "check_stop=lambda: None")]
NO_FENCE = [
    ("fence.py", "if not cursor.rowcount:", "if False:"),
    ("fence.py", "pk=task.subject_id, task=task, status=Status.RUNNING", "pk=task.subject_id"),
    (
        "fence.py",
        "tasks.succeed(task, interrupted=interrupted) and",
        "[tasks.succeed(task, interrupted=interrupted)] and",
    ),
    ("events/writer.py", "AND task_id IN (SELECT task FROM incoming) AND status = 'running'", ""),
    ("events/writer.py", "ON task = task_id", "ON run = id"),
]


def broken_rules(folder, count, runs_per_fault, edits=()):
    env = {"CITEDRAG_IMPORT_WORKERS": 1}
    if edits:
        package = shutil.copytree(Path(runs.__file__).parent, folder / "edited" / "runs")
        for name, text, replacement in edits:
            source = (package / name).read_text()
            assert source.count(text) == 1, f"{name} no longer holds {text!r}"
            (package / name).write_text(source.replace(text, replacement))
        env["PYTHONPATH"] = os.pathsep.join([str(package.parent), str(Path(runs.__file__).parent.parent)])
    with open_lab(folder, env) as lab:
        chaos = Chaos(lab, SEED, count, runs_per_fault)
        broken = chaos.run()
        print(
            f"seed {SEED}: {chaos.summary()}; broken rules { ({rule: len(names) for rule, names in broken.items()}) }"
        )
        assert len(chaos.faults) == 6 and lab.stack.sql("SELECT 1 FROM runs_run WHERE recoveries > 0")
        return broken


def test_short_chaos(tmp_path):
    assert broken_rules(tmp_path, 56, runs_per_fault=8) == {}


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_long_chaos(tmp_path):
    assert broken_rules(tmp_path, 600, runs_per_fault=15) == {}


@pytest.mark.slow
def test_the_fence_holds_without_the_stop_signal(tmp_path):
    assert broken_rules(tmp_path, 56, 8, NO_STOP_SIGNAL) == {}


@pytest.mark.slow
def test_chaos_fails_without_the_fence(tmp_path):
    assert "checkpoint written without the lease" in broken_rules(tmp_path, 56, 8, NO_FENCE)


@pytest.mark.slow
def test_without_either_defence_cancelled_runs_commit(tmp_path):
    assert "committed after a cancel" in broken_rules(tmp_path, 56, 8, NO_FENCE + NO_STOP_SIGNAL)
