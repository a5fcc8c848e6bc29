"""weft-bench report and compare, on a folder that the first release wrote.

format-1/ stands for every such folder that users keep: never change it.
"""
import csv
import json
import shutil
import statistics
from pathlib import Path

import pytest

FORMAT_1 = Path(__file__).with_name("format-1")


def copy(bench, name="out", change=None):
    folder = bench.folder / name
    shutil.copytree(FORMAT_1, folder)
    if change:
        samples = bench.samples(name)
        for sample in samples:
            change(sample)
        (folder / "samples.jsonl").write_text("".join(json.dumps(s) + "\n" for s in samples))
    return folder


def test_a_format_1_folder_gives_the_figures_that_its_samples_hold(bench):
    folder = copy(bench)
    bench("report", "out", "--no-plots")
    curves = bench.json("summary.json")["curves"]
    assert [curve["executor"] for curve in curves] == ["fibers", "threads"]
    for curve in curves:
        assert [point["grain_ns"] for point in curve["points"]] == [250, 10000, 100000]
        for point in curve["points"]:
            expected = statistics.median(
                s["serial_ns"] / (s["cores"] * s["wall_ns"]) for s in bench.samples()
                if (s["executor"], s["grain_ns"]) == (curve["executor"], point["grain_ns"]))
            assert point["efficiency"] == pytest.approx(expected)
            assert point["g_ns"] / (point["g_ns"] + point["c_ns"]) == pytest.approx(expected)
    with open(folder / "summary.csv", newline="") as file:
        assert [float(row["c_ns"]) for row in csv.DictReader(file)] == [
            point["c_ns"] for curve in curves for point in curve["points"]]


def test_the_summary_is_the_same_however_the_files_were_saved(bench):
    folder = copy(bench)
    bench("report", "out", "--no-plots")
    expected = [(folder / name).read_bytes() for name in ["summary.json", "summary.csv"]]

    log = folder / "samples.jsonl"
    log.write_text("\n".join(reversed(log.read_text().splitlines())))
    for file in [log, folder / "machine.json"]:
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    bench.env.update(HWLOC_SYNTHETIC="core:64 pu:2", LC_ALL="de_DE.UTF-8")
    bench("report", "out/", "--no-plots")
    assert [(folder / name).read_bytes() for name in ["summary.json", "summary.csv"]] == expected


def test_damage_is_refused_with_file_and_line(bench):
    log = copy(bench) / "samples.jsonl"
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("".join(lines[:6] + [lines[6][:50] + "\n"] + lines[7:]))
    assert "out/samples.jsonl:7: damaged" in bench("report", "out", status=2)
    assert not (bench.folder / "out" / "summary.json").exists()
    assert "is nowhere a result folder?" in bench("report", "nowhere", status=2)


