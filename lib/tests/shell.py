"""What variants.py and packaged.py share: running tools, and builds of their own."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MINIMAL = ROOT / "lib/examples/minimal.c"
MINIMAL_SAYS = "fibonacci(30) = 832040\n"
NEWEST_CLANG = "clang-22"
SKIPPED = 77


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            print(f"skipped: {program} is not installed")
            sys.exit(SKIPPED)


def check(condition, problem):
    if not condition:
        sys.exit(f"FAILED: {problem}")


def attempt(*command, env=None, **options):
    """Return the status and all output. The caller's own build flags do not get in."""
    words = [str(word) for word in command]
    print("$", *(f"{name}={value}" for name, value in (env or {}).items()), shlex.join(words),
          flush=True)
    inherited = {name: value for name, value in os.environ.items()
                 if not re.fullmatch(r"CC|CXX|(C|CXX|CPP|LD)FLAGS|LD_LIBRARY_PATH|GIT_\w+|"
                                     r"\w+SAN_OPTIONS|MALLOC_PERTURB_", name)}
    done = subprocess.run(words, env={**inherited, "LC_ALL": "C.UTF-8", **(env or {})}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace",
                          **options)
    return done.returncode, done.stdout


def run(*command, **options):
    status, output = attempt(*command, **options)
    check(status == 0, f"status {status}\n{output}")
    return output


def build(folder, *options, source=ROOT, targets=(), env=None):
    run("meson", "setup", folder, source, *options, env=env)
    run("ninja", "-C", folder, *targets)
    return folder


def declared_functions():
    text = "".join(path.read_text() for path in (ROOT / "lib/include").rglob("*.h"))
    return set(re.findall(r"^WEFT_API .*?\b(weft_\w+)\(", text, re.M))


def main(checks):
    """Run the check that the first argument names, in a folder that is removed afterwards."""
    by_name = {function.__name__: function for function in checks}
    if len(sys.argv) < 2 or sys.argv[1] not in by_name:
        sys.exit(f"Usage: {sys.argv[0]} {'|'.join(by_name)}")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("FAILED: stopped"))
    with tempfile.TemporaryDirectory(prefix="weft-") as folder:
        by_name[sys.argv[1]](Path(folder), *sys.argv[2:])
