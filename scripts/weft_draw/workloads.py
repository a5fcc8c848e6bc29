"""Real programs: their speed-up, and the latency of a frame."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import words
from .looks import CEILING, LOSS
from .sheet import GRAIN_LABEL, Plot, executor_notes, log_axis, note, series, sheet
from .summary import Record, by_team, column, group, points_of, section
from .sweep import only_main

CONTROL: Record = {"linestyle": "dashed", "markerfacecolor": "white"}
SPEEDUP_NOTES = (("limit of the graph", CEILING),
                 ("slower than serial", {"color": LOSS, "linewidth": 6}))


def speedup_axis(panel: Axes, values: list[float]) -> None:
    panel.set_ylim(0, 1.06 * max([1.0] + [value for value in values if value > 1]))
    panel.axhspan(0, 1, color=LOSS, zorder=0)


def aligned(lines: list[Record]) -> list[Record]:
    """The control's own g is a whole frame's. This moves it to the g of the same block size."""
    usual = points_of([line for line in reversed(lines) if not line.get("control")])
    g_at = {point["grain_ns"]: point["g_ns"] for point in usual}
    return [{**line, "points": [{**point, "g_ns": g_at.get(point["grain_ns"], point["grain_ns"])}
                                for point in line["points"]]} if line.get("control") else line
            for line in lines]


def workload_figure(lines: list[Record]) -> Figure:
    lines = aligned(only_main(lines))
    points = points_of(lines)
    notes = [note(label, **style) for label, style in SPEEDUP_NOTES]
    if any(line.get("control") for line in lines):
        notes.append(note("control: whole frames", marker="o", **CONTROL))
    titles = ["Throughput", "Latency"][:1 + any(point.get("frame_latency_ns") for point in points)]
    figure, panels = sheet(titles, [executor_notes(lines), notes], GRAIN_LABEL, "speed-up",
                           columns=1, height=1.4, left=0.58)
    speedup_axis(panels[0], column(points, "speedup") + column(points, "ceiling"))
    graph = min(lines, key=lambda line: bool(line.get("control")))["points"]
    panels[0].plot(column(graph, "g_ns"), column(graph, "ceiling"), **CEILING)
    for panel in panels[1:]:
        log_axis(panel, "y", column(points, "frame_latency_ns"))
        panel.set_ylabel("median time for a frame")
    for panel, members in zip(panels, (("speedup", "speedup_ci"), ("frame_latency_ns",))):
        log_axis(panel, "x", column(points, "g_ns"))
        for line in lines:
            series(panel, line["executor"], line["points"], "g_ns", *members,
                   **CONTROL if line.get("control") else {})
    return figure


def plots(summary: Record) -> list[Plot]:
    """One for each program, on the leading worker count."""
    entries = [entry for team in by_team(section(summary, "workloads"))
               for entry in team if section(entry, "series")]
    found = []
    for index, (entry, *_) in enumerate(group(entries, lambda e: str(e["scenario"])).values()):
        # No text from the summary ever becomes part of a path.
        word = entry["scenario"] if entry["scenario"] in ("flac", "dither") else index + 1
        found.append(Plot(
            f"workload-{word}", "workloads", f"Speed-up of {words.graph(entry)}",
            words.setting(summary, entry), "Against the serial program, with 95% intervals. "
            "Every executor gives the same bytes as it does.",
            partial(workload_figure, entry["series"])))
    return found
