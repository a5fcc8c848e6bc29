"""weft-bench run, machine and list, from the command line. No test judges a real timing."""
import getpass
import json
import os
import pty
import signal
import socket
import sys
from collections import Counter
from pathlib import Path

import pytest

SMALL = "--scenario fork-join --executor fibers --workers 1 --grain 1us --rounds 1"
FIRST_CPU = min(os.sched_getaffinity(0))


def confine():
    os.sched_setaffinity(0, {FIRST_CPU})


def test_a_run_takes_each_sample_once_and_reports_what_it_cannot(bench):
    output = bench.run("--executor fibers,threads,pool --workers 2 --grain 250ns,1µs --rounds 2 "
                       "--verbose")
    samples = bench.samples()
    taken = Counter((s["scenario"], s["executor"], s["grain_ns"], s["round"]) for s in samples)
    assert len(taken) == len(samples) == (4 * 3 + 1) * 2 * 2
    blocks = {(s["block"], s["scenario"], s["grain_ns"], s["round"]) for s in samples}
    assert len(blocks) == len({s["block"] for s in samples}) == 5 * 2 * 2
    for sample in samples:
        assert sample["wall_ns"] > 0 and sample["serial_ns"] > 0 and sample["cpu_ns"] >= 0
        assert {"shape", "cores", "added_cost_ns", "segments", "latency_ns"} <= set(sample)

    not_run = bench.json("summary.json")["not_run"]
    assert {(n["scenario"], n["executor"]) for n in not_run} == {("tree", "threads"),
                                                                 ("tree", "pool")}
    assert "deadlocks" in output
    assert "\r" not in output and "\x1b" not in output


@pytest.mark.parametrize("added", [0, 2000])
def test_a_known_cost_comes_out_of_the_whole_instrument(bench, added):
    bench.add_mock_peers()
    bench.run(f"--scenario fork-join --executor known --twice --workers 1 --grain 10us --rounds 3 "
              f"--add-cost {added}ns")
    curves = bench.curves()
    assert [curve["executor"] for curve in curves] == ["known", "known-again"]
    assert [curve["c_ns"] for curve in curves] == [pytest.approx(700 + added, rel=0.05)] * 2
    assert bench.json("summary.json")["ratios"][0]["ratio"] == pytest.approx(1, abs=0.001)


def test_further_samples_go_to_the_crossing_and_stop_once_it_is_known(bench):
    bench.add_mock_peers()
    bench.run("--quick --scenario fork-join --executor known --workers 1 "
              "--grain 100ns,5us,10us,100us")
    taken = Counter(sample["grain_ns"] for sample in bench.samples())
    assert taken[100] == taken[100000] == 5
    # The time limit may come first on a loaded machine.
    out_of_time = bench.samples()[-1]["clock_s"] > bench.json("machine.json")["plan"]["seconds"] - 1
    assert out_of_time or (5 < taken[5000] < 30 and 5 < taken[10000] < 30)

    log = (bench.folder / "out" / "samples.jsonl").read_bytes()
    bench("run", "--resume", "--out", "out", "--no-plots")
    assert out_of_time or (bench.folder / "out" / "samples.jsonl").read_bytes() == log


def test_a_run_whose_rounds_were_slow_still_gets_further_samples(bench):
    bench.add_mock_peers()
    bench.run("--quick --scenario fork-join --executor known --workers 1 --grain 5us,10us")
    rounds = [dict(sample, clock_s=1000) for sample in bench.samples() if sample["round"] < 5]
    (bench.folder / "out" / "samples.jsonl").write_text("\n".join(map(json.dumps, rounds)))
    bench("run", "--resume", "--out", "out", "--no-plots")
    assert len(bench.samples()) > len(rounds) == 10


