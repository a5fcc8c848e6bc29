"""Real programs: their speed-up and latency, and how well the model predicts them."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import words
from .looks import CEILING, INK, LOSS
from .sheet import GRAIN_LABEL, MEASURED, Entry, Plot, key, log_axis, note, series, sheet
from .summary import Record, by_state, by_team, column, group, points_of, section

CONTROL: Record = {"linestyle": "dashed", "markerfacecolor": "white"}
PREDICTED: Record = {"color": INK, "linestyle": "dotted", "linewidth": 1.5}


def name_of(line: Record) -> str:
    return f"{line['executor']} (control)" if line.get("control") else str(line["executor"])


def measured(panel: Axes, line: Record, y: str, ci: str = "") -> Entry:
    style = CONTROL if line.get("control") else {}
    return Entry(series(panel, line["executor"], line["points"], "g_ns", y, ci, **style),
                 name_of(line))


def speedup_axes(panel: Axes, lines: list[Record], graph: Record) -> None:
    """Wide enough for all `lines`, with the ceiling of one of them."""
    points = points_of(lines)
    log_axis(panel, "x", GRAIN_LABEL, column(points, "g_ns"))
    values = [value for name in ("speedup", "predicted", "ceiling")
              for value in column(points, name) if value > 1]
    panel.set(ylabel="speed-up", ylim=(0, max(values, default=1) * 1.06))
    panel.axhspan(0, 1, color=LOSS, zorder=0)
    panel.plot(column(graph["points"], "g_ns"), column(graph["points"], "ceiling"), **CEILING)


def aligned(lines: list[Record]) -> list[Record]:
    """The control's own g is a whole frame's. This moves it to the g of the same block size."""
    usual = points_of([line for line in reversed(lines) if not line.get("control")])
    g_at = {point["grain_ns"]: point["g_ns"] for point in usual}
    return [{**line, "points": [{**point, "g_ns": g_at.get(point["grain_ns"], point["grain_ns"])}
                                for point in line["points"]]} if line.get("control") else line
            for line in lines]


def workload_figure(title: str, setting: str, lines: list[Record]) -> Figure:
    lines = aligned(lines)
    points = points_of(lines)
    notes = [MEASURED, note("ceiling of the graph", **CEILING),
             note("slower than serial", color=LOSS, linewidth=9)]
    if any(line.get("control") for line in lines):
        notes.append(note("control: whole frames of the same size", marker="o", markersize=4.5,
                          **CONTROL))
    names = ["Throughput", "Latency"][:1 + any(point.get("frame_latency_ns") for point in points)]
    figure, (speedup, *latencies) = sheet(title, setting, names, notes, columns=1,
                                          keys_beside=True, height=3.2)
    speedup_axes(speedup, lines, min(lines, key=lambda line: bool(line.get("control"))))
    key(speedup, "", [measured(speedup, line, "speedup", "speedup_ci") for line in lines])
    for panel in latencies:
        log_axis(panel, "x", GRAIN_LABEL, column(points, "g_ns"))
        log_axis(panel, "y", "median time for one frame", column(points, "frame_latency_ns"))
        key(panel, "", [measured(panel, line, "frame_latency_ns") for line in lines])
    return figure


def prediction_figure(title: str, setting: str, lines: list[Record]) -> Figure:
    notes = [MEASURED, note("predicted", **PREDICTED), note("ceiling of the graph", **CEILING)]
    figure, panels = sheet(title, setting, [name_of(line) for line in lines], notes, columns=3,
                           left=0.7, height=1.7)
    for panel, line in zip(panels, lines):
        speedup_axes(panel, lines, line)
        measured(panel, line, "speedup", "speedup_ci")
        panel.plot(column(line["points"], "g_ns"), column(line["points"], "predicted"), **PREDICTED)
        panel.set_title(f"mean error {words.percent(line.get('mean_error'))}", loc="right",
                        size=9, weight="normal")
    return figure


def plots(summary: Record) -> list[Plot]:
    found = []
    entries = [entry for _, own in by_state(summary, "workloads")
               for team in by_team(own) for entry in team if section(entry, "series")]
    for index, own in enumerate(group(entries, lambda entry: str(entry["scenario"])).values()):
        for rank, entry in enumerate(own):
            # No text from the summary ever becomes part of a path.
            word = entry["scenario"] if entry["scenario"] in ("flac", "dither") else index + 1
            suffix = f"-{word}" + (f"-{rank + 1}" if rank else "")
            subject = ", ".join(filter(None, [f"{words.graph(entry)} on {words.team(entry)}",
                                              words.rarer_state(summary, entry.get("state"))]))
            data = words.setting(summary, entry), entry["series"]

            title = f"Speed-up of {subject}"
            found.append(Plot(
                f"workload{suffix}", "workloads", title,
                "Against the serial program. Every executor gives the same bytes as it does.",
                partial(workload_figure, title, *data), folded=rank > 0))
            title = f"Measured and predicted: {subject}"
            found.append(Plot(
                f"prediction{suffix}", "workloads", title,
                "The prediction is P g / (g + c), capped by the graph's span, with the c measured "
                f"on {entry.get('model_scenario') or 'the matching synthetic graph'}.",
                partial(prediction_figure, title, *data), folded=rank > 0))
    return found
