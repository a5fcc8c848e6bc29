"""Real programs: measured speed-up beside what the model predicts."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import words
from .looks import CEILING, FITTED, GREY
from .sheet import GRAIN_LABEL, Entry, Plot, key, log_axis, note, series, sheet
from .summary import Record, by_state, by_team, column, group, points_of, section

CONTROL: Record = {"linestyle": "dashed", "markerfacecolor": "white"}


def measured(panel: Axes, line: Record, y: str, ci: str = "", value: str = "") -> Entry:
    control = line.get("control")
    drawn = series(panel, line["executor"], line["points"], "g_ns", y, ci,
                   **(CONTROL if control else {}))
    return Entry(drawn, line["executor"] + (" control" if control else ""), value)


def speedup_panel(panel: Axes, lines: list[Record]) -> None:
    entries = []
    for line in lines:
        entries.append(measured(panel, line, "speedup", "speedup_ci",
                                words.percent(line.get("mean_error"))))
        series(panel, line["executor"], line["points"], "g_ns", "predicted", marker="", **FITTED)
    graph = next((line for line in lines if not line.get("control")), lines[0])["points"]
    panel.plot(column(graph, "g_ns"), column(graph, "ceiling"), **CEILING)
    panel.axhline(1, color=GREY, linewidth=0.8)
    panel.set(ylabel="speed-up over the serial program", ylim=(0, None))
    key(panel, "mean error of the model", entries)


def latency_panel(panel: Axes, lines: list[Record]) -> None:
    log_axis(panel, "y", "median time for one frame", column(points_of(lines), "frame_latency_ns"))
    key(panel, "", [measured(panel, line, "frame_latency_ns") for line in lines])


def aligned(lines: list[Record]) -> list[Record]:
    """The control's own g is a whole frame's. This moves it to the g of the same block size."""
    usual = points_of([line for line in reversed(lines) if not line.get("control")])
    g_at = {point["grain_ns"]: point["g_ns"] for point in usual}
    return [{**line, "points": [{**point, "g_ns": g_at.get(point["grain_ns"], point["grain_ns"])}
                                for point in line["points"]]} if line.get("control") else line
            for line in lines]


def workload_figure(title: str, setting: str, lines: list[Record]) -> Figure:
    lines = aligned(lines)
    has_latency = any(point.get("frame_latency_ns") for point in points_of(lines))
    notes = [note("measured, with 95% interval", marker="o", markersize=4.5),
             note("predicted", **FITTED), note("ceiling of the graph", **CEILING)]
    if any(line.get("control") for line in lines):
        notes.append(note("control: whole frames of the same size", marker="o", markersize=4.5,
                          **CONTROL))
    figure, panels = sheet(title, setting, ["Throughput", "Latency"] if has_latency else [""],
                           notes, columns=1, keys_beside=True, height=3.4)
    for panel, draw in zip(panels, (speedup_panel, latency_panel)):
        log_axis(panel, "x", GRAIN_LABEL, column(points_of(lines), "g_ns"))
        draw(panel, lines)
    return figure


def plots(summary: Record) -> list[Plot]:
    found = []
    entries = [entry for _, own in by_state(summary, "workloads")
               for team in by_team(own) for entry in team if section(entry, "series")]
    for index, own in enumerate(group(entries, lambda entry: str(entry["scenario"])).values()):
        for rank, entry in enumerate(own):
            # No text from the summary ever becomes part of a path.
            word = entry["scenario"] if entry["scenario"] in ("flac", "dither") else index + 1
            title = f"{words.graph(entry)} on {words.team(entry)}: measured and predicted"
            title += ", rarer latency state" if entry.get("state") else ""
            found.append(Plot(
                f"workload-{word}" + (f"-{rank + 1}" if rank else ""), "workloads", title,
                "The prediction is P g / (g + c), capped by the graph's span, with the c measured "
                f"on {entry.get('model_scenario') or 'the matching synthetic graph'}.",
                partial(workload_figure, title, words.setting(summary, entry), entry["series"]),
                folded=rank > 0))
    return found
