"""Real programs: measured speed-up beside what the model predicts."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import words
from .looks import CEILING, FITTED, GREY
from .sheet import GRAIN_LABEL, Entry, Plot, key, log_axis, note, series, sheet
from .summary import Record, column, group, points_of, section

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


def workload_figure(title: str, setting: str, lines: list[Record]) -> Figure:
    has_latency = any(point.get("frame_latency_ns") for point in points_of(lines))
    notes = [note("measured, with 95% interval", marker="o", markersize=4.5),
             note("predicted", **FITTED), note("ceiling of the graph", **CEILING)]
    if any(line.get("control") for line in lines):
        notes.append(note("control: whole frames as tasks", marker="o", markersize=4.5, **CONTROL))
    figure, panels = sheet(title, setting, ["Throughput", "Latency"] if has_latency else [""],
                           notes, columns=1, keys_beside=True, height=3.4)
    for panel, draw in zip(panels, (speedup_panel, latency_panel)):
        log_axis(panel, "x", GRAIN_LABEL, column(points_of(lines), "g_ns"))
        draw(panel, lines)
    return figure


def plots(summary: Record) -> list[Plot]:
    found = []
    drawable = [entry for entry in section(summary, "workloads") if section(entry, "series")]
    for index, entries in enumerate(group(drawable, lambda e: str(e["scenario"])).values()):
        entries.sort(key=lambda entry: (entry["workers"] > entry["cores"], -entry["workers"]))
        for rank, entry in enumerate(entries):
            # No text from the summary ever becomes part of a path.
            word = entry["scenario"] if entry["scenario"] in ("flac", "dither") else index + 1
            title = f"{entry['scenario']} on {words.team(entry)}: measured and predicted"
            found.append(Plot(
                f"workload-{word}" + (f"-{rank + 1}" if rank else ""), "workloads", title,
                "The prediction is P g / (g + c), capped by the graph's span, with the c measured "
                f"on {entry.get('model_scenario') or 'the matching synthetic graph'}.",
                partial(workload_figure, title, words.processor(summary), entry["series"]),
                folded=rank > 0))
    return found
