"""From a folder's summary.json to its plots and its report."""

import argparse
import io
import multiprocessing
import os
import re
import signal
import sys
import warnings
from pathlib import Path

import matplotlib.style

from . import costs, ratios, report, scaling, sweep, timeline, workloads
from .sheet import STYLE, Plot
from .summary import BadSummary, Record, load

FAILED, BAD_INPUT = 1, 2
MOST_PROCESSES = 8

# Exactly the names that plots can have, so that clearing out old ones spares a user's own pictures.
PLOT_FILE = re.compile(r"""
    ( (efficiency | cost) (-designs | -peers | -shapes)? (-workers-\d+-on-\d+)? (-state-\d+)?
    | peers (-state-\d+)? | operations (-other-state)?
    | (workload | prediction) - (flac | dither | \d+) (-\d+)?
    | change-\d+ | scaling | amdahl | indirect-cost | wake-latency | timeline
    ) \. (png | svg)""", re.VERBOSE)


def plan(summary: Record) -> list[Plot]:
    """The plots that this summary has the data for."""
    return [plot for part in (sweep, timeline, ratios, workloads, scaling, costs)
            for plot in part.plots(summary)]


def render(plot: Plot) -> dict[str, bytes]:
    """The plot's files by extension. The same plot always gives the same bytes."""
    files = {}
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # A folder's name may be in any script; the report shows it in the browser's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = plot.draw()
        for extension, metadata in (("png", {}), ("svg", {"Date": None})):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=extension, metadata=metadata)
            files[extension] = buffer.getvalue()
    return files


def draw(summary: Record) -> dict[str, bytes]:
    """Every file by name. Nothing is written until all of them could be made."""
    plots = plan(summary)
    with multiprocessing.Pool(min(len(os.sched_getaffinity(0)), MOST_PROCESSES)) as pool:
        rendered = pool.map(render, plots, chunksize=1)
    files = {f"{plot.name}.{extension}": data
             for plot, images in zip(plots, rendered) for extension, data in images.items()}
    files["report.html"] = report.page(summary, plots, files).encode()
    return files


def store(folder: Path, files: dict[str, bytes]) -> None:
    """Writes the files, and removes the plots of what the folder no longer holds."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
        print(name)
    for path in folder.iterdir():
        if path.name not in files and PLOT_FILE.fullmatch(path.name):
            path.unlink()


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("weft_draw", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args(arguments).folder
    source = folder / "summary.json"
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback from each process on Ctrl-C

    try:
        files = draw(load(source))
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
