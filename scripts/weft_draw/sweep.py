"""Efficiency over task size, of one run or of several laid over each other, and scaling."""

import math
from dataclasses import dataclass
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from . import words
from .looks import ABOUT, CEILING, CLAIMED, GUIDE, MAIN, MODEL, look
from .sheet import (GRAIN_LABEL, Plot, executor_notes, label_ticks, log_axis, model, note, series,
                    sheet, shorten)
from .summary import Record, by_graph, by_team, column, first, group, points_of, section

# The two that the comparison is about get their model and their g90 in each panel.
RIVALS = ("fibers", "threads")
WIDEST_STEP = 20
RUN_DASHES = ("solid", "dashed", "dotted", "dashdot")

# Fine enough for the executors to differ, and in every default sweep.
SCALING_GRAIN_NS = 1000
DIGIT_WIDTH = 0.055  # in widths of a panel


@dataclass(frozen=True)
class View:
    """The curves that share a figure."""
    name: str  # the ending of its files
    topic: str  # what sets it apart from the leading view
    curves: list[Record]


def synthetic(curves: list[Record]) -> list[Record]:
    """Without the real programs, which have plots of their own, unless there is nothing else."""
    return [curve for curve in curves if "input" not in (curve.get("shape") or {})] or curves


def only_main(records: list[Record]) -> list[Record]:
    """Thins out a crowd of executors."""
    main = [record for record in records if record["executor"] in MAIN]
    return main if main and len({record["executor"] for record in records}) > len(MAIN) else records


def leading_shapes(curves: list[Record]) -> list[Record]:
    """The default shape of each graph, and the first that differs from it only by uneven tasks."""
    variants = [curve.get("variant") or "" for curve in curves]
    uneven = [name for name in variants if name.startswith("imbalance ") and "," not in name]
    return [curve for curve, name in zip(curves, variants) if name in ("", *uneven[:1])] or curves


def views(curves: list[Record], cores: int | None) -> list[View]:
    """The first is the main plot: on the answer's `cores`, which leave out SMT siblings."""
    # A comparison leads with a worker count that the runs have in common.
    teams = sorted(by_team(synthetic(curves)),
                   key=lambda team: (-len({curve.get("run") for curve in team}),
                                     team[0]["cores"] > (cores or math.inf)))
    if not teams:
        return []
    usual = leading_shapes(teams[0])
    main = only_main(usual)
    found = [View("", "", main)]
    for name, topic in (("designs", "other designs"), ("peers", "other runtimes")):
        if members := [curve for curve in usual if curve not in main
                       and (curve.get("role") == "peer") == (name == "peers")]:
            graphs = {words.graph(curve) for curve in members}
            fibers = [curve for curve in main
                      if curve["executor"] == "fibers" and words.graph(curve) in graphs]
            found.append(View(f"-{name}", topic, fibers + members))
    if shapes := [curve for curve in teams[0] if curve not in usual]:
        found.append(View("-shapes", "other shapes", only_main(shapes)))
    return found + [View(f"-workers-{team[0]['workers']:d}-on-{team[0]['cores']:d}",
                         words.team(team[0]), only_main(leading_shapes(team)))
                    for team in teams[1:]]


def arranged(curves: list[Record]) -> list[list[Record]]:
    """The curves of each panel. Where graphs have two shapes, each graph gets a row."""
    rows = [sorted(by_graph(own), key=lambda panel: bool(panel[0].get("variant")))
            for own in group(curves, lambda curve: str(curve["scenario"])).values()]
    pairs = [row for row in rows if len(row) == 2]
    return [panel for row in pairs + [row for row in rows if len(row) != 2] for panel in row]


def run_style(run: int) -> Record:
    hollow = {"markerfacecolor": "white"} if run else {}
    return {"linestyle": RUN_DASHES[run % len(RUN_DASHES)], **hollow}


