"""Single operations: their direct cost, their effect on the caches, and waking an idle core."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import words
from .looks import GREY, Look, look
from .sheet import Entry, Plot, key, log_axis, note, series, sheet, signed_duration_axis
from .summary import Record, column, first, group, points_of, section

ROW_HEIGHT = 0.25

# An implementation is drawn as the executor that is built on it.
EXECUTOR_OF = {"weft": "fibers", "pthread": "threads", "boost": "boost-fiber"}
OTHER_LOOKS = {"weft-static": Look(look("fibers").colour, "|"),
               "futex": Look(look("threads").colour, "x")}


def implementation_look(name: str) -> Look:
    return OTHER_LOOKS.get(name) or look(EXECUTOR_OF.get(name, name))


def operation_row(panel: Axes, row: int, costs: list[Record]) -> None:
    for cost in costs:
        colour, marker = implementation_look(cost["implementation"])
        if cost.get("ci_ns"):
            panel.plot(cost["ci_ns"], [row, row], color=colour, linewidth=1.2)
        panel.plot(column([cost], "ns"), [row], color=colour, marker=marker, markersize=6.5,
                   zorder=4 if cost.get("role") == "ours" else 3)
    best = first(cost for cost in costs if cost.get("best"))
    if best.get("ratio") is not None:
        panel.text(1.02, row, f"{words.times(best['ratio'])}  {best['implementation']}", size=9,
                   va="center", transform=panel.get_yaxis_transform(),
                   weight="bold" if best["ratio"] > 1 else "normal")


def operations_figure(title: str, setting: str, costs: list[Record]) -> Figure:
    operations = group(costs, lambda cost: str(cost["operation"]))
    notes = [note(name, linestyle="none", color=implementation_look(name).colour,
                  marker=implementation_look(name).marker)
             for name in group(costs, lambda cost: str(cost["implementation"]))]
    figure, (panel,) = sheet(title, setting, [""], notes, left=1.9, keys_beside=True,
                             height=ROW_HEIGHT * (len(operations) + 1))
    log_axis(panel, "x", "time for one operation", column(costs, "ns"))
    panel.set(yticks=range(len(operations)), yticklabels=list(operations),
              ylim=(len(operations), -1))
    panel.tick_params(labelsize=9, labeltop=True)
    panel.text(1.02, -1, "weft / best equivalent", size=9, color=GREY, va="center",
               transform=panel.get_yaxis_transform())
    for row, own in enumerate(operations.values()):
        operation_row(panel, row, own)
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
    percentiles = {"p50_ns": ("median", "solid"), "p90_ns": ("90th percentile", "dashed"),
                   "p99_ns": ("99th percentile", "dotted")}
    notes = [note(name, linestyle=dashes) for name, dashes in percentiles.values()]
    figure, (panel,) = sheet(title, setting, [""], notes, keys_beside=True, height=3.8)
    points = points_of(lines)
    log_axis(panel, "x", "time that the waiter was idle", column(points, "idle_ns"))
    log_axis(panel, "y", "from the signal until it runs",
             [value for member in percentiles for value in column(points, member)])
    entries = []
    for line in lines:
        drawn = [series(panel, line["executor"], line["points"], "idle_ns", member,
                        linestyle=dashes) for member, (_, dashes) in percentiles.items()]
        entries.append(Entry(drawn[0], line["executor"]))
    key(panel, "", entries)
    return figure


def plots(summary: Record) -> list[Plot]:
    direct = ("Medians with 95% intervals. The ratio is to the fastest equivalent operation of "
              "another library, and is bold where Weft is slower.")
    kinds = [
        ("costs", "operations", operations_figure, "What single operations cost", direct),
        ("costs_other_state", "operations-other-state", operations_figure,
         "What single operations cost: rarer latency state", direct),
        ("indirect_cost", "indirect-cost", indirect_figure, "What a switch costs the caches",
         "Two tasks take turns on one core. Shown is the time for a turn, minus the same work "
         "without switching, with 95% intervals."),
        ("wake_latency", "wake-latency", wake_figure, "How long an idle core takes to wake",
         "A worker that is still spinning answers at once; one that sleeps needs the kernel."),
    ]
    return [Plot(name, "costs", title, caption,
                 partial(figure, title, words.processor(summary), section(summary, member)),
                 folded=member == "costs_other_state")
            for member, name, figure, title, caption in kinds if section(summary, member)]