def test_a_dry_run_plans_for_another_machine_and_writes_nothing(bench):
    def level(kind, index, mask, inside):
        sets = f'cpuset="{mask:#x}" complete_cpuset="{mask:#x}" nodeset="1" complete_nodeset="1"'
        return f'<object type="{kind}" os_index="{index}" {sets}>{inside}</object>'

    cores = "".join(level("Core", i, 3 << 2 * i, level("PU", 2 * i, 1 << 2 * i, "")
                          + level("PU", 2 * i + 1, 2 << 2 * i, "")) for i in range(3))
    machine = level("Machine", 0, 63, level("NUMANode", 0, 63, "") + cores)
    (bench.folder / "other.xml").write_text(
        f'<?xml version="1.0"?>\n<topology version="2.0">{machine}</topology>\n')
    plan = json.loads(bench("claims", "--dry-run", "--json", "--topology", "other.xml"))
    assert plan["cpus"] == [0, 2, 4, 1, 3, 5] and plan["workers"] == [1, 2, 3, 6]
    assert plan["threads"] == [8, 16, 24, 48] and 0 < plan["seconds"] < 900
    assert "1, 2, 3, 6" in bench("run", "--dry-run", "--topology", "other.xml")
    assert [file.name for file in bench.folder.iterdir()] == ["other.xml"]


def test_more_workers_than_cores_beside_a_busy_process(bench):
    bench.run("--scenario tree --executor fibers --workers 8 --busy 1 --grain 1us --rounds 1",
              preexec_fn=confine)
    [sample] = bench.samples()
    assert (sample["workers"], sample["cores"], sample["shape"]["busy"]) == (8, 1, 1)
    assert bench.json("machine.json")["cpus"] == [FIRST_CPU]


def test_a_wrong_digest_ends_the_run(bench):
    bench.add_mock_peers()
    output = bench.run("--scenario fork-join --executor wrong --grain 1us", status=1)
    assert "wrong on fork-join" in output and "wrong result" in output
    assert bench.samples() == []


@pytest.mark.parametrize("words, seen, shown", [
    ("", 0, "OMP_NUM_THREADS"),
    ("--env OMP_NUM_THREADS=2 --env OMP_NUM_THREADS=3", 3, "OMP_NUM_THREADS=3"),
])
def test_a_runner_is_tuned_only_on_purpose(bench, words, seen, shown):
    bench.add_mock_peers()
    bench.env["OMP_NUM_THREADS"] = "7"
    assert shown in bench.run(f"{SMALL.replace('fibers', 'known')} {words}")
    assert {sample["metrics"]["threads_asked"] for sample in bench.samples()} == {seen}
    assert bench.json("machine.json")["environment"] == words.split()[1::2]


@pytest.mark.parametrize("closed", [[0], [1], [2], [0, 1, 2]])
def test_closed_standard_streams_do_no_harm(bench, closed):
    bench.run(SMALL, preexec_fn=lambda: [os.close(stream) for stream in closed])
    assert bench.samples() and bench.curves()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def hung_processes(bench):
    path = bench.folder / "pids"
    return path.read_text().split() if path.exists() else []