def run_note(curve: Record) -> Line2D:
    state = f", {words.latency(curve)}" if curve["cores"] > 1 and curve.get("latency_ns") else ""
    return note(shorten(curve["label"], min(28, 52 - len(state))) + state, marker="o",
                **run_style(curve["run"]))


def with_gaps(points: list[Record]) -> list[Record]:
    """Breaks the line between distant points, where it would show a shape nobody measured."""
    spaced = points[:1]
    for before, point in zip(points, points[1:]):
        spaced += [{}, point] if point["grain_ns"] > WIDEST_STEP * before["grain_ns"] else [point]
    return spaced


def low_ceiling(curves: list[Record]) -> list[Record]:
    """By grain, the point with the highest ceiling; none if the graph allows nearly everything."""
    known = [point for point in points_of(curves) if point.get("ceiling") is not None]
    highest = [max(points, key=lambda point: float(point["ceiling"])) for _, points
               in sorted(group(known, lambda point: float(point["grain_ns"])).items())]
    return highest if any(point["ceiling"] < 0.97 for point in highest) else []


def rivals(curves: list[Record]) -> list[Record]:
    return [curve for name in RIVALS for curve in curves
            if curve["executor"] == name and "run" not in curve]


def efficiency_axis(panel: Axes, top: float = 1.0) -> None:
    panel.set_ylim(0, top * 1.04)
    if top < 1.2:
        panel.set_yticks([0, 0.25, 0.5, 0.75, 1])
    label_ticks(panel.yaxis, words.percent)
    panel.axhline(0.9, **GUIDE)


def efficiency_panel(panel: Axes, curves: list[Record], claimed: list[Record]) -> None:
    for claim in claimed:
        model(panel, claim["c_ns"], **CLAIMED)
    if ceiling := low_ceiling(curves):
        panel.plot(column(ceiling, "grain_ns"), column(ceiling, "ceiling"), **CEILING)
    for curve in curves:
        series(panel, curve["executor"], with_gaps(curve["points"]), "g_ns", "efficiency",
               "efficiency_ci", **run_style(curve.get("run", 0)))
    for row, curve in enumerate(reversed(rivals(curves))):
        colour = look(curve["executor"]).colour
        if curve.get("model_c_ns") is not None:
            model(panel, curve["model_c_ns"], color=colour, **MODEL)
        panel.annotate(words.threshold(curve, "g90"), (1, 0), (0, 3 + 8 * row), "axes fraction",
                       "offset points", color=colour, weight="bold", ha="right", zorder=6)


def efficiency_figure(curves: list[Record], claimed: list[Record]) -> Figure:
    graphs, points = arranged(curves), points_of(curves)
    runs = group((curve for curve in curves if "run" in curve), lambda curve: int(curve["run"]))
    notes = [run_note(own[0]) for own in runs.values()]
    if rivals(curves):
        notes.append(note("g / (g + c), fitted c", **MODEL))
    if claimed:
        costs = ", ".join(words.duration(claim["c_ns"]) for claim in claimed)
        notes.append(note(f"claimed c: {costs}", **CLAIMED))
    notes.append(note("90%, from the g in bold" if rivals(curves) else "90%", **GUIDE))
    if any(map(low_ceiling, graphs)):
        notes.append(note("limit of the graph", **CEILING))

    figure, panels = sheet([words.graph(own[0]) for own in graphs],
                           [executor_notes(curves), notes], GRAIN_LABEL, "efficiency")
    for panel, own in zip(panels, graphs):
        log_axis(panel, "x", column(points, "g_ns"))
        efficiency_axis(panel, max([1.0] + [e for e in column(points, "efficiency") if e > 1]))
        efficiency_panel(panel, own, claimed)
    return figure


