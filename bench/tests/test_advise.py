"""weft-bench advise, on graphs and on programs. Nothing here depends on how fast anything runs."""
import json
import signal
import sys

import pytest

QUICK = ["--rounds", "1", "--no-plots", "--out", "out"]

# A child of the command has three more threads, which block 100 times each.
SLEEPERS = """
import threading, time
def nap():
    for _ in range(100):
        time.sleep(0.002)
    time.sleep(1)
for _ in range(3):
    threading.Thread(target=nap).start()
"""


def advise(bench, text, *options):
    (bench.folder / "graph").write_text(text)
    output = bench("advise", *(options or QUICK), "graph")
    return output, bench.json("summary.json")["advice"]


def test_a_graph_gets_its_figures_a_plot_and_the_same_answer_later(bench):
    output, advice = advise(bench, """digraph {
        a [duration="10us"]; "<b>é" [duration="30us"]; c [duration="20us"];
        a -> "<b>é" -> d; a -> c -> d; a -> c }""", "--rounds=1", "--out=out", "--grain=4us")
    assert [advice[name] for name in ("tasks", "edges", "work_ns", "span_ns", "g_ns")] == [
        4, 4, 64_000, 44_000, 16_000]
    assert "state no duration: 1. Each was given 4 µs" in output and "scaled" not in output
    curves = {curve["executor"]: curve["points"] for curve in bench.json("summary.json")["curves"]}
    assert {name: value for name, value in advice["speedups"].items() if value} == {
        name: point["speedup"] for name, points in curves.items() for point in points
        if point["grain_ns"] == 16_000}
    assert {curve["executor"] for curve in bench.curves()} >= {"fibers", "pool", "threads"}

    screen = bench.json("summary.json")["screen"]
    assert len(screen) <= 46 and max(map(len, screen)) <= 100
    assert "\n".join(screen) in output
    assert "\n".join(screen) in bench("report", "--no-plots", "out")
    assert (bench.folder / "out" / "advice.pdf").exists()
    assert "Would fibers help?" in (bench.folder / "out" / "report.html").read_text()


def test_a_chain_of_hours_is_scaled_down_and_called_serial(bench):
    output, advice = advise(bench, 'digraph { node [duration="90min"]; a -> b -> c }')
    assert (advice["verdict"], advice["work_ns"]) == ("serial", 3 * 5400e9)
    assert "This graph is serial" in output and "scaled down" in output
    assert all(value is None or value <= 1 for value in advice["speedups"].values())


def test_of_a_large_graph_only_the_middle_is_replayed(bench):
    tail = "".join(f"t{i} -> t{i + 1};" for i in range(999))
    wide = "".join(f"a{i} -> t0;" for i in range(29_000))
    output, advice = advise(bench, 'digraph { node [duration="50ns"]; ' + wide + tail + "}")
    assert (advice["tasks"], advice["replayed_tasks"]) == (30_000, 10_000)
    assert advice["limit"] == pytest.approx(30 / (29 / advice["cores"] + 1), 0.01)
    assert advice["replayed_limit"] == pytest.approx(advice["cores"], 0.02)
    assert "10000 tasks from its middle" in " ".join(output.split())


def test_a_trace_without_dependencies_says_so(bench):
    slices = [{"ph": "X", "pid": 1, "tid": 1, "ts": 10 * i, "dur": 5} for i in range(9)]
    output, advice = advise(bench, json.dumps(slices))
    assert "no dependencies" in output and advice["verdict"] == "serial"


@pytest.mark.parametrize("words, status, cause", [
    ([], 2, "either"), (["--"], 2, "either"), (["graph", "--", "true"], 2, "either"),
    (["missing"], 2, "No such file"), (["graph"], 2, "left -> right -> left"),
    (["--grain", "1us", "--", "true"], 2, "--grain"),
    (["--out", "graph/below", "--", "touch", "ran"], 2, "graph/below"),
    (["--", "no-such-program"], 127, "cannot start no-such-program"),
    (["--", "sh", "-c", "echo why >&2; exit 7"], 7, "why"),
    (["--", "sh", "-c", "kill -KILL $$"], 137, "status 137")])
def test_what_gets_no_advice_names_its_cause_and_leaves_nothing(bench, words, status, cause):
    (bench.folder / "graph").write_text("digraph { left -> right -> left }")
    assert cause in bench("advise", *words, status=status)
    assert [path.name for path in bench.folder.iterdir()] == ["graph"]


def test_a_command_keeps_its_words_its_input_and_its_output(bench):
    (bench.folder / "data").write_text("data\n")
    with open(bench.folder / "data") as data:
        process = bench.start("advise", *QUICK, "--", "sh", "-c", 'cat; echo "$@"', "sh",
                              "--out", "$HOME; *", stdin=data)
    output, advice = process.communicate(timeout=300)
    assert (process.returncode, output) == (0, "data\n--out $HOME; *\n")
    assert "work between waits" in advice
    assert "HOME" not in (bench.folder / "out" / "machine.json").read_text()


def test_descendants_are_counted_and_a_late_failure_is_passed_on(bench):
    output = bench("advise", *QUICK, "--", "sh", "-c", '"$0" -c "$1"; exit 3', sys.executable,
                   SLEEPERS, status=3)
    advice = bench.json("summary.json")["advice"]
    assert "ended with status 3" in output
    assert advice["threads"] == 5 and advice["waits"] >= 300
    assert 0 < advice["g_ns"] <= advice["cpu_ns"] / advice["waits"] * 1.001


def test_a_signal_reaches_the_command(bench):
    process = bench.start("advise", *QUICK, "--", "sh", "-c", "echo started; exec sleep 100")
    assert process.stdout.readline() == "started\n"
    process.send_signal(signal.SIGTERM)
    process.communicate(timeout=90)
    assert process.returncode == 128 + signal.SIGTERM
