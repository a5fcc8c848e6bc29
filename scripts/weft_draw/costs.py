"""Single operations: their direct cost, their effect on the caches, and waking an idle core."""

from functools import partial
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import words
from .looks import GREY, look
from .sheet import (Entry, Plot, executor_note, key, log_axis, note, series, sheet, shorten,
                    signed_duration_axis)
from .summary import Record, column, first, group, points_of, section

ROW_HEIGHT = 0.25

# A library is drawn as the executor that is built on it, and its variants in the same colour.
EXECUTOR_OF = {"weft": "fibers", "pthread": "threads", "futex": "threads", "boost": "boost-fiber",
               "tbb": "tbb"}
VARIANT_MARKERS = "x+1234"
OTHER_MARKERS = "^vD<>d"


def implementation_styles(costs: list[Record]) -> dict[str, Record]:
    names = sorted({cost["implementation"] for cost in costs},
                   key=lambda name: (not name.startswith("weft"), name == "futex", name))
    styles = {}
    for executor, own in group(names, lambda name: EXECUTOR_OF.get(name.split("-")[0])).items():
        colour, marker = look(executor) if executor else (GREY, "")
        markers = marker + VARIANT_MARKERS if executor else OTHER_MARKERS
        for name, marker in zip(own, cycle(markers)):
            styles[name] = {"color": colour, "marker": marker, "markersize": 6.5,
                            "markeredgewidth": 1.4 if marker in VARIANT_MARKERS else 0.8,
                            "markerfacecolor": colour if executor else "white", "linestyle": "none"}
    return styles


def operation_row(panel: Axes, row: int, costs: list[Record], styles: dict[str, Record]) -> None:
    for cost in costs:
        style = styles[cost["implementation"]]
        if cost.get("ci_ns"):
            panel.plot(cost["ci_ns"], [row, row], color=style["color"], linewidth=1)
        panel.plot(column([cost], "ns"), [row], zorder=4 if cost.get("role") == "ours" else 3,
                   **style)
    best = first(cost for cost in costs if cost.get("best"))
    if best.get("ratio") is not None:
        slower = (best.get("ratio_ci") or [best["ratio"]])[0] > 1
        for x, text, align in ((1.075, f"{best['ratio']:.2f}×", "right"),
                               (1.09, shorten(best["implementation"], 18), "left")):
            panel.text(x, row, text, size=9, ha=align, va="center",
                       weight="bold" if slower else "normal", transform=panel.get_yaxis_transform())


def operations_figure(title: str, setting: str, costs: list[Record]) -> Figure:
    operations = group(costs, lambda cost: str(cost["operation"]))
    styles = implementation_styles(costs)
    figure, (panel,) = sheet(title, setting, [""], [note(name, **styles[name]) for name in styles],
                             left=1.7, keys_beside=True, height=ROW_HEIGHT * (len(operations) + 1))
    log_axis(panel, "x", "time for one operation", column(costs, "ns"))
    panel.set(yticks=range(len(operations)), yticklabels=list(operations),
              ylim=(len(operations), -1))
    panel.tick_params(labelsize=9, labeltop=True)
    panel.text(1.02, -1, "weft / best equivalent", size=9, color=GREY, va="center",
               transform=panel.get_yaxis_transform())
    for row, own in enumerate(operations.values()):
        operation_row(panel, row, own, styles)
    return figure


def indirect_figure(title: str, setting: str, lines: list[Record]) -> Figure:
    figure, (panel,) = sheet(title, setting, [""], keys_beside=True, height=3.8)
    log_axis(panel, "x", "working set of each task", column(points_of(lines), "bytes"), words.size)
    low, high = panel.get_xlim()
    panel.set_xticks([4 ** power for power in range(20) if low <= 4 ** power <= high])
    signed_duration_axis(panel, "time that a switch adds", column(points_of(lines), "ns"))
    entries = []
    for line in lines:
        direct = next((point["ns"] for point in line["points"] if point["bytes"] == 0), None)
        loaded = [point for point in line["points"] if point["bytes"] > 0]
        entries.append(Entry(series(panel, line["executor"], loaded, "bytes", "ns", "ci_ns"),
                             line["executor"], words.duration(direct)))
    key(panel, "with no working set", entries)
    return figure


def wake_figure(title: str, setting: str, lines: list[Record]) -> Figure:
    points = points_of(lines)
    percentiles = {"p50_ns": "Median", "p90_ns": "90th percentile", "p99_ns": "99th percentile"}
    delays = [value for member in percentiles for value in column(points, member)]
    figure, panels = sheet(title, setting, list(percentiles.values()),
                           [executor_note(line["executor"]) for line in lines], columns=3)
    for panel, member in zip(panels, percentiles):
        log_axis(panel, "x", "time that the waiter was idle", column(points, "idle_ns"))
        log_axis(panel, "y", "from the signal until it runs", delays)
        for line in lines:
            series(panel, line["executor"], line["points"], "idle_ns", member)
    return figure


def plots(summary: Record) -> list[Plot]:
    direct = ("Medians with 95% intervals. The ratio is to the fastest equivalent operation of "
              "another library, and is bold where Weft is slower beyond doubt.")
    kinds = [
        ("costs", "operations", operations_figure, "What single operations cost", direct),
        ("costs_other_state", "operations-other-state", operations_figure,
         "What single operations cost: rarer latency state", direct),
        ("indirect_cost", "indirect-cost", indirect_figure, "What a switch costs the caches",
         "Two tasks take turns on one core. Shown is the time for a turn, minus the same work "
         "without switching, with 95% intervals."),
        ("wake_latency", "wake-latency", wake_figure, "How long an idle core takes to wake",
         "A worker that is still spinning answers at once; one that sleeps needs the kernel. "
         "A percentile is left out where the delays were too few."),
    ]
    return [Plot(name, "costs", title, caption,
                 partial(figure, title, words.processor(summary), section(summary, member)),
                 folded=member == "costs_other_state")
            for member, name, figure, title, caption in kinds if section(summary, member)]