def scaling_figure(graphs: list[list[Record]], grain: float, cost: bool) -> Figure:
    """The speed-up, or else c, over the worker count."""
    curves = sorted((curve for own in graphs for curve in own), key=lambda c: int(c["workers"]))
    counts = sorted({curve["workers"] for curve in curves})
    labelled = counts[-1:]
    for count in reversed(counts):
        room = (counts[-1] / counts[0]) ** (DIGIT_WIDTH * len(str(labelled[-1])))
        labelled += [count] if count * room < labelled[-1] else []
    figure, panels = sheet([words.graph(own[0]) for own in graphs],
                           [executor_notes(curves),
                            [note("c = g/9, for 90%" if cost else "one for each core", **GUIDE)]],
                           "workers", "c" if cost else "speed-up")

    def at_grain(line: list[Record]) -> list[Record]:
        return [{**first(p for p in curve["points"] if p["grain_ns"] == grain),
                 "workers": curve["workers"]} for curve in line]

    for panel, own in zip(panels, graphs):
        log_axis(panel, "x", counts, words.number)
        label_ticks(panel.xaxis, lambda count: words.number(count) if count in labelled else "")
        panel.set(xlim=(counts[0] / 1.1, counts[-1] * 1.1), xticks=counts)
        if cost:
            log_axis(panel, "y", [grain / 9, *column(at_grain(curves), "c_ns")])
            panel.axhline(grain / 9, **GUIDE)
        else:
            panel.set_ylim(0, 1.06 * max(column(curves, "cores")))
            panel.plot(column(curves, "workers"), column(curves, "cores"), **GUIDE)
        rising = [curve for curve in curves if curve in own]
        members = ("c_ns", "c_ci_ns") if cost else ("speedup", "speedup_ci")
        for name, line in group(rising, lambda curve: str(curve["executor"])).items():
            series(panel, name, at_grain(line), "workers", *members)
    return figure


def scaling_plots(summary: Record) -> list[Plot]:
    """Two worker counts make no curve, and have their own plots of efficiency."""
    curves = only_main(leading_shapes(synthetic(section(summary, "curves"))))
    graphs = [own for own in arranged(curves) if len({curve["workers"] for curve in own}) > 2]
    if not graphs:
        return []
    grain = min(column(points_of(curves), "grain_ns"),
                key=lambda grain: abs(math.log(grain / SCALING_GRAIN_NS)))
    return [Plot("scaling", "sweep", f"Speed-up with tasks of {words.duration(grain)}",
                 words.processor(summary), "Against the serial loop, with 95% intervals. Each "
                 "graph's width grows with the number of cores.",
                 partial(scaling_figure, graphs, grain, False)),
            Plot("cores", "sweep", f"c over the cores, with tasks of {words.duration(grain)}",
                 words.processor(summary), "The core time lost for each task, with 95% intervals. "
                 "A level line scales perfectly. Workers fill one cache and one socket before the "
                 "next.", partial(scaling_figure, graphs, grain, True))]


def caption(curves: list[Record]) -> str:
    present = {curve["executor"] for curve in curves}
    names = "; ".join(f"{name}: {about}" for name, about in ABOUT.items() if name in present)
    return ("The share of the cores' time that goes into useful work, with 95% intervals. The "
            f"further left a curve rises, the smaller the tasks that pay. ({names}.)")


def plots(summary: Record) -> list[Plot]:
    runs = section(summary.get("comparison") or {}, "runs")
    curves = section(summary, "curves") + [
        {**curve, "run": index, "label": run["label"]}
        for index, run in enumerate(runs) for curve in section(run, "curves")]
    headline = summary.get("headline") or {}
    claimed = [claim for claim in section(headline, "claimed") if claim.get("c_ns")]
    return [Plot(f"efficiency{view.name}",
                 "peers" if view.name == "-peers" and not runs else
                 "sweep" if view.name else "answer",
                 f"Efficiency: {view.topic}" if view.name else "How small can a task be?",
                 words.setting(summary, view.curves[0]), caption(view.curves),
                 partial(efficiency_figure, view.curves, [] if view.name else claimed))
            for view in views(curves, headline.get("cores"))] + scaling_plots(summary)
