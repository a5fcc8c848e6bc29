"""From a folder's summary.json to its plots and its report."""

import argparse
import io
import multiprocessing
import os
import re
import signal
import sys
import warnings
from functools import partial
from pathlib import Path

import matplotlib.style

from . import advice, costs, ratios, report, sweep, timeline, workloads
from .sheet import STYLE, Plot, add_heading
from .summary import BadSummary, Record, load

FAILED, BAD_INPUT = 1, 2
MOST_PROCESSES = 8

# Exactly the names that plots have or had, so that clearing out old ones spares a user's pictures.
PLOT_FILE = re.compile(r"""
    ( (efficiency | cost) (-designs | -peers | -shapes)? (-workers-\d+-on-\d+)? (-state-\d+)?
    | peers (-state-\d+)? | operations (-other-state)?
    | (workload | prediction) - (flac | dither | \d+) (-\d+)?
    | change-\d+ | advice | scaling | cores | distance
    | amdahl | indirect-cost | wake-latency | timeline
    ) \. (png | svg | pdf)""", re.VERBOSE)

# With the metadata that would make two drawings of one summary differ.
FORMATS: dict[str, Record] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def plan(summary: Record) -> list[Plot]:
    """The plots that this summary has the data for."""
    if summary.get("advice"):
        return advice.plots(summary)
    return [plot for part in (sweep, timeline, ratios, workloads, costs)
            for plot in part.plots(summary)]


def render(plot: Plot, titles: bool) -> dict[str, bytes]:
    """The plot's files by path. The same plot always gives the same bytes."""
    files = {}
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # A name may be in any script; the report shows it in the browser's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = plot.draw()
        if titles:
            add_heading(figure, plot)
        for extension, metadata in FORMATS.items():
            buffer = io.BytesIO()
            figure.savefig(buffer, format=extension, metadata=metadata, bbox_inches=figure.page)
            files[f"{plot.path}.{extension}"] = buffer.getvalue()
    return files


def draw(summary: Record, titles: bool) -> dict[str, bytes]:
    """Every file by path. Nothing is written until all of them could be made."""
    plots = plan(summary)
    with multiprocessing.Pool(min(len(os.sched_getaffinity(0)), MOST_PROCESSES)) as pool:
        rendered = pool.map(partial(render, titles=titles), plots, chunksize=1)
    files = {path: data for images in rendered for path, data in images.items()}
    files["report.html"] = report.page(summary, plots, files).encode()
    return files


def store(folder: Path, files: dict[str, bytes]) -> None:
    """Writes the files, and removes the plots of what the folder no longer holds."""
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
        print(name)
    for path in [*folder.iterdir(), *folder.glob("plots/*")]:
        if str(path.relative_to(folder)) not in files and PLOT_FILE.fullmatch(path.name):
            path.unlink()


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("weft_draw", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-titles", action="store_true", help="for a paper with captions")
    options = parser.parse_args(arguments)
    folder = options.folder
    source = folder / "summary.json"
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback from each process on Ctrl-C

    try:
        files = draw(load(source), not options.no_titles)
    except BadSummary as error:
        print(f"{source}: {error}", file=sys.stderr)
        return BAD_INPUT
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        print(f"{source}: a member is missing or of the wrong type ({error!r}); "
              "`weft-bench report` writes the file anew", file=sys.stderr)
        return BAD_INPUT

    try:
        store(folder, files)
    except OSError as error:
        print(f"cannot write {error.filename or folder}: {error.strerror}", file=sys.stderr)
        return FAILED
    return 0
