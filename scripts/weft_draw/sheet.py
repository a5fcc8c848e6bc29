"""A figure of panels under one heading, and the marks that all plots share."""

import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from . import words
from .looks import GREY, INK, layer, look
from .summary import Record, column

STYLE = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 11.5,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "grid.color": "#ececec",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.fontsize": 9,
    "legend.title_fontsize": 9,
    "savefig.dpi": 150,
    "svg.hashsalt": "weft",
}

# In inches. Fixed margins draw several times faster than matplotlib's layout engines.
WIDTH = 11.2
KEY_WIDTH = 2.15
HEADING = 0.8
NOTE_ROW = 0.24
FOOTER_ROW = 0.18
TICK_SPACE = {"x": 0.6, "y": 0.35}
ABOVE, BELOW, LEFT, RIGHT = 0.38, 0.58, 0.95, 0.28

NOTES_PER_ROW = 4
GRAIN_LABEL = "work per segment, g"


@dataclass(frozen=True)
class Plot:
    name: str  # of its files
    section: str  # of the report
    title: str
    caption: str
    draw: Callable[[], Figure]
    folded: bool = False  # the report shows it on request


class Entry(NamedTuple):
    """A row of a panel's key."""
    line: Line2D
    name: str
    value: str = ""


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[:width - 1] + "…"


def legend_label(text: str, width: int) -> str:
    """The space keeps matplotlib from hiding a name that starts with an underscore."""
    return " " + shorten(text, width)


def note(label: str, **style: Any) -> Line2D:
    """Explains a kind of line, in the row under the heading."""
    return Line2D([], [], label=label, **{"color": GREY, **style})


MEASURED = note("measured, with 95% interval", marker="o", markersize=4.5)


def executor_note(executor: str) -> Line2D:
    return note(executor, color=look(executor).colour, marker=look(executor).marker)


def sheet(title: str, subtitle: str, panels: Sequence[str], notes: Sequence[Artist] = (), *,
          columns: int = 2, height: float | Sequence[float] = 2.75, left: float = LEFT,
          keys_beside: bool = False, footer: str = "") -> tuple[Figure, list[Axes]]:
    """A figure with a titled panel for each of `panels`. `height` may be given row by row."""
    columns = min(columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    heights = list(height) if isinstance(height, Sequence) else [height] * rows
    right = RIGHT + (KEY_WIDTH if keys_beside else 0)
    width = WIDTH + (1.3 * KEY_WIDTH if keys_beside and columns > 1 else 0)
    heading = HEADING + NOTE_ROW * math.ceil(len(notes) / NOTES_PER_ROW)
    footer_lines = textwrap.wrap(footer, int(width * 14.5), break_on_hyphens=False)
    total = heading + sum(heights) + rows * (ABOVE + BELOW) + FOOTER_ROW * len(footer_lines)
    total += 0.1 if footer else 0

    figure = Figure(figsize=(width, total))
    inches = figure.dpi_scale_trans
    figure.text(0.2, total - 0.38, shorten(title, 80), size=15, weight="bold", transform=inches)
    figure.text(0.2, total - 0.65, shorten(subtitle, 135), color=GREY, transform=inches)
    figure.text(0.2, 0.1, "\n".join(line.strip("· ") for line in footer_lines), size=9, color=GREY,
                linespacing=1.4, transform=inches)
    if notes:
        figure.legend(notes, [legend_label(item.get_label(), 48) for item in notes],
                      loc="upper left", ncol=NOTES_PER_ROW, frameon=False, borderpad=0,
                      borderaxespad=0, columnspacing=1.6, handletextpad=0.3,
                      bbox_to_anchor=(0.2 / width, 1 - HEADING / total))

    cell = width / columns
    axes = []
    for index, name in enumerate(panels):
        row, place = divmod(index, columns)
        bottom = total - heading - sum(heights[:row + 1]) - row * (ABOVE + BELOW) - ABOVE
        panel = figure.add_axes(((place * cell + left) / width, bottom / total,
                                 (cell - left - right) / width, heights[row] / total))
        panel.set_title(shorten(name, 108 // columns))
        axes.append(panel)
    return figure, axes


def label_ticks(axis: Axis, unit: Callable[[float], str]) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: unit(value)))
    axis.set_minor_locator(NullLocator())


def log_axis(panel: Axes, which: str, label: str, values: Sequence[float],
             unit: Callable[[float], str] = words.duration) -> tuple[float, float]:
    """Makes the "x" or "y" axis logarithmic, wide enough for `values`. Returns its limits."""
    positive = [value for value in values if value > 0] or [1.0]
    margin = 1.3 if max(positive) > 3 * min(positive) else 2.5
    limits = (min(positive) / margin, max(positive) * margin)
    panel.set(**{f"{which}scale": "log", f"{which}lim": limits, f"{which}label": label})
    axis = getattr(panel, f"{which}axis")
    inches = getattr(panel.bbox, "width" if which == "x" else "height") / panel.figure.dpi
    room = inches / TICK_SPACE[which]
    per_decade = room / math.log10(limits[1] / limits[0])
    steps = (1, 2, 5) if per_decade >= 3.5 else (1, 3) if per_decade >= 2.2 else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=int(room) + 2))
    label_ticks(axis, unit)
    return limits


def signed_duration_axis(panel: Axes, label: str, values: Sequence[float]) -> None:
    """A y axis that is logarithmic, but linear around zero if a cost comes near it or below."""
    known = [value for value in values if not math.isnan(value)]
    linear_below = 10
    if all(value >= 1 for value in known):
        log_axis(panel, "y", label, known)
        return
    panel.set_yscale("symlog", linthresh=linear_below, linscale=0.8)
    panel.set(ylabel=label, ylim=(min(*known, 0) * 1.5 - 2, max(*known, linear_below) * 1.5))
    panel.axhline(0, color=GREY, linewidth=0.8)
    label_ticks(panel.yaxis, words.duration)


def series(panel: Axes, executor: str, points: Sequence[Record], x: str, y: str, ci: str = "",
           **style: Any) -> Line2D:
    """Joins the points in the executor's look, with a bar over each one's interval."""
    colour, marker = look(executor)
    bars = [(point[x], *point[ci]) for point in points
            if point.get(ci) and None not in (point[x], *point[ci])]
    if bars:
        panel.vlines(*zip(*bars), color=colour, linewidth=1, alpha=0.6, zorder=2)
    style = {"color": colour, "marker": marker, "markersize": 6.5 if marker == "*" else 4.5,
             "linewidth": 2 if executor == "fibers" else 1.3, "zorder": layer(executor), **style}
    line, = panel.plot(column(points, x), column(points, y), **style)
    return line


def key(panel: Axes, title: str, entries: Sequence[Entry], place: str = "beside") -> None:
    """A legend that also gives a figure for each line. `place` is "beside" or a corner."""
    handles = [entry.line for entry in entries]
    labels = [legend_label(entry.name, 22) for entry in entries]
    columns = 2 if any(entry.value for entry in entries) else 1
    if columns == 2:
        handles += [Line2D([], [], linestyle="none")] * len(entries)
        labels += [entry.value for entry in entries]
    where: Record = {"loc": place}
    if place == "beside":
        where = {"loc": "upper left", "bbox_to_anchor": (1.02, 1.0)}
    legend = panel.legend(handles, labels, ncol=columns, title=textwrap.fill(title, 30),
                          columnspacing=-1.0, handlelength=1.6, handletextpad=0.2,
                          labelspacing=0.3, borderaxespad=0.3, edgecolor="none", framealpha=0.85,
                          **where)
    legend.get_title().set_color(GREY)
    legend.set_zorder(2.5)
