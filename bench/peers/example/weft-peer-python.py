#!/usr/bin/env python3
"""A whole runner, to copy from: fork-join on Python's thread pool. See docs/extending.md."""

import json
import os
import platform
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable

MASK = 2**64 - 1
GOLDEN = 0x9E3779B97F4A7C15


def scramble(value: int) -> int:
    return value ^ value >> 32


def kernel(value: int, iterations: int) -> int:
    for _ in range(iterations):
        value = (value * 6364136223846793005 + 1442695040888963407) & MASK
    return value & MASK


def fork_join(request: dict[str, Any], length: int, for_each: Callable[..., Any]) -> dict[str, Any]:
    tasks = request["shape"]["width"] * request["cores"]
    seed = int(request["seed"], 16)
    memory = [bytearray(request["shape"]["working_set"]) for _ in range(tasks)]
    states = [0] * tasks
    carry = seed

    def segment(task: int) -> None:
        for line in range(0, len(memory[task]), 64):
            memory[task][line] ^= 1
        draw = scramble((seed + step * tasks + task) * GOLDEN & MASK) * GOLDEN & MASK
        iterations = request["sizes"][draw >> 56] + request["added_iterations"]
        states[task] = scramble(kernel(states[task] + carry + task, iterations))

    start = time.monotonic_ns()
    for step in range(length):
        list(for_each(segment, range(tasks)))
        carry = states[step % tasks]
    wall = time.monotonic_ns() - start
    return {"wall_ns": wall, "segments": length * tasks, "digest": f"{sum(states) & MASK:016x}"}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    if request.get("describe"):
        return {"protocol": 1, "executors": [{
            "name": "python", "about": "concurrent.futures.ThreadPoolExecutor",
            "version": platform.python_version(), "scenarios": ["fork-join"]}]}
    serial = request["executor"] == "serial"
    if serial and request["cpus"]:
        os.sched_setaffinity(0, request["cpus"][:1])
    with ThreadPoolExecutor(request["workers"]) as pool:
        for_each: Callable[..., Any] = pool.map
        if serial:
            for_each = map
        fork_join(request, request["warmup_length"], for_each)
        return fork_join(request, request["length"], for_each)


if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin))))
