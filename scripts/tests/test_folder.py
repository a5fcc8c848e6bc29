"""The program as weft-bench runs it: a folder in, files and a status out."""

import base64
import json
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import made_up
import pytest

PACKAGE = Path(__file__).resolve().parent.parent / "weft_draw"

HOSTILE = '_<script>x</script>"\'$\\x{$-->\0{{7*7}}名/../'
# Members whose values the drawing tells apart, and which are therefore no free text.
KEYWORDS = {"role", "verdict", "metric", "g50_kind", "g90_kind"}
# Members that say what was measured. Every other number may be null.
IDENTITY = {"format", "workers", "cores", "state", "grain_ns", "run", "idle_ns", "timeline"}


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.tags and self.tags[-1][0] != "style":
            self.text += data

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def run(folder, *python_options, options=(), **environment):
    return subprocess.run([sys.executable, *python_options, PACKAGE, folder, *options], text=True,
                          capture_output=True, env=os.environ | environment, cwd=folder)


def draw(folder, summary, **environment):
    folder.mkdir(exist_ok=True)
    (folder / "summary.json").write_text(json.dumps(summary))
    done = run(folder, "-Werror::UserWarning", "-Werror::RuntimeWarning", **environment)
    assert done.returncode == 0, done.stderr
    assert {*done.stdout.split(), "summary.json"} == files_in(folder)
    return Page(folder)


def changed(value, change, name=""):
    if isinstance(value, dict):
        return {key: item if key == "timeline" and change is nulled else changed(item, change, key)
                for key, item in value.items()}
    if isinstance(value, list) and "ci" not in name.split("_"):
        return [changed(item, change, name) for item in value]
    return change(name, value)


def hostile(name, value):
    return HOSTILE + value if isinstance(value, str) and name not in KEYWORDS else value


def nulled(name, value):
    return value if isinstance(value, str) or name in IDENTITY else None


def test_a_full_summary_gives_every_plot_and_a_report_that_stands_alone(tmp_path):
    page = draw(tmp_path, made_up.full_summary())
    plots = {"efficiency", *(f"plots/{name}" for name in (
        "efficiency-designs", "efficiency-peers", "efficiency-workers-1-on-1", "scaling",
        "cores",
        "efficiency-workers-2-on-2", "peers", "operations", "wake-latency", "workload-flac",
        "timeline"))}
    assert files_in(tmp_path) == {"summary.json", "report.html", *(
        f"{name}.{extension}" for name in plots for extension in ("png", "svg", "pdf"))}
    assert (tmp_path / "efficiency.png").read_bytes().startswith(b"\x89PNG")

    embedded = [base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
                for source in page.values("src")]
    assert sorted(embedded) == sorted(path.read_bytes() for path in tmp_path.rglob("*.svg"))
    assert page.values("id") == ["answer", "findings", "verdicts", "sweep", "peers", "workloads",
                                 "costs", "machine", "method"]
    assert page.text.index("fibers    60 ns\nthreads    6 us") < page.text.index("How small")
    assert set(page.values("href")) == {"data:,", *(f"#{name}" for name in page.values("id")[1:])}
    for text in ("Fibers reach 90% from 540 ns.", "Fails: on ucontext", "it hung", "Stop the rest.",
                 "it deadlocks", "contradicted", "Retpolines", "1\u00a0MiB", "99 were used",
                 "4,320", "no such event; name another"):
        assert text in page.text


@pytest.mark.parametrize("options", [[], ["--no-titles"]])
def test_a_plot_is_a_column_wide_with_its_text_as_text(tmp_path, options):
    draw(tmp_path, made_up.summary(), options=options)
    svg = ElementTree.parse(tmp_path / "efficiency.svg").getroot()
    texts = {node.text.strip(): node.get("style") for node in svg.iterfind(".//{*}text")}
    assert svg.get("width") == "252pt"
    assert min(float(re.search(r"([\d.]+)px", style)[1]) for style in texts.values()) >= 7
    assert "threads" in texts
    assert ("How small can a task be?" in texts) == (not options)
    pdf = (tmp_path / "efficiency.pdf").read_bytes()
    assert b"/CIDFontType2" in pdf and b"/Type3" not in pdf


