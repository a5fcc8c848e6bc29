#!/usr/bin/env python3
"""Checks the instrument on this machine, which must be idle: is a planted cost recovered, and
does one executor agree with itself? WEFT_BENCH names the program; arguments name scenarios."""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SCENARIOS = sys.argv[1:] or ["fork-join", "pipeline", "wavefront", "tree"]
ATTEMPTS = 4


def measure(scenario, *more):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([os.environ["WEFT_BENCH"], "run", "--scenario", scenario, "--executor",
                        "fibers", "--workers", "2", "--grain", "50ns,250ns,1us,10us,100us",
                        "--rounds", "9", "--sample-time", "10ms", "--no-plots", "--out", folder,
                        *more], check=True, capture_output=True)
        return json.loads((Path(folder) / "summary.json").read_text())


def in_one_state(first, second):
    latencies = [summary["curves"][0]["latency_ns"] or 1 for summary in (first, second)]
    return max(latencies) < 1.5 * min(latencies)


def verdict(holds, text):
    print("ok    " if holds else "FAILED", text, flush=True)
    return holds


def check_added_cost(scenario, plain, added_ns, tolerance_ns):
    for _ in range(ATTEMPTS):
        raised = measure(scenario, "--add-cost", f"{added_ns}ns")
        if in_one_state(plain, raised):
            break
        plain = measure(scenario)
    before, after = plain["curves"][0], raised["curves"][0]
    rise = after["c_ns"] - before["c_ns"]
    low = after["c_ci_ns"][0] - before["c_ci_ns"][1]
    high = after["c_ci_ns"][1] - before["c_ci_ns"][0]
    close = abs(rise - added_ns) <= tolerance_ns or low <= added_ns <= high
    return verdict(close and in_one_state(plain, raised),
                   f"{scenario}: {added_ns} ns added, c rose by {rise:.0f} [{low:.0f}, {high:.0f}]")


def check_twice(scenario, summary):
    (low, high), (again_low, again_high) = (curve["c_ci_ns"] for curve in summary["curves"])
    return verdict(low <= again_high and again_low <= high,
                   f"{scenario}: c twice, [{low:.0f}, {high:.0f}] and "
                   f"[{again_low:.0f}, {again_high:.0f}]")


def main():
    results = []
    for scenario in SCENARIOS:
        plain = measure(scenario, "--twice")
        results += [check_twice(scenario, plain), check_added_cost(scenario, plain, 50, 15),
                    check_added_cost(scenario, plain, 2000, 300)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
