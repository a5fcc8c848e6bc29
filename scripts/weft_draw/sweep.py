"""Efficiency over g, and c over g: of one run, or of several laid over each other."""

import math
from dataclasses import dataclass
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from . import words
from .looks import ABOUT, CEILING, FITTED, GUIDE, MAIN, PUBLISHED, look
from .sheet import (GRAIN_LABEL, MEASURED, Entry, Plot, key, label_ticks, log_axis, note, series,
                    sheet, shorten, signed_duration_axis)
from .summary import Record, by_graph, by_state, by_team, column, group, points_of, section

# The costs per dependency that the "Why fibers" article gives.
PUBLISHED_NS = {"fibers": 100, "threads": 5000}

MOST_IN_ONE_PLOT = 6
KEY_SHARE_OF_WIDTH, KEY_SHARE_PER_ROW = 0.35, 0.06
WIDEST_STEP = 20

# c is a difference of two times that are both about g, so their noise swamps one this small.
SMALL_SHARE = 0.02
SMALL_COLOUR = "#edf2f7"
RUN_DASHES = ("solid", "dashed", "dotted", "dashdot")


@dataclass(frozen=True)
class View:
    """The curves that share a figure."""
    suffix: str  # of its files; the leading view has none
    topic: str  # what sets it apart from the leading view
    setting: str
    curves: list[Record]
    runs: tuple[str, ...] = ()  # the labels in a comparison, whose curves each have a "run"


def synthetic(curves: list[Record]) -> list[Record]:
    """Without the real programs, which have plots of their own, unless there is nothing else."""
    return [curve for curve in curves if "input" not in (curve.get("shape") or {})] or curves


def families(curves: list[Record]) -> list[tuple[str, str, list[Record]]]:
    """Splits a crowd of executors. `fibers` is in each family, to compare with."""
    def family(curve: Record) -> str:
        if curve["executor"] in MAIN:
            return ""
        return "peers" if curve.get("role") == "peer" else "designs"

    if len({curve["executor"] for curve in curves}) <= MOST_IN_ONE_PLOT:
        return [("", "", curves)]
    members = group(curves, family)
    fibers = [curve for curve in curves if curve["executor"] == "fibers"]
    topics = {"": "", "designs": "other designs", "peers": "other runtimes"}
    return [(name, topic, (fibers if name else []) + members[name])
            for name, topic in topics.items() if name in members]


def views(summary: Record, state: int, curves: list[Record],
          runs: tuple[str, ...] = ()) -> list[View]:
    found = []
    # A comparison leads with a worker count that the runs have in common.
    teams = sorted(by_team(synthetic(curves)),
                   key=lambda team: -len({curve.get("run") for curve in team}))
    for rank, team in enumerate(teams):
        first = team[0]
        usual = [curve for curve in team if not curve.get("variant")] or team
        parts = families(usual) if runs or (state, rank) == (0, 0) else [("", "", usual)]
        if len(usual) < len(team):
            parts.append(("shapes", "other shapes", [c for c in team if c.get("variant")]))
        for name, topic, members in parts:
            names = [name, f"workers-{first['workers']}-on-{first['cores']}" if rank else "",
                     f"state-{state}" if state else ""]
            topics = [topic, words.team(first) if rank else "", words.rarer_state(summary, state)]
            found.append(View("".join(f"-{name}" for name in names if name),
                              ", ".join(filter(None, topics)), words.setting(summary, first),
                              members, runs))
    return found


def all_views(summary: Record) -> list[View]:
    runs = section(summary.get("comparison") or {}, "runs")
    if runs:
        curves = [{**curve, "run": index}
                  for index, run in enumerate(runs) for curve in section(run, "curves")]
        return views(summary, 0, curves, tuple(run["label"] for run in runs))
    return [view for state, curves in by_state(summary, "curves")
            for view in views(summary, state, curves)]


def run_style(run: int) -> Record:
    hollow = {"markerfacecolor": "white"} if run else {}
    return {"linestyle": RUN_DASHES[run % len(RUN_DASHES)], **hollow}


