"""scripts/cluster against a real Slurm of one node, whose daemons listen on loopback alone."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent.parent
TINY = ["--quick", "--rounds", "1", "--scenario", "tree", "--executor", "fibers", "--grain", "1us",
        "--no-plots"]
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=node1 NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=short Nodes=node1
"""


def until(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def output(*command):
    return subprocess.run(command, text=True, capture_output=True).stdout


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


def start(stack, *command, **options):
    process = stack.enter_context(subprocess.Popen(command, **options))
    stack.callback(process.terminate)
    return process


def cancel_jobs():
    output("scancel", "--partition=short")
    until(lambda: not output("squeue", "--noheader"), 60)


@pytest.fixture(scope="module")
def slurm():
    # Slurm listens on the address of the host's name, and can be given no other.
    assert socket.gethostbyname(socket.gethostname()).startswith("127."), "not a loopback address"
    with ExitStack() as stack:
        # Not pytest's folder: the path of a socket must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        environment = stack.enter_context(pytest.MonkeyPatch.context())
        environment.setenv("PATH", "/usr/sbin:" + os.environ["PATH"])
        environment.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        environment.setenv("WEFT_POLL_S", "0.5")
        (folder / "slurm.conf").write_text(CONFIGURATION.format(
            host=socket.gethostname().split(".")[0], ports=free_ports(), user=getpass.getuser(),
            folder=folder))
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(128))
        start(stack, "munged", "--foreground", "--force", f"--socket={folder}/munge",
              *(f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed")))
        until((folder / "munge").exists, 60)
        start(stack, "slurmctld", "-D")
        start(stack, "slurmd", "-D", "-N", "node1")
        until(lambda: output("sinfo", "--noheader", "--format=%T") == "idle\n", 60)
        stack.callback(cancel_jobs)
        yield


@pytest.fixture(scope="module")
def cluster(slurm, tmp_path_factory):
    checkout = tmp_path_factory.mktemp("cluster") / "my clone"
    shutil.copytree(ROOT, checkout, ignore=lambda folder, names: [
        name for name in names
        if Path(folder) == ROOT and name.startswith((".", "build", "weft-"))])
    return checkout / "scripts/cluster"


def run(*command):
    return subprocess.run(command, text=True, capture_output=True, timeout=400)


def measuring_process(job):
    for line in output("scontrol", "listpids", job).splitlines()[1:]:
        pid = line.split()[0]
        if output("cat", f"/proc/{pid}/comm") == "weft-bench\n":
            return int(pid)


def test_places_are_measured_resumed_and_compared(cluster, tmp_path):
    out = tmp_path / "100%j results"
    command = [cluster, "--out", out, "short", "node1", "--", *TINY]
    samples = out / "short/samples.jsonl"
    with ExitStack() as stack:
        piped = {"text": True, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        stopped = start(stack, *command, **piped)
        job, _ = (stopped.stderr.readline().split()[-1] for _ in range(2))
        stopped.terminate()
        script = start(stack, *command, **piped)
        until(lambda: samples.exists() and samples.stat().st_size
              or output("squeue", "--noheader", "--format=%T", "--jobs", job) == "")
        # The shortest limit is a minute, so the run is held and its limit brought forward.
        os.kill(measuring_process(job), signal.SIGSTOP)
        before = samples.read_text()
        assert "OverSubscribe=NO" in output("scontrol", "show", "job", job)
        output("scontrol", "update", f"JobId={job}", "EndTime=now+1")
        answer, progress = script.communicate(timeout=400)

    assert script.returncode == 0, progress
    assert progress.count("waiting for job") == 2 and progress.count("submitted") == 1
    assert "short: the job ended early (TIMEOUT)" in progress
    assert answer == f"Report: {out}/comparison/report.html\n"
    after = samples.read_text()
    assert after.startswith(before) and len(after) > len(before)
    assert after.count("\n") == (out / "node1/samples.jsonl").read_text().count("\n")
    compared = json.loads((out / "comparison/summary.json").read_text())["comparison"]
    assert [Path(each["label"]).name for each in compared["runs"]] == ["node1", "short"]

    again = run(*command)
    assert (again.returncode, again.stdout) == (0, answer)
    assert again.stderr.count("already measured") == 2


def test_a_job_that_fails_is_reported_and_not_sent_again(cluster, tmp_path):
    done = run(cluster, f"--out={tmp_path}", "node1", "--", "--grain", "soon")
    assert (done.returncode, done.stdout, done.stderr.count("submitted")) == (1, "", 1)
    assert "ended as FAILED" in done.stderr and "soon" in done.stderr


@pytest.mark.parametrize("words, cause", [
    (["short", "nowhere"], "'nowhere' is no partition or node"), ([], "name from 1 to 16"),
    (["short", "--quick"], "go after --"), (["short", "--time"], "need a value")])
def test_bad_usage_submits_nothing(cluster, tmp_path, words, cause):
    done = run(cluster, "--out", tmp_path / "out", *words)
    assert done.returncode == 2 and cause in done.stderr
    assert not (tmp_path / "out").exists()