@pytest.mark.parametrize("make", [made_up.full_summary, made_up.comparison])
def test_hostile_text_stays_text(tmp_path, make):
    page = draw(tmp_path, changed(make(), hostile))
    assert "script" not in {tag for tag, _ in page.tags}
    assert HOSTILE.replace("\0", "\ufffd") + "Made-up CPU" in page.text
    for path in tmp_path.rglob("*.svg"):
        assert not any(node.tag.endswith("script") for node in ElementTree.parse(path).iter())


@pytest.mark.parametrize("make", [made_up.full_summary, made_up.comparison])
def test_unknown_figures_are_drawn_as_unknown(tmp_path, make):
    page = draw(tmp_path, changed(make(), nulled))
    assert "–" in page.text
    assert not {"None", "nan"} & set(page.text.split())


def test_parts_that_were_not_measured_are_left_out(tmp_path):
    page = draw(tmp_path / "costs", {"format": 1, "curves": [], "claims": None,
                                     "costs": made_up.full_summary()["costs"]})
    assert page.values("id") == ["answer", "costs", "machine", "method"]


def test_a_comparison_names_differences_regressions_and_what_was_skipped(tmp_path):
    text = " ".join(draw(tmp_path, made_up.comparison()).text.split())
    for expected in ("It got slower.", "build.commit", "fitted c regression 60 ns 90 ns 1.5×",
                     "yield.weft in different latency states 12 ns 6 ns 0.5×", "only in one run"):
        assert expected in text


def test_a_machine_record_that_was_edited_by_hand_is_shown_as_it_is(tmp_path):
    machine = {"format": 1, "cpu": "my laptop", "started": 2027, "system": ["withheld"]}
    page = draw(tmp_path, made_up.summary() | {"machine": machine})
    assert "my laptop · 2027" in page.text and "withheld" in page.text


def test_drawing_again_clears_out_old_plots_but_not_the_users_files(tmp_path):
    draw(tmp_path, made_up.summary() | {"costs": made_up.full_summary()["costs"]})
    (tmp_path / "cost.svg").touch()
    (tmp_path / "efficiency-annotated.png").touch()
    (tmp_path / "summary.json").write_text('{"format": 1}')
    assert run(tmp_path).returncode == 0
    assert files_in(tmp_path) == {"efficiency-annotated.png", "report.html", "summary.json"}


def test_the_files_depend_on_the_summary_alone(tmp_path):
    (tmp_path / "matplotlibrc").write_text("axes.facecolor: black\nsavefig.bbox: tight\n")
    folders = tmp_path / "plain", tmp_path / "with settings"
    draw(folders[0], made_up.summary())
    draw(folders[1], made_up.summary(), MATPLOTLIBRC=str(tmp_path / "matplotlibrc"), LC_ALL="C")
    for path in folders[0].iterdir():
        assert path.read_bytes() == (folders[1] / path.name).read_bytes(), path.name


@pytest.mark.parametrize("text, cause", [
    (None, "No such file"), ('{"format": 1,\n"curves": [', "line 2"),
    ('{"format": 2}', "not a summary of format 1"), ("[]", "not a summary of format 1"),
    ('{"format": 1, "curves": [{"scenario": "tree"}]}', "workers")])
def test_a_bad_summary_is_refused_and_the_old_report_kept(tmp_path, text, cause):
    if text:
        (tmp_path / "summary.json").write_text(text)
    (tmp_path / "report.html").write_text("old")
    done = run(tmp_path)
    assert done.returncode == 2
    assert "summary.json" in done.stderr and cause in done.stderr
    assert (tmp_path / "report.html").read_text() == "old"


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "summary.json").write_text('{"format": 1}')
    (tmp_path / "report.html").mkdir()
    done = run(tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "report.html: Is a directory" in done.stderr


def test_missing_modules_are_named(tmp_path):
    done = run(tmp_path, "-S", "-E")  # without site-packages
    assert done.returncode == 3
    assert "python3-matplotlib python3-jinja2" in done.stderr