def run_note(label: str, run: int, curve: Record) -> Line2D:
    latency = curve.get("latency_ns") if curve["cores"] > 1 else None
    state = f", {words.duration(latency)} between cores" if latency else ""
    return note(f"[{run + 1}] {shorten(label, 20)}{state}", marker="o", **run_style(run))


def measured_notes(view: View) -> list[Line2D]:
    if view.runs:
        return [run_note(view.runs[run], run, curves[0])
                for run, curves in group(view.curves, lambda curve: int(curve["run"])).items()]
    return [MEASURED]


def with_gaps(points: list[Record]) -> list[Record]:
    """Breaks the line between distant points, where it would show a shape nobody measured."""
    spaced = points[:1]
    for before, point in zip(points, points[1:]):
        spaced += [{}, point] if point["grain_ns"] > WIDEST_STEP * before["grain_ns"] else [point]
    return spaced


def measured(panel: Axes, curve: Record, y: str, ci: str, value: str) -> Entry:
    name = curve["executor"]
    line = series(panel, name, with_gaps(curve["points"]), "g_ns", y, ci,
                  **run_style(curve.get("run", 0)))
    return Entry(line, f"{name} [{curve['run'] + 1}]" if "run" in curve else name, value)


def ranked(curves: list[Record], member: str) -> list[Record]:
    """Best first; in a comparison, an executor's runs stay together."""
    if any("run" in curve for curve in curves):
        return sorted(curves, key=lambda curve: str(curve["executor"]))
    return sorted(curves, key=lambda curve: (curve.get(member) is None, curve.get(member)))


def model(panel: Axes, low: float, high: float, c: float, slope: float = 1.0,
          **style: object) -> None:
    """Draws e = g / (slope g + c), wherever that is positive."""
    steps = 60
    grains = [low * (high / low) ** (step / steps) for step in range(steps + 1)]
    panel.plot(grains, [g / (slope * g + c) if slope * g + c > 0 else math.nan for g in grains],
               **style)


def ceiling(panel: Axes, curves: list[Record]) -> None:
    """The executors' graphs differ in length, and so in ceiling. This is the highest."""
    known = [point for point in points_of(curves) if point.get("ceiling") is not None]
    grains = sorted(group(known, lambda point: float(point["grain_ns"])).items())
    panel.plot([grain for grain, _ in grains],
               [max(column(points, "ceiling")) for _, points in grains], **CEILING)


def top_efficiency(curves: list[Record]) -> float:
    return max([1.0] + [e for e in column(points_of(curves), "efficiency") if e > 1])


def corner_is_free(curves: list[Record], view: View) -> bool:
    """Whether the key fits at the lower right, where curves run only on a busy machine."""
    grains = column(points_of(view.curves), "grain_ns") or [1.0]
    left = min(grains) * (max(grains) / min(grains)) ** (1 - KEY_SHARE_OF_WIDTH)
    top = KEY_SHARE_PER_ROW * (len(curves) + 1) * top_efficiency(curves)
    return len(curves) <= MOST_IN_ONE_PLOT and not any(
        point["grain_ns"] >= left and (point.get("efficiency") or 0) < top
        for point in points_of(curves))


def efficiency_panel(panel: Axes, curves: list[Record], view: View, place: str) -> None:
    low, high = log_axis(panel, "x", GRAIN_LABEL, column(points_of(view.curves), "g_ns"))
    top = top_efficiency(curves)
    panel.set(ylim=(0, top * 1.04), ylabel="efficiency")
    if top < 1.2:
        panel.set_yticks([0, 0.25, 0.5, 0.75, 0.9, 1])
    label_ticks(panel.yaxis, words.percent)
    panel.axhline(0.9, **GUIDE)
    for c in PUBLISHED_NS.values():
        model(panel, low, high, c, **PUBLISHED)
    ceiling(panel, curves)

    entries = []
    for curve in ranked(curves, "g90_ns"):
        entries.append(measured(panel, curve, "efficiency", "efficiency_ci",
                                words.threshold(curve, "g90")))
        if not view.runs and None not in (curve.get("c_ns"), curve.get("slope")):
            grains = column(curve["points"], "g_ns")
            model(panel, min(grains), max(grains), curve["c_ns"], curve["slope"],
                  color=look(curve["executor"]).colour, **FITTED)
    key(panel, "90% efficient from", entries, place)


