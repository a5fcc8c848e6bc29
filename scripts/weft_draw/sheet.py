"""A figure of panels, one column of a paper wide, and the marks that all plots share."""

import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from matplotlib.transforms import Bbox

from . import words
from .looks import GREY, INK, layer, look
from .summary import Record, column

STYLE = {
    "font.size": 7,
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.labelpad": 2,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlepad": 3,
    "axes.titlesize": 7,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "grid.color": "#ececec",
    "grid.linewidth": 0.5,
    "lines.linewidth": 0.8,
    "lines.markersize": 2.6,
    "lines.markeredgewidth": 0.5,
    "hatch.linewidth": 0.4,
    **{f"{axis}tick.{name}": value for axis in "xy" for name, value in (
        ("color", GREY), ("labelcolor", INK), ("major.size", 2), ("major.width", 0.5),
        ("major.pad", 1.5))},
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "weft",
}

# In inches. Fixed margins draw several times faster than matplotlib's layout engines.
WIDTH = 3.5
MARGIN, LEFT, RIGHT, BETWEEN = 0.04, 0.5, 0.14, 0.12
ABOVE, TICKS, LABEL = 0.2, 0.16, 0.16
LINE, LETTER, HANDLE = 0.125, 0.056, 0.32
TICK_SPACE = {"x": 0.43, "y": 0.18}

GRAIN_LABEL = "task size, g"


@dataclass(frozen=True)
class Plot:
    name: str  # of its files
    section: str  # of the report
    title: str
    setting: str  # where it was measured
    caption: str
    draw: Callable[[], Figure]

    @property
    def path(self) -> str:
        """Within the result folder, without an extension."""
        return self.name if self.section == "answer" else f"plots/{self.name}"


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[:width - 1] + "…"


def note(label: str, **style: Any) -> Line2D:
    """A row of the key. The space keeps matplotlib from hiding a name that starts with _."""
    return Line2D([], [], label="\u00a0" + shorten(label, 52), **{"color": GREY, **style})


def executor_notes(records: Sequence[Record], member: str = "executor") -> list[Line2D]:
    return [note(name, color=look(name).colour, marker=look(name).marker)
            for name in dict.fromkeys(record[member] for record in records)]


def at_margin(figure: Figure, inches: float) -> tuple[float, float]:
    """In the figure's coordinates. Keys and heading lie outside it, but on its `page`."""
    return MARGIN / WIDTH, inches / figure.get_figheight()


def add_key(figure: Figure, notes: Sequence[Artist], top: float) -> float:
    """Hangs the notes from `top`, in as many columns as fit. Returns their height."""
    widest = max(len(item.get_label()) for item in notes) * LETTER + HANDLE
    columns = max(int(WIDTH / widest), 1)
    figure.legend(handles=notes, loc="upper left", ncol=columns, frameon=False, borderpad=0,
                  borderaxespad=0, columnspacing=1, handlelength=1.8, handletextpad=0.1,
                  labelspacing=0.25, bbox_to_anchor=at_margin(figure, top))
    return LINE * math.ceil(len(notes) / columns) + 0.02


def sheet(titles: Sequence[str], keys: Sequence[Sequence[Artist]], x: str, y: str, *,
          columns: int = 2, height: float = 0.95, left: float = LEFT,
          right: float = RIGHT) -> tuple[Figure, list[Axes]]:
    """A panel for each title, row by row, with the keys beneath; the panels of a row share the
    labels of their y axis, so they must have one scale."""
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    if len(titles) == 1:
        height = max(height, 1.8)
    width = (WIDTH - left - right - BETWEEN * (columns - 1)) / columns
    step = ABOVE + height + TICKS
    figure = Figure(figsize=(WIDTH, rows * step + LABEL))
    panels = []
    for index, title in enumerate(titles):
        row, place = divmod(index, columns)
        corner = (left + place * (width + BETWEEN), (rows - 1 - row) * step + LABEL + TICKS)
        panel = figure.add_axes(Bbox.from_bounds(*corner, width, height).transformed(
            figure.dpi_scale_trans - figure.transFigure))
        panel.set_title(shorten(title, int((width + right) / (1.1 * LETTER))))
        panel.set_xlabel(x if row == rows - 1 else "")
        if place > 0:
            panel.tick_params(labelleft=False)
        else:
            panel.set_ylabel(y)
        panels.append(panel)
    bottom = -0.02
    for notes in filter(None, keys):
        bottom -= add_key(figure, notes, bottom)
    figure.page = Bbox([[0, bottom - MARGIN], [WIDTH, figure.get_figheight()]])
    return figure, panels


def add_heading(figure: Figure, plot: Plot) -> None:
    """Makes the figure's page taller, so the rest looks the same with a heading and without."""
    top = figure.page.y1
    for text, letters, style in ((plot.setting, 62, {"color": GREY}),
                                 (plot.title, 46, {"size": 8.5, "weight": "bold"})):
        for line in reversed(textwrap.wrap(text, letters, max_lines=2, placeholder="…")):
            figure.text(*at_margin(figure, top + 0.03), line, **style)
            top += LINE + 0.02
    figure.page.y1 = top + MARGIN


def label_ticks(axis: Axis, unit: Callable[[float], str]) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: unit(value)))
    axis.set_minor_locator(NullLocator())


def log_axis(panel: Axes, which: str, values: Sequence[float],
             unit: Callable[[float], str] = words.duration) -> tuple[float, float]:
    """Makes the "x" or "y" axis logarithmic, wide enough for `values`. Returns its limits."""
    positive = [value for value in values if value > 0] or [1.0]
    margin = 1.4 if max(positive) > 6 * min(positive) else 3.2
    limits = (min(positive) / margin, max(positive) * margin)
    panel.set(**{f"{which}scale": "log", f"{which}lim": limits})
    axis = getattr(panel, f"{which}axis")
    inches = getattr(panel.bbox, "width" if which == "x" else "height") / panel.figure.dpi
    per_decade = inches / TICK_SPACE[which] / math.log10(limits[1] / limits[0])
    steps = (1, 2, 5) if per_decade >= 3.5 else (1, 3) if per_decade >= 2.2 else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=99))
    # Where decades are narrow, each keeps its grid line, but only some get a label.
    stride = math.ceil(1 / per_decade)
    label_ticks(axis, lambda value: "" if round(math.log10(value) - 3) % stride else unit(value))
    return limits


def series(panel: Axes, executor: str, points: Sequence[Record], x: str, y: str, ci: str = "",
           **style: Any) -> None:
    """Joins the points in the executor's look, with a bar over each one's interval."""
    colour, marker = look(executor)
    bars = [(point[x], *point[ci]) for point in points
            if point.get(ci) and None not in (point[x], *point[ci])]
    if bars:
        panel.vlines(*zip(*bars), color=colour, linewidth=0.5, alpha=0.6, zorder=2)
    panel.plot(column(points, x), column(points, y), **{
        "color": colour, "marker": marker, "linewidth": 1.2 if executor == "fibers" else 0.8,
        "zorder": layer(executor), **style})


def model(panel: Axes, c: float, **style: Any) -> None:
    """Draws e = g / (g + c) across the panel."""
    low, high = panel.get_xlim()
    grains = [low * (high / low) ** (step / 60) for step in range(61)]
    panel.plot(grains, [g / (g + max(c, 0)) for g in grains], **style)
