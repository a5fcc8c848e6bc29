"""Finishing a run that was killed, or that ran out of disk."""
import json
import resource
import signal

import pytest

PLAN = "--scenario fork-join,tree --executor fibers,callbacks --workers 1 --grain 1us --rounds 4"
SAMPLES = 2 * 2 * 4


def assert_complete(bench, kept, count=SAMPLES):
    assert (bench.folder / "out" / "samples.jsonl").read_bytes().startswith(kept)
    samples = bench.samples()
    assert len({(s["scenario"], s["executor"], s["round"]) for s in samples}) == len(samples)
    assert len(samples) == count
    warnings = {warning["id"] for warning in bench.json("summary.json")["warnings"]}
    assert not warnings & {"incomplete", "torn-line"}


def test_a_killed_run_is_finished(bench):
    log = bench.folder / "out" / "samples.jsonl"
    process = bench.start("run", *bench.SHORT, "--out", "out", *PLAN.split(), "--rounds", "25")
    bench.wait_until(lambda: log.exists() and log.read_bytes().count(b"\n") >= 3)
    process.send_signal(signal.SIGSTOP)
    refusal = bench.run(PLAN + " --overwrite", status=2)
    process.kill()
    process.communicate()
    assert "another weft-bench is writing" in refusal

    kept = log.read_bytes().rpartition(b"\n")[0]
    assert "--resume takes the rest" in bench("report", "out", "--no-plots", "--verbose")
    bench("run", "--resume", "--out", "out", "--no-plots")
    assert_complete(bench, kept, 2 * 2 * 25)


@pytest.mark.parametrize("tail", [b"", b"\n", b'\n{"kind":"swe', b"\r\n\0\0\0\0"])
def test_any_end_of_the_file_is_mended(bench, tail):
    bench.run(PLAN)
    log = bench.folder / "out" / "samples.jsonl"
    kept = b"\n".join([line for line in log.read_bytes().splitlines() if b'"sweep"' in line][:5])
    log.write_bytes(kept + tail)
    bench.run(PLAN + " --resume")
    assert_complete(bench, kept)
    # The fifth sample began a block, and must not be paired with one from after the break.
    blocks = [sample["block"] for sample in bench.samples()]
    assert blocks.count(blocks[4]) == 1

    whole = log.read_bytes()
    bench.run(PLAN + " --resume")
    assert log.read_bytes() == whole


@pytest.mark.parametrize("member, key, cause", [
    ("cpu", "model", "another machine"),
    ("system", "kernel", "another machine"),
    ("build", "fingerprint", "another build"),
])
def test_another_machine_or_build_is_refused(bench, member, key, cause):
    bench.run(PLAN)
    record = bench.json("machine.json")
    record[member][key] = "elsewhere"
    (bench.folder / "out" / "machine.json").write_text(json.dumps(record))
    output = bench.run(PLAN + " --resume", status=2)
    assert cause in output and f"{member}.{key} was elsewhere" in output


def test_another_plan_is_refused_and_nothing_is_touched(bench):
    bench.run(PLAN)
    log = bench.folder / "out" / "samples.jsonl"
    torn = log.read_bytes()[:-20]
    log.write_bytes(torn)
    for change in ["--grain 2us", "--rounds 5", "--add-cost 1us", "--width 2x", "--busy 1",
                   "--executor pool", "--seed 7"]:
        assert "another plan" in bench.run(f"{PLAN} --resume {change}", status=2)
    assert log.read_bytes() == torn


def test_a_full_disk_keeps_whole_lines(bench):
    def disk_of(size):
        return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    plan = PLAN + " --rounds 16"
    output = bench.run(plan, status=1, preexec_fn=disk_of(25000))
    assert "cannot write out/samples.jsonl" in output and "--resume" in output
    assert 0 < len(bench.samples()) < 4 * SAMPLES
    kept = (bench.folder / "out" / "samples.jsonl").read_bytes()
    bench.run(plan + " --resume")
    assert_complete(bench, kept, 4 * SAMPLES)

    summary = bench.json("summary.json")
    assert "cannot write" in bench("report", "out", status=1, preexec_fn=disk_of(1000))
    assert bench.json("summary.json") == summary
    assert not list((bench.folder / "out").glob(".*"))
