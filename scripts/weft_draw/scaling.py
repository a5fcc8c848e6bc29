"""More cores: measured over worker counts, and by Amdahl's law with the measured c."""

import math
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import words
from .looks import GUIDE, LOSS, look
from .sheet import Entry, Plot, key, log_axis, note, series, sheet, signed_duration_axis
from .summary import Record, by_graph, column, first, group, points_of, section
from .sweep import synthetic

# Fine enough for the executors to differ, and in every default sweep.
SCALING_GRAIN_NS = 1000


def at_grain(curve: Record, grain: float) -> Record:
    point = first(point for point in curve["points"] if point["grain_ns"] == grain)
    return {**point, "workers": curve["workers"]}


def workers_axis(panel: Axes, curves: list[Record]) -> None:
    counts = sorted({curve["workers"] for curve in curves})
    log_axis(panel, "x", "workers", counts, words.number)
    panel.set(xlim=(counts[0] / 1.1, counts[-1] * 1.1), xticks=counts)


def scaling_row(speedup: Axes, cost: Axes, curves: list[Record], grain: float) -> None:
    curves = sorted(curves, key=lambda curve: int(curve["workers"]))
    entries = []
    for name, own in group(curves, lambda curve: str(curve["executor"])).items():
        points = [at_grain(curve, grain) for curve in own]
        series(speedup, name, points, "workers", "speedup", "speedup_ci")
        entries.append(Entry(series(cost, name, own, "workers", "c_ns", "c_ci_ns"), name))
    speedup.plot(column(curves, "workers"), column(curves, "cores"), **GUIDE)
    reached = column((at_grain(curve, grain) for curve in curves), "speedup")
    log_axis(speedup, "y", "speed-up", reached + column(curves, "cores"), words.number)
    signed_duration_axis(cost, "fitted c", column(curves, "c_ns"))
    workers_axis(speedup, curves)
    workers_axis(cost, curves)
    key(speedup, "", entries)
    key(cost, "", entries)


def scaling_figure(title: str, setting: str, graphs: list[list[Record]]) -> Figure:
    grains = [min(column(points_of(curves), "grain_ns"),
                  key=lambda grain: abs(math.log(grain / SCALING_GRAIN_NS))) for curves in graphs]
    names = [f"{words.graph(curves[0])}: {what}" for curves, grain in zip(graphs, grains)
             for what in (f"g = {words.duration(grain)}", "cost per segment")]
    figure, panels = sheet(title, setting, names, [note("one for each core", **GUIDE)],
                           keys_beside=True, height=2.5)
    for speedup, cost, curves, grain in zip(panels[::2], panels[1::2], graphs, grains):
        scaling_row(speedup, cost, curves, grain)
    return figure


def amdahl_figure(title: str, setting: str, lines: list[Record]) -> Figure:
    machines = group(lines, lambda line: (int(line["cores"]), float(line["parallel_fraction"])))
    names = [words.counted(cores, "core") + ("" if own[0]["measured_cores"] else ", extrapolated")
             for (cores, _), own in machines.items()]
    notes = [note(f"{name}, c = {words.duration(own[0]['c_ns'])}", color=look(name).colour)
             for name, own in group(lines, lambda line: str(line["executor"])).items()]
    notes.append(note("Amdahl's limit, at no cost", **GUIDE))
    share = f"a program that is {words.percent(lines[0]['parallel_fraction'])} parallel"
    figure, panels = sheet(title, " · ".join(filter(None, [setting, share])), names, notes,
                           columns=3, left=0.7)
    for panel, ((cores, fraction), own) in zip(panels, machines.items()):
        log_axis(panel, "x", "size of each parallel section", column(points_of(own), "section_ns"))
        limit = 1 / (1 - fraction + fraction / cores)
        panel.axhline(limit, **GUIDE)
        panel.axhspan(0, 1, color=LOSS, zorder=0)
        panel.set(ylabel="speed-up", ylim=(0, limit * 1.06))
        for line in own:
            series(panel, line["executor"], line["points"], "section_ns", "speedup", "speedup_ci",
                   marker="")
    return figure


def plots(summary: Record) -> list[Plot]:
    found = []
    setting = words.processor(summary)
    graphs = [curves for curves in by_graph(synthetic(section(summary, "curves")))
              if len({curve["workers"] for curve in curves}) > 1 and points_of(curves)]
    if graphs:
        title = "Scaling over worker counts"
        found.append(Plot(
            "scaling", "scaling", title,
            "Speed-up over the serial loop at one task size, and the fitted cost per segment. "
            "Each graph's width grows with the number of cores.",
            partial(scaling_figure, title, setting, graphs)))
    if lines := section(summary, "amdahl"):
        title = "What Amdahl's law leaves after overhead"
        found.append(Plot(
            "amdahl", "scaling", title,
            "Calculated from the measured c, not measured. An extrapolated panel assumes that c "
            "stays the same on more cores, which flatters every executor. In the shaded band the "
            "serial program is faster.",
            partial(amdahl_figure, title, setting, lines)))
    return found