def glossary(curves: list[Record]) -> str:
    """Lets the plot be read apart from the manual."""
    present = {curve["executor"] for curve in curves}
    return "  ·  ".join(f"{name}: {about}".replace(" ", "\u00a0")
                        for name, about in ABOUT.items() if name in present)


def efficiency_figure(title: str, view: View) -> Figure:
    graphs = by_graph(view.curves)
    beside = not all(corner_is_free(curves, view) for curves in graphs)
    published = ", ".join(f"{name} {words.duration(c)}" for name, c in PUBLISHED_NS.items())
    notes = measured_notes(view) + ([] if view.runs else [note("fitted model", **FITTED)])
    notes += [note(f"published c: {published}", **PUBLISHED),
              note("ceiling of the graph", **CEILING)]
    figure, panels = sheet(title, view.setting, [words.graph(curves[0]) for curves in graphs],
                           notes, keys_beside=beside, height=2.8 if len(graphs) > 1 else 4.5,
                           left=0.8, footer=glossary(view.curves))
    for panel, curves in zip(panels, graphs):
        efficiency_panel(panel, curves, view, "beside" if beside else "lower right")
    return figure


def cost_panel(panel: Axes, curves: list[Record], view: View) -> None:
    low, high = log_axis(panel, "x", GRAIN_LABEL, column(points_of(view.curves), "g_ns"))
    signed_duration_axis(panel, "cost per segment, c",
                         column(points_of(curves), "c_ns") + list(PUBLISHED_NS.values()))
    for c in PUBLISHED_NS.values():
        panel.axhline(c, **PUBLISHED)
    # e = 90% where c = g / 9; the axes are not both logarithmic throughout, hence the steps.
    grains = [low * (high / low) ** (step / 40) for step in range(41)]
    panel.plot(grains, [g / 9 for g in grains], **GUIDE)
    panel.fill_between(grains, [-SMALL_SHARE * g for g in grains],
                       [SMALL_SHARE * g for g in grains], color=SMALL_COLOUR, linewidth=0, zorder=0)
    entries = [measured(panel, curve, "c_ns", "c_ci_ns", words.duration(curve.get("c_ns"))
                        + (" †" if curve.get("fits") is False else ""))
               for curve in ranked(curves, "c_ns")]
    key(panel, "fitted c († does not fit)", entries)


def cost_figure(title: str, view: View) -> Figure:
    graphs = by_graph(view.curves)
    notes = measured_notes(view) + [
        note("published costs", **PUBLISHED),
        note("90% efficient below this line", **GUIDE),
        note(f"within {words.percent(SMALL_SHARE)} of the work", color=SMALL_COLOUR, linewidth=9)]
    figure, panels = sheet(title, view.setting, [words.graph(curves[0]) for curves in graphs],
                           notes, keys_beside=True, height=2.8 if len(graphs) > 1 else 4.5)
    for panel, curves in zip(panels, graphs):
        cost_panel(panel, curves, view)
    return figure


def plots(summary: Record) -> list[Plot]:
    found = []
    for index, view in enumerate(all_views(summary)):
        suffix = view.suffix if index else ""
        topic = f": {view.topic}" if view.topic else ""
        place = "peers" if suffix == "-peers" and not view.runs else "sweep"
        folded = place == "sweep" and index > 0

        title = f"Efficiency over task size{topic}"
        if index == 0 and not view.runs:
            title = "How small can a task be?" + (f" ({view.topic})" if view.topic else "")
        found.append(Plot(
            f"efficiency{suffix}", place if index else "answer", title,
            "The share of the cores' time that goes into useful work, over the work between two "
            "dependencies. The further left a curve rises, the smaller the tasks that pay.",
            partial(efficiency_figure, title, view), folded))

        title = f"Cost per segment{topic}"
        found.append(Plot(
            f"cost{suffix}", place, title,
            "The same samples as a cost. The model e = g / (g + c) holds where a curve is flat. "
            "In the shaded wedge c is so small beside g that ramp-up and the noise of the timings "
            "decide it. Below zero, the serial baseline ran slower than the parallel work.",
            partial(cost_figure, title, view), index > 0))
    return found