def test_plots_are_drawn_in_a_folder_of_any_name(bench):
    folder = copy(bench, "-my $(results) µ")
    bench("report", "--", folder.name)
    assert (folder / "efficiency.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in (folder / "efficiency.svg").read_text()
    assert "fibers" in (folder / "report.html").read_text()


def test_without_matplotlib_or_python_the_analysis_is_kept(bench):
    copy(bench)
    (bench.folder / "sitecustomize.py").write_text("import sys; sys.modules['matplotlib'] = None")
    for change in [{"PYTHONPATH": str(bench.folder)}, {"WEFT_PYTHON": str(bench.folder / "none")}]:
        bench.env.update(change)
        output = bench("report", "out")
        assert "matplotlib" in output and "'weft-bench report out'" in output
        assert bench.json("summary.json")["curves"]
    bench.env["WEFT_PYTHON"] = "false"
    assert "the drawing program ended with status 1" in bench("report", "out", status=1)


def slow_down_fibers(sample):
    if sample["executor"] == "fibers":
        sample["wall_ns"] += 500 * sample["segments"] // sample["cores"]


def test_compare_fails_only_on_a_regression_and_only_if_asked(bench):
    copy(bench, "old")
    copy(bench, "same")
    copy(bench, "slow", slow_down_fibers)
    bench("compare", "old", "same", "--fail-above", "10%")
    bench("compare", "slow", "old", "--fail-above", "10%")
    bench("compare", "old", "slow")
    bench("compare", "old", "slow", "--fail-above", "5000%")
    output = bench("compare", "old", "same", "slow", "--fail-above", "10%", status=1)
    [line] = [line for line in output.splitlines() if "regression" in line]
    assert "fibers" in line
    assert "has no unit" in bench("compare", "old", "slow", "--fail-above", "10", status=2)


def test_compare_draws_an_overlay_but_never_into_a_run(bench):
    copy(bench, "a/run")
    record = copy(bench, "b/run") / "machine.json"
    record.write_text(record.read_text().replace('"gcc ', '"clang '))
    assert "build.compiler" in bench("compare", "a/run", "b/run", "--out", "both")
    comparison = bench.json("summary.json", "both")["comparison"]
    assert [run["label"] for run in comparison["runs"]] == ["run", "run (2)"]
    assert (bench.folder / "both" / "efficiency.png").exists()
    assert "holds a run" in bench("compare", "a/run", "b/run", "--out", "a/run", "--overwrite",
                                  status=2)


def test_compare_refuses_different_graphs(bench):
    copy(bench, "narrow")
    copy(bench, "wide", lambda sample: sample["shape"].update(width=64))
    output = bench("compare", "narrow", "wide", status=2)
    assert "different graphs" in output and '"width":64' in output


def test_a_gate_that_cannot_judge_does_not_pass(bench):
    copy(bench, "old")
    copy(bench, "once", lambda sample: sample.update(kind="later" if sample["round"] else "sweep"))
    assert "at least 2 rounds" in bench("compare", "old", "once", "--fail-above", "10%", status=2)


def test_a_gate_fails_when_a_curve_of_the_base_is_missing(bench):
    copy(bench, "old")
    copy(bench, "part", lambda s: s.update(kind="later" if s["executor"] == "threads" else "sweep"))
    output = bench("compare", "old", "part", "--fail-above", "10%", status=1)
    assert "threads: not measured in part" in output
    bench("compare", "old", "part")
    bench("compare", "part", "old", "--fail-above", "10%")


def test_repeated_lines_change_no_figure(bench):
    copy(bench)
    log = copy(bench, "twice") / "samples.jsonl"
    log.write_text(log.read_text() * 2)
    bench("report", "out", "--no-plots")
    assert "a copy of an earlier line was ignored" in bench("report", "twice", "--no-plots")
    for section in ["curves", "ratios", "samples"]:
        assert bench.json("summary.json", "twice")[section] == bench.json("summary.json")[section]


def rows_of(file):
    with open(file, newline="") as text:
        return list(csv.DictReader(text))


def move_first_round_away(sample):
    if sample["round"] == 0:
        sample.update(latency_ns=900, latency_before_ns=900, latency_after_ns=900)


def test_each_latency_state_has_csv_files_of_its_own(bench):
    folder = copy(bench, change=move_first_round_away)
    bench("report", "out", "--no-plots")
    for name in ["summary", "curves"]:
        assert {row["state"] for row in rows_of(folder / f"{name}.csv")} == {"0"}
        assert {row["state"] for row in rows_of(folder / f"{name}-state-1.csv")} == {"1"}
    for row, curve in zip(rows_of(folder / "curves.csv"), bench.json("summary.json")["curves"]):
        assert [float(row["c_low_ns"]), float(row["c_high_ns"])] == curve["c_ci_ns"]
        assert float(row["metg_ns"]) == pytest.approx(2 * curve["g50_ns"])

    shutil.copy(FORMAT_1 / "samples.jsonl", folder)
    bench("report", "out", "--no-plots")
    assert not list(folder.glob("*-state-*"))


def test_a_name_stays_text_in_the_csv(bench):
    folder = copy(bench, change=lambda s: s.update(executor='=cmd|"a,b"' + s["executor"]))
    bench("report", "out", "--no-plots")
    for name in ["summary.csv", "curves.csv"]:
        assert rows_of(folder / name)[0]["executor"] == '\'=cmd|"a,b"fibers'


def test_an_old_run_of_claims_gets_its_verdicts_on_one_screen(bench):
    record = copy(bench) / "machine.json"
    machine = json.loads(record.read_text())
    machine["plan"]["claims"] = {"seconds": 0}
    record.write_text(json.dumps(machine))
    lines = bench("report", "out", "--no-plots").splitlines()
    summary = bench.json("summary.json")
    assert lines[:-1] == summary["screen"]
    assert len(lines) <= 50 and max(map(len, lines)) <= 100
    verdicts = {row["id"]: row["verdict"] for row in rows_of(record.with_name("verdicts.csv"))}
    assert verdicts == {row["id"]: row["verdict"] for row in summary["verdicts"]}
    assert verdicts["switch"] == "not-testable" and verdicts["g90"] != "not-testable"
    assert len(rows_of(record.with_name("checks.csv"))) == len(summary["claims"])
    assert "Measured: g90" in bench("report", "out", "--no-plots", "--verbose")
