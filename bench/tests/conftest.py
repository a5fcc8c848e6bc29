import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest


class Bench:
    """The program in WEFT_BENCH, run in a folder of the test's own."""

    SHORT = ["--sample-time", "1ms", "--no-plots"]

    def __init__(self, folder):
        self.folder = folder
        self.program = Path(os.environ["WEFT_BENCH"])
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("WEFT_")}

    def start(self, *words, **more):
        more = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **more}
        return subprocess.Popen([self.program, *words], cwd=self.folder, env=self.env, text=True,
                                errors="replace", **more)

    def __call__(self, *words, status=0, **more):
        """Returns all that it printed."""
        process = self.start(*words, **more)
        output = "".join(text or "" for text in process.communicate(timeout=300))
        assert process.returncode == status, output
        return output

    def run(self, words, out="out", **more):
        return self("run", *self.SHORT, "--out", out, *words.split(), **more)

    def add_mock_peers(self):
        runner = self.folder / "weft-peer-mock"
        source = Path(__file__).with_name("mock_peer.py").read_text()
        runner.write_text(f"#!{sys.executable} -S\n{source}")
        runner.chmod(0o755)
        self.env.update(WEFT_PEER_PATH=str(self.folder), MOCK_PIDS=str(self.folder / "pids"),
                        WEFT_SAMPLE=str(self.program.parent / "runtimes" / "weft-sample"))

    def json(self, name, out="out"):
        return json.loads((self.folder / out / name).read_text())

    def samples(self, out="out"):
        lines = (self.folder / out / "samples.jsonl").read_text().splitlines()
        return [sample for sample in map(json.loads, lines) if sample["kind"] == "sweep"]

    def curves(self, out="out"):
        """Of all latency states: a test must pass whichever the machine is in."""
        summary = self.json("summary.json", out)
        return summary["curves"] + summary["other_curves"]

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
