"""lib/gdb/weft-gdb.py under real gdb. weft_dump's lines for the same process are the standard."""

import os
import re
import resource
import subprocess
from pathlib import Path

import pytest

SCRIPT = os.environ["WEFT_GDB_SCRIPT"]
PROGRAM = os.environ["WEFT_DEADLOCKED"]
# The same with no debug information and no frame pointers, and on the ucontext back end.
OTHER_PROGRAMS = [os.environ["WEFT_DEADLOCKED_BARE"], os.environ["WEFT_DEADLOCKED_UCONTEXT"]]
CALLS = {'"left"': ["take_both", "dine"], '"right"': ["take_both", "dine"],
         '"parent"': ["child", "parent"], "(no name)": ["await_event"], '"patient"': ["borrow"]}


def gdb(arguments, *commands, script=SCRIPT, locale="C.UTF-8"):
    command = ["gdb", "-nx", "-batch", *(["-x", script] if script else [])]
    command += [word for line in commands for word in ("-ex", line)]
    done = subprocess.run([*command, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          stdin=subprocess.DEVNULL, encoding="utf-8", timeout=120,
                          env={**os.environ, "LC_ALL": locale, "DEBUGINFOD_URLS": ""})
    assert "Python Exception" not in done.stdout and "Traceback" not in done.stdout
    return done.stdout


def job_lines(text):
    """Without the two things that gdb and weft_dump rightly put differently."""
    lines = [line for line in text.splitlines() if line.startswith("job ")]
    lines = [re.sub(r'^job "child .*" on', "job child on", line) for line in lines]
    return [re.sub(r'held by (a thread|job "hog").*', "held elsewhere", line) for line in lines]


def backtraces(text):
    found = re.findall(r'^job (".*?"|\(no name\)) on fiber .*\n((?:    #.*\n)+)', text, re.M)
    return {job: re.findall(r"#\d+ ([^ .]+)", frames) for job, frames in found}


def check_listing(listing, dump):
    assert len(job_lines(dump)) == 6
    assert job_lines(listing) == job_lines(dump)
    assert "weft: 6 suspended jobs in scheduler 0 " in listing
    assert "weft: 0 suspended jobs in scheduler 1 " in listing
    assert "scheduler 2" not in listing
    assert 'held by job "hog"' in listing
    assert "\x1b" not in listing
    for text in listing, dump:
        for job, calls in CALLS.items():
            frames = backtraces(text)[job]
            assert [frame for frame in frames if frame in calls] == calls
            assert "wf_worker_loop" in frames[-4:]


def listing_of_run(program, *commands, **options):
    text = gdb([program], "run", *commands, **options)
    dump, _, listing = text.partition("\ndeadlocked\n")
    return listing, dump + "\n"


@pytest.mark.parametrize("program", [PROGRAM, *OTHER_PROGRAMS])
def test_a_live_process(program):
    check_listing(*listing_of_run(program, "weft jobs"))


def test_a_plain_locale():
    listing, dump = listing_of_run(PROGRAM, "weft jobs", locale="C")
    check_listing(listing, dump)
    assert r'job "child \"\u00e9\"\n\u001b[2J\ufffd"' in listing


def test_a_stripped_program(tmp_path):
    subprocess.run(["strip", "-o", tmp_path / "stripped", OTHER_PROGRAMS[0]], check=True)
    listing, dump = listing_of_run(tmp_path / "stripped", "weft jobs")
    assert len(job_lines(dump)) == 6 and job_lines(listing) == job_lines(dump)
    assert len(backtraces(listing)['"left"']) == len(backtraces(dump)['"left"']) >= 4


def test_an_attached_process_goes_on_unharmed():
    with subprocess.Popen([PROGRAM, "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          encoding="utf-8") as process:
        dump = "".join(iter(lambda: process.stdout.readline() or "deadlocked\n", "deadlocked\n"))
        check_listing(gdb(["-p", str(process.pid)], "weft jobs"), dump)
        assert process.poll() is None
    assert process.returncode == 0


def test_a_core_file_from_gdb(tmp_path):
    core, plain = tmp_path / "a core", tmp_path / "plain"
    _, dump = listing_of_run(PROGRAM, f"weft gcore {core}", f"gcore {plain}")
    check_listing(gdb([PROGRAM, core], "weft jobs"), dump)
    # Whether a plain one has the stacks depends on the kernel and on gdb. It must not mislead.
    listing = gdb([PROGRAM, plain], "weft jobs")
    if "the stacks are missing" not in listing:
        check_listing(listing, dump)


# Elsewhere the system hands core files to a service, or allows none.
if (re.fullmatch(r"core[^/]*", Path("/proc/sys/kernel/core_pattern").read_text())
        and resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY):
    def test_a_core_file_from_the_kernel(tmp_path):
        dump = subprocess.run(["sh", "-c", 'ulimit -c unlimited && exec "$0"', PROGRAM],
                              cwd=tmp_path, stdout=subprocess.PIPE, encoding="utf-8").stdout
        [core] = tmp_path.iterdir()
        check_listing(gdb([PROGRAM, core], "weft jobs"), dump)


def test_a_command_in_a_frame_and_the_selection_afterwards():
    listing, _ = listing_of_run(PROGRAM, "weft jobs")
    fiber = re.search(r'^job "right" on fiber (\d+)', listing, re.M)[1]
    frame = backtraces(listing)['"right"'].index("take_both")
    listing, _ = listing_of_run(
        PROGRAM, "up 2", f"weft fiber {fiber} {frame} print ticket",
        f"weft fiber 0.{fiber} #{frame} print nonsense", "weft jobs -brief", "frame")
    assert "$1 = 4201\n" in listing
    assert 'No symbol "nonsense"' in listing
    before, after = re.findall(r"^#\d+ .*", listing, re.M)
    assert before == after and after.startswith("#2 ")
    assert len(job_lines(listing)) == 6 and not backtraces(listing)


def test_mistakes_get_their_cause():
    assert "no process and no core file" in gdb([PROGRAM], "weft jobs")
    assert "libweft is not loaded" in gdb(["true"], "starti", "weft jobs")
    assert "has no scheduler" in gdb([PROGRAM], "start", "weft jobs")
    listing, _ = listing_of_run(PROGRAM, "weft jobs all", "weft fiber 1", "weft fiber 99 0 frame",
                                "weft fiber 1.0 0 frame", "weft fiber 0 99 frame",
                                "weft gcore /dev/null/core")
    for message in ["usage: weft jobs", "usage: weft fiber", "0 has no suspended fiber 99",
                    "1 has no suspended fiber 0", "fiber 0 has only", "/dev/null/core"]:
        assert message in listing


@pytest.mark.parametrize("damage", ["another build", "truncated", "empty", "gone"])
def test_weft_dump_takes_no_names_from_a_library_that_has_changed(tmp_path, damage):
    """gdb serves only to change the file between its loading and the dump."""
    _, dump = listing_of_run(PROGRAM)
    image = Path(re.search(r"wf_worker_loop\S* \((.*)\+0x", dump)[1]).read_bytes()
    library, changed = tmp_path / "libweft.so.0", tmp_path / "changed"
    library.write_bytes(image)
    build_id = image.index(b"\x03\0\0\0GNU\0") + 8
    changed.write_bytes({"another build": image[:build_id] + bytes(8) + image[build_id + 8:],
                         "truncated": image[:5000]}.get(damage, b""))
    change = f"rm '{library}'" if damage == "gone" else f"mv '{changed}' '{library}'"
    text = gdb([PROGRAM], f"set environment LD_PRELOAD {library}", "set startup-with-shell off",
               "start", "break weft_dump", "continue", f"shell {change}", "continue")
    assert set(backtraces(text)['"left"']) == {"??", "take_both", "dine"}
