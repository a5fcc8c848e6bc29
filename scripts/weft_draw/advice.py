"""The user's task size, marked on the curves that `advise` measured."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import words
from .looks import CEILING, GUIDE, INK, MODEL, look
from .sheet import GRAIN_LABEL, Plot, executor_notes, log_axis, model, note, series, sheet
from .summary import Record, by_graph, column, points_of, section
from .sweep import efficiency_axis
from .workloads import SPEEDUP_NOTES, speedup_axis

YOURS: Record = {"color": INK, "linewidth": 1.2, "zorder": 1.6}
CARRIED_OVER: Record = {"linestyle": (0, (1, 1.2)), "markerfacecolor": "white"}


def mark(panel: Axes, curves: list[Record], advice: Record) -> None:
    g, = column([advice], "g_ns")
    log_axis(panel, "x", [g, *column(points_of(curves), "g_ns")])
    panel.axvline(g, **YOURS)


def graph_figure(curves: list[Record], advice: Record) -> Figure:
    scaled = advice["replayed_tasks"] < advice["tasks"] or (
        advice["replayed_g_ns"] < 0.99 * advice["g_ns"])
    notes = [note(f"your tasks: {words.duration(advice['g_ns'])}", **YOURS),
             *(note(label, **style) for label, style in SPEEDUP_NOTES)]
    if scaled:
        notes.append(note("carried over", marker="o", **CARRIED_OVER))
    figure, (panel,) = sheet([""], [executor_notes(curves), notes], f"mean {GRAIN_LABEL}",
                             "speed-up", right=0.22)
    mark(panel, curves, advice)
    speedup_axis(panel, [advice["limit"], *column(points_of(curves), "speedup")])
    panel.axhline(advice["limit"], **CEILING)
    for curve in curves:
        name = curve["executor"]
        series(panel, name, curve["points"], "grain_ns", "speedup", "speedup_ci")
        if scaled:
            own = {"grain_ns": advice["g_ns"], "speedup": advice["speedups"].get(name)}
            series(panel, name, [curve["points"][-1], own], "grain_ns", "speedup", markevery=[1],
                   **CARRIED_OVER)
    return figure


def program_figure(curves: list[Record], advice: Record) -> Figure:
    graphs = by_graph(curves)
    notes = [note(f"your work between waits: {words.duration(advice['g_ns'])}", **YOURS),
             note("g / (g + c), fitted c", **MODEL), note("90%", **GUIDE)]
    figure, panels = sheet([words.graph(own[0]) for own in graphs],
                           [executor_notes(curves), notes], GRAIN_LABEL, "efficiency", height=1.3)
    for panel, own in zip(panels, graphs):
        mark(panel, curves, advice)
        efficiency_axis(panel)
        for curve in own:
            series(panel, curve["executor"], curve["points"], "g_ns", "efficiency", "efficiency_ci")
            if curve.get("model_c_ns") is not None:
                model(panel, curve["model_c_ns"], color=look(curve["executor"]).colour, **MODEL)
    return figure


def plots(summary: Record) -> list[Plot]:
    advice, curves = summary["advice"], section(summary, "curves")
    if not curves:
        return []
    title, caption, figure = (
        ("Your graph, with finer and coarser tasks", "The graph's speed-up over a plain loop, with "
         "95% intervals. All its tasks grow and shrink together.", graph_figure)
        if advice["subject"] == "graph" else
        ("Your program on this machine's curves", "The curves are of two synthetic graphs, with "
         "95% intervals. Where threads are as efficient as fibers at your program's mark, its "
         "waits cost it nothing.", program_figure))
    return [Plot("advice", "answer", title, words.setting(summary, curves[0]), caption,
                 partial(figure, curves, advice))]