def test_a_hang_or_crash_is_reported_once_and_the_rest_is_measured(bench):
    bench.add_mock_peers()
    output = bench.run("--scenario fork-join --executor hangs,crashes,fibers --workers 1 "
                       "--grain 1us,2us --rounds 2 --timeout 3s", status=1)
    assert "hung, and was stopped" in output and "killed by signal 9" in output
    assert [sample["executor"] for sample in bench.samples()] == ["fibers"] * 4
    assert len(bench.json("summary.json")["failures"]) == len(hung_processes(bench)) == 2
    bench.wait_until(lambda: not any(map(is_running, hung_processes(bench))))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_no_process_outlives_the_harness(bench, how):
    bench.add_mock_peers()
    process = bench.start("run", "--scenario", "fork-join", "--executor", "hangs", "--busy", "1",
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    bench.wait_until(lambda: len(hung_processes(bench)) == 2)
    process.send_signal(how)
    # The pipes close only when the busy process, which shares them, has ended too.
    _, errors = process.communicate(timeout=120)
    assert process.returncode == -how
    assert ("--resume" in errors) == (how == signal.SIGINT)
    bench.wait_until(lambda: not any(map(is_running, hung_processes(bench))))


def test_results_are_never_overwritten_unasked(bench):
    bench.run(SMALL)
    before = bench.samples()
    (bench.folder / "out" / "notes.txt").write_text("mine")
    assert "--overwrite" in bench.run(SMALL, status=2)
    assert bench.samples() == before
    bench.run(SMALL + " --overwrite --grain 2us")
    assert sorted(sample["grain_ns"] for sample in bench.samples()) == [1000, 2000]
    assert (bench.folder / "out" / "notes.txt").read_text() == "mine"

    for expected in ["weft-results", "weft-results-2"]:
        bench("run", *bench.SHORT, *SMALL.split())
        assert len(bench.samples(expected)) == 1


@pytest.mark.parametrize("words, message", [
    ("--grain 100", "'100' has no unit"),
    ("--scenario treee", "choose from fork-join, pipeline"),
    ("--executor fibres", "threads-spin"),
    (f"--cpus {FIRST_CPU + 1}", f"outside this process's affinity mask; choose from {FIRST_CPU}"),
    ("--workers 0", "out of range; give 1 to 4096"),
    ("--topology other.xml", "--topology is for --dry-run only"),
    ("--dry-run --topology other.xml", "cannot read other.xml"),
    ("--dry-run --topology /etc/passwd", "hwloc cannot load"),
    ("--env OMP_DYNAMIC", "is not NAME=VALUE"),
    ("--rounds", "--rounds needs a value"),
    ("--quick=yes", "takes no value"),
    ("--fast", "no option '--fast'; it takes --out"),
    ("--grain 1 us", "has no unit"),
    ("extra", "did not expect 'extra'"),
    ("--scenario tree --executor pool", "pool cannot run tree: it deadlocks"),
    ("--scenario tree --grain 1s", "takes too long"),
    ("--scenario tree --buffer 4", "--buffer changes none"),
    ("--scenario tree --input /dev/zero", "regular file"),
    (f"--scenario tree --input {sys.executable}", "give --scenario graph"),
    ("--scenario tree --width 65536 --working-set 1GiB --grain 50ns", "lower its width"),
    ("--rounds 10000", "limit of 100000 samples"),
    ("--resume", "is out a result folder?"),
    ("--resume --overwrite", "give one"),
])
def test_bad_usage_names_the_cause_and_makes_no_folder(bench, words, message):
    assert message in bench.run(words, status=2, preexec_fn=confine)
    assert not (bench.folder / "out").exists()


def test_a_folder_that_cannot_be_written_is_refused_before_measuring(bench):
    (bench.folder / "file").write_text("mine")
    assert "Not a directory" in bench.run(SMALL, out="file", status=2)
    assert "Not a directory" in bench.run(SMALL, out="file/below", status=2)


def test_a_topology_on_which_binding_does_nothing_is_refused(bench):
    bench.env["HWLOC_SYNTHETIC"] = "pack:2 core:4 pu:2"
    assert "HWLOC_SYNTHETIC" in bench.run(SMALL, status=2)


def test_a_terminal_gets_a_bar_with_the_time_left(bench):
    ours, theirs = pty.openpty()
    bench.env["TERM"] = "xterm"
    bench.run(SMALL, stderr=theirs)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "\r[" in shown and " left " in shown


def test_the_record_describes_the_machine_but_names_nobody(bench):
    private = bench.folder / f"{getpass.getuser()}-at-{socket.gethostname()}"
    bench.run(SMALL, out=private)
    record = bench.json("machine.json", private)
    assert record["format"] == 1 and record["system"]["kernel"] == os.uname().release
    assert record["command_line"] == ["weft-bench", "run", *bench.SHORT, "--out", "DIR",
                                      *SMALL.split()]
    for file in private.iterdir():
        assert private.name not in file.read_text() and str(bench.folder) not in file.read_text()
    assert json.loads(bench("machine", "--json"))["build"] == record["build"]
    assert os.uname().release in bench("machine")


def test_list_and_help(bench):
    listed = json.loads(bench("list", "--json"))
    text = bench("list")
    for names, expected in [(listed["scenarios"], "wavefront"), (listed["executors"], "pool")]:
        assert expected in [entry["name"] for entry in names]
        assert all(entry["name"] in text for entry in names)
    assert "compare DIR" in bench("--help") and "--grain" in bench("run", "--help")
    assert "choose from run" in bench("walk", status=2)
    assert "Usage" in bench(status=2)


def test_the_manual_has_every_command_and_option(bench):
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text()
    commands = [line.split()[0] for line in bench("--help").splitlines() if line.startswith("  ")]
    assert len(commands) >= 5
    for command in commands:
        assert f"`{command}" in manual
        for line in bench(command, "--help").splitlines():
            assert not line.startswith("  --") or f"`{line.split()[0]}" in manual
