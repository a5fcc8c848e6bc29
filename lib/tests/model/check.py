#!/usr/bin/env python3
"""Build the library against the model, and run it through seeded interleavings.

docs/interleavings.md describes the model, the scenarios and the planted faults.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from build import HERE, build_program, copy_sources, in_parallel
from faults import FAULTS, number_of, plant

# Those of tuning.h are in tiny.h.
SIZES = {"POOL_BATCH": 1, "TRIM_PERIOD_NS": 30000}
SEEDS = 2000
MOST_SEEDS_FOR_A_FAULT = 400000
SEEDS_PER_PROCESS = 5000


def build(folder, compiler, faults):
    copy_sources(folder)
    text = "".join(path.read_text() for path in (folder / "src").rglob("*.[ch]"))
    for name in SIZES:
        if f"#ifndef {name}\n" not in text:
            raise SystemExit(f"the library no longer takes -D{name}. Update SIZES in check.py.")
    for name in re.findall(r"#undef (\w+)", (HERE / "tiny.h").read_text()):
        if f"#define {name} " not in text:
            raise SystemExit(f"the library no longer has {name}. Update tiny.h.")
    for fault in faults:
        path = next(path for path in folder.rglob(fault.file) if "model" not in path.parts[-2:])
        path.write_text(plant(fault, path.read_text()))
    options = ['-DWEFT_TUNING_HEADER="tiny.h"', *(f"-D{name}={SIZES[name]}" for name in SIZES)]
    wrapped = set(re.findall(r"__wrap_(\w+)\(", (HERE / "system.c").read_text()))
    return build_program(folder, compiler, "*scenario*.c", ["*.c"], options, wrapped)


def play(checker, scenario, first, count, fault=None, traced=False):
    """Return whether all seeds passed, and the checker's output."""
    arguments = [checker, scenario, first, count, number_of(fault) if fault else 0, int(traced)]
    done = subprocess.run([str(argument) for argument in arguments], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode not in (0, 1):
        raise SystemExit(f"the checker broke down on {scenario}, with status {done.returncode}")
    return done.returncode == 0, done.stdout


def with_source_lines(checker, report):
    def look_up(match):
        call = hex(int(match[1], 16) - 1)
        lines = subprocess.check_output(["addr2line", "-sie", checker, call], text=True)
        return " < ".join(line.split()[0] for line in lines.splitlines())

    return re.sub(r"@([0-9a-f]+)", look_up, report)


def seed_in(report):
    return int(re.search(r", seed (\d+), step ", report)[1])


def check_scenarios(checker, scenarios, first, count):
    end = first + count
    shares = [(scenario, start, min(SEEDS_PER_PROCESS, end - start))
              for start in range(first, end, SEEDS_PER_PROCESS) for scenario in scenarios]
    failed = set()

    def play_share(share):
        if share[0] in failed:
            return 0
        passed, report = play(checker, *share)
        if passed:
            return int(report.split()[0])
        failed.add(share[0])
        print(f"{with_source_lines(checker, report)}  to see each step: "
              f"{sys.argv[0]} {share[0]} --replay {seed_in(report)}", flush=True)
        return 0

    steps = sum(in_parallel(play_share, shares))
    print(f"{len(scenarios) - len(failed)} of {len(scenarios)} scenarios passed {count} seeds "
          f"each, in {steps} steps")
    return not failed


def check_fault(checker, fault, first):
    """The fault must fail some seed; that seed must fail alike alone, and pass without it."""
    passed, report = play(checker, fault.scenario, first, MOST_SEEDS_FOR_A_FAULT, fault)
    if passed:
        return False, f"MISSED in {MOST_SEEDS_FOR_A_FAULT} seeds of {fault.scenario}"
    seed = seed_in(report)
    if play(checker, fault.scenario, seed, 1, fault) != (False, report):
        return False, f"DOES NOT REPLAY: {report}"
    if not play(checker, fault.scenario, seed, 1)[0]:
        return False, f"FAILS WITHOUT THE FAULT TOO: {with_source_lines(checker, report)}"
    return True, with_source_lines(checker, report.splitlines()[0])


def check_faults(checker, faults, first):
    caught = 0
    results = in_parallel(lambda fault: check_fault(checker, fault, first), faults)
    for fault, (good, text) in zip(faults, results):
        print(f"{fault.name}: {text}", flush=True)
        caught += good
    print(f"caught {caught} of {len(faults)} planted faults")
    return caught == len(faults)


def natural(text):
    if not text.isdecimal() or int(text) >= 1 << 63:
        raise argparse.ArgumentTypeError(f"{text!r} is no whole number from 0 to 2^63")
    return int(text)


def make_parser():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="scenarios, or with --faults, faults (default: all)")
    parser.add_argument("--faults", action="store_true",
                        help="plant faults, and expect the checker to catch each")
    parser.add_argument("--seeds", type=natural, default=SEEDS, metavar="N",
                        help="seeds for each scenario (default: %(default)s)")
    parser.add_argument("--first", type=natural, default=1, metavar="SEED",
                        help="the first seed (default: %(default)s)")
    parser.add_argument("--replay", type=natural, metavar="SEED",
                        help="print each step of this seed, for one NAME")
    parser.add_argument("--cc", default=os.environ.get("CC", "cc"),
                        help="gcc or clang (default: %(default)s)")
    return parser


def main():
    parser = make_parser()
    options = parser.parse_args()
    if options.replay is not None and len(options.names) != 1:
        parser.error("--replay needs one NAME")
    if options.seeds == 0:
        parser.error("--seeds 0 would check nothing")
    with tempfile.TemporaryDirectory() as folder:
        checker = build(Path(folder), shlex.split(options.cc), FAULTS if options.faults else [])
        faults = {fault.name: fault for fault in FAULTS if options.faults}
        known = list(faults) or subprocess.check_output([checker], text=True).split()
        names = options.names or known
        for name in set(names) - set(known):
            parser.error(f"unknown name {name}; choose from {', '.join(known)}")

        if options.replay is not None:
            fault = faults.get(names[0])
            passed, report = play(checker, fault.scenario if fault else names[0], options.replay, 1,
                                  fault, traced=True)
            print(with_source_lines(checker, report), end="")
            return passed
        if options.faults:
            return check_faults(checker, [faults[name] for name in names], options.first)
        return check_scenarios(checker, names, options.first, options.seeds)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
