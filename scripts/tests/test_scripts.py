"""The set-up, CI and lint scripts, on a PATH where the package manager and meson are stand-ins."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent.parent
PACKAGES = "needed needed-package has_program needed\nwanted wanted-package has_program wanted"


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{shutil.which('bash')}\n{body}\n")
    path.chmod(0o755)


class Machine:
    """A checkout whose path has a space, and the only programs that its scripts can find."""

    def __init__(self, folder):
        self.bin, self.checkout, self.log = folder / "bin", folder / "my clone", folder / "log"
        self.bin.mkdir()
        self.log.touch()
        for name in ("bash", "cat", "cp", "dirname", "env", "flock", "mkdir", "readlink", "rm"):
            (self.bin / name).symlink_to(shutil.which(name))
        (self.bin / "python3").symlink_to(sys.executable)
        for name in ("scripts/setup.sh", "scripts/reproduce", "scripts/lint", ".ci/run"):
            (self.checkout / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, self.checkout / name)
        with (self.checkout / "scripts/setup.sh").open("a") as setup:
            setup.write(f"packages='{PACKAGES}'\n")

    def has(self, name, body=""):
        script(self.bin / name, f'echo "{name} $*" >>"{self.log}"\n{body}')

    def has_apt(self, user):
        script(self.bin / "id", f"echo {user}")
        self.has("apt-get", f'for word; do [[ $word != *-package ]] || cp "{self.bin}/id" '
                            f'"{self.bin}/${{word%-package}}"; done')

    def run(self, *command):
        return subprocess.run(command, cwd=self.checkout, text=True, capture_output=True,
                              env=os.environ | {"PATH": str(self.bin)})

    def provide(self):
        return self.run("bash", "-euc", "source scripts/setup.sh; provide needed wanted")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_nothing_is_installed_when_nothing_is_missing(machine):
    machine.has_apt(user=1000)
    for name in ("sudo", "needed", "wanted"):
        machine.has(name)
    done = machine.provide()
    assert (done.returncode, done.stderr, machine.log.read_text()) == (0, "", "")


@pytest.mark.parametrize("user", [0, 1000])
def test_only_what_is_missing_is_installed_and_only_a_user_needs_sudo(machine, user):
    machine.has_apt(user)
    machine.has("sudo", 'exec "$@"')
    machine.has("wanted")
    done = machine.provide()
    assert done.returncode == 0
    assert done.stderr.endswith("installing needed-package\n")
    assert machine.log.read_text().endswith("--no-install-recommends needed-package\n")
    assert ("sudo" in machine.log.read_text()) == (user != 0)


@pytest.mark.parametrize("obstacle", ["no apt", "no sudo", "sudo refuses"])
def test_packages_that_cannot_be_installed_are_named(machine, obstacle):
    if obstacle != "no apt":
        machine.has_apt(user=1000)
    if obstacle == "sudo refuses":
        machine.has("sudo", "exit 1")
    done = machine.provide()
    assert done.returncode == 1
    assert done.stderr.endswith("run again: needed-package wanted-package\n")

    machine.has("needed")
    done = machine.provide()
    assert done.returncode == 0
    assert done.stderr.endswith("going on without these Debian packages: wanted-package\n")


def test_reproduce_passes_on_its_options_and_the_status(machine):
    machine.has("meson")
    script(machine.checkout / "build-release/bench/weft-bench", 'printf "%s|" "$@"; exit 2')
    done = machine.run("scripts/reproduce", "--out", "my results", "--peers", "--quick")
    assert (done.returncode, done.stdout) == (2, "claims|--out|my results|--quick|")
    assert "-Dtbb=enabled" in machine.log.read_text()


@pytest.mark.parametrize("status", [0, 1])
def test_the_tools_output_is_logged_and_shown_only_if_they_fail(machine, status):
    machine.has("meson", f'echo "chatter of $1"; [[ $1 == setup ]] || exit {status}')
    script(machine.checkout / "build-release/bench/weft-bench", "")
    done = machine.run("scripts/reproduce")
    assert (done.returncode, done.stdout) == (status, "")
    assert "chatter of setup" not in done.stderr
    assert ("chatter of compile" in done.stderr) == bool(status)
    assert (machine.checkout / "setup.log").read_text().count("chatter") == 2


@pytest.mark.parametrize("results, test_status, lint_status, last_line", [
    (["OK", "EXPECTEDFAIL"], 0, 0, "3 passed, 0 failed"),
    (["OK", "SKIP"], 0, 0, "2 passed, 1 failed"),
    (["FAIL", "TIMEOUT"], 2, 0, "1 passed, 2 failed"),
    (["OK"], 0, 1, "1 passed, 1 failed"),
    (["OK"], 1, 0, "2 passed, 1 failed"),
    ([], 0, 0, "1 passed, 1 failed")])
def test_ci_passes_only_if_everything_ran_and_passed(machine, results, test_status, lint_status,
                                                     last_line):
    (machine.checkout / "build/meson-logs").mkdir(parents=True)
    (machine.checkout / "lines").write_text(
        "".join(json.dumps({"name": "a / b", "result": result}) + "\n" for result in results))
    script(machine.checkout / "scripts/test",
           f"cp lines build/meson-logs/testlog.json; exit {test_status}")
    script(machine.checkout / "scripts/lint", f"exit {lint_status}")
    done = machine.run("bash", ".ci/run")
    assert done.stdout.splitlines()[-1] == last_line
    assert (done.returncode == 0) == last_line.endswith(" 0 failed")


def test_lint_fails_when_a_tool_is_missing_or_objects(machine):
    assert "cannot run shellcheck" in machine.run("scripts/lint", ".ci/run").stdout
    assert machine.run("scripts/lint", ".ci/run").returncode == 1
    for status in (0, 1):
        machine.has("shellcheck", f"exit {status}")
        assert machine.run("scripts/lint", ".ci/run").returncode == status


@pytest.mark.parametrize("tool", ["micromamba", "conda"])
def test_without_root_the_packages_come_from_conda_once(machine, tool, monkeypatch):
    monkeypatch.delenv("CONDA_EXE", raising=False)
    with (machine.checkout / "scripts/setup.sh").open("a") as setup:
        setup.write("packages='build meson-package has_program meson'\n")
    machine.has_apt(user=1000)
    machine.has("sudo")
    script(machine.checkout / "meson", 'echo "$CC"')
    machine.has(tool, 'bin=${*: -3:1}/bin; mkdir -p "$bin"; cp meson "$bin"')
    script(machine.checkout / "build-release/bench/weft-bench", "")
    for _ in range(2):
        assert machine.run("scripts/reproduce").returncode == 0
    called, = machine.log.read_text().splitlines()
    assert called.startswith(tool) and called.endswith("environment.yml")
    assert "/.conda/" in (machine.checkout / "setup.log").read_text()
