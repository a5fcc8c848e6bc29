"""Runs weft-bench as a user does. meson names the program in WEFT_BENCH."""
import json
import os
import subprocess

import pytest

EXECUTORS = ["serial", "fibers", "threads", "threads-spin", "pool", "callbacks", "pool-elastic",
             "fibers-shared", "thread-per-task"]


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self.program = os.environ["WEFT_BENCH"]

    def run(self, *words, **options):
        return subprocess.run([self.program, *map(str, words)], capture_output=True, timeout=120,
                              cwd=self.folder, **options)

    def apply(self, workload, source, *options):
        """The output for an input of these bytes."""
        (self.folder / "in").write_bytes(source)
        result = self.run("apply", workload, "in", "out", *options)
        assert result.returncode == 0, result.stderr
        return (self.folder / "out").read_bytes()

    def fail(self, status, *words, **options):
        """The message of a run that must fail, leave `out` as it was, and leave nothing behind."""
        (self.folder / "out").write_bytes(b"precious")
        before = sorted(self.folder.iterdir())
        result = self.run(*words, **options)
        assert result.returncode == status, result.stderr
        assert (self.folder / "out").read_bytes() == b"precious"
        assert sorted(self.folder.iterdir()) == before
        return result.stderr.decode()

    def refuse(self, workload, source, *options):
        (self.folder / "in").write_bytes(source)
        return self.fail(2, "apply", workload, "in", "out", *options)

    def sweep(self, scenario, grain, *options):
        """The summary's entry after one round, on one core, whose samples are never set aside for
        a change of latency."""
        result = self.run("run", "--scenario", scenario, "--grain", grain, "--executor", "fibers",
                          "--workers", 1, "--rounds", 1, "--no-plots", "--out", "results", *options)
        assert result.returncode == 0, result.stderr
        workload, = json.loads((self.folder / "results" / "summary.json").read_text())["workloads"]
        return workload


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture(params=EXECUTORS)
def executor(request):
    return request.param
