#!/usr/bin/env python3
"""Run the real scheduler on simulated cores. docs/scaling.md describes the simulator."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from build import build_program, copy_sources, in_parallel

# Each load's grain in ns, and its rounds.
LOADS = {"tree": (1000, 2), "fork-join": (5000, 1), "pipeline": (5000, 1), "wavefront": (5000, 1),
         "stencil": (5000, 1), "batch": (5000, 4), "submits": (20000, 2), "one-queue": (1000, 1),
         "wake": (1000000, 4), "busy": (250, 1)}
CURVES = ["tree", "fork-join", "stencil", "batch", "submits", "one-queue", "wake"]
CORES = [8, 64, 256]


class Result(NamedTuple):
    efficiency: float
    cost: float  # c: what a task takes beyond its grain, in ns of one core
    taken_lines: float  # for each task


def build(folder, compiler):
    copy_sources(folder)
    return build_program(folder, compiler, "simulator/loads.c",
                         ["simulator/*.c", "coroutines.c", "plain.c", "stubs.c"],
                         ["-DMAX_THREADS=512"])


def simulate(program, load, cores, grain=None, rounds=None, cores_per_cache=8, seed=1):
    grain = grain or LOADS[load][0]
    arguments = [program, load, cores, cores_per_cache, grain, rounds or LOADS[load][1], seed]
    tasks, ns, taken = map(int, subprocess.check_output(list(map(str, arguments))).split())
    return Result(tasks * grain / (cores * ns), cores * ns / tasks - grain, taken / tasks)


def print_curves(program):
    print("| Load (simulated) | Grain | " + " | ".join(f"{cores} cores" for cores in CORES) + " |")
    print("|---|---|" + "---|" * len(CORES))
    for load in CURVES:
        results = in_parallel(lambda cores: simulate(program, load, cores), CORES)
        print(f"| `{load}` | {LOADS[load][0] // 1000} µs | "
              + " | ".join(f"{r.efficiency:.0%}, {r.cost:,.0f} ns" for r in results) + " |")


def print_two_cores(program):
    print("| Simulated c in ns | near, 250 ns | near, 1 µs | far, 250 ns | far, 1 µs |")
    print("|---|---|---|---|---|")
    for load in ["tree", "fork-join", "pipeline", "wavefront"]:
        costs = [simulate(program, load, 2, grain, 20, cores_per_cache).cost
                 for cores_per_cache in (2, 1) for grain in (250, 1000)]
        print(f"| `{load}` | " + " | ".join(f"{cost:.0f}" for cost in costs) + " |")


def check(program):
    busy, queue, tree, loop = in_parallel(lambda load: simulate(program, load, 64),
                                          ["busy", "one-queue", "tree", "fork-join"])
    findings = [
        ("a busy worker's usual job takes no line from others", busy.taken_lines < 0.25, busy),
        ("each job through one queue takes lines", queue.taken_lines > 2, queue),
        ("a tree through one queue collapses", queue.efficiency < 0.1, queue),
        ("a tree of forks does not", tree.efficiency > 0.6, tree),
        ("searchers do not hold up a loop", loop.efficiency > 0.7, loop),
        ("a seed replays", simulate(program, "tree", 64) == tree, tree),
    ]
    for finding, holds, result in findings:
        print(f"{'ok' if holds else 'FAILED'}: on 64 simulated cores, {finding}: {result}")
    return all(holds for _, holds, _ in findings)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="run the tests, and print no tables")
    parser.add_argument("--cc", default=os.environ.get("CC", "cc"),
                        help="gcc or clang (default: %(default)s)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder), shlex.split(options.cc))
        if options.check:
            return check(program)
        print_two_cores(program)
        print()
        print_curves(program)
        return True


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
