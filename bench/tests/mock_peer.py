"""Executors that misbehave on purpose, and one whose cost is known exactly.

All get their digest from the real serial loop, in the program that WEFT_SAMPLE names.
"""
import json
import os
import subprocess
import sys
import time

KNOWN_COST_NS = 700
NAMES = ["known", "wrong", "hangs", "crashes"]


def hang():
    """Waits for ever beside a process of its own, and leaves the ids of both in MOCK_PIDS."""
    helper = subprocess.Popen(["sleep", "600"])
    with open(os.environ["MOCK_PIDS"], "a") as file:
        print(os.getpid(), helper.pid, file=file)
    time.sleep(600)


def answer(request):
    name = request["executor"]
    if name == "hangs":
        hang()
    if name == "crashes":
        os.kill(os.getpid(), 9)
    serial = json.dumps(dict(request, executor="serial", workers=1))
    real = subprocess.run([os.environ["WEFT_SAMPLE"]], input=serial, text=True, check=True,
                          stdout=subprocess.PIPE)
    reply = json.loads(real.stdout)
    segment_ns = request["grain_ns"]
    if name != "serial":
        added_ns = segment_ns * request["added_iterations"] / request["iterations"]
        segment_ns = (segment_ns + added_ns + KNOWN_COST_NS) / request["cores"]
    reply["wall_ns"] = round(segment_ns * reply["segments"])
    reply["metrics"] = {"threads_asked": float(os.environ.get("OMP_NUM_THREADS", 0))}
    if name == "wrong":
        reply["digest"] = "bad"
    return reply


def main():
    request = json.loads(sys.stdin.readline())
    if request.get("describe"):
        executors = [{"name": name, "scenarios": ["fork-join"]} for name in NAMES]
        print(json.dumps({"protocol": 1, "executors": executors}))
    else:
        print(json.dumps(answer(request)))


if __name__ == "__main__":
    main()
