"""Single operations: their cost, and waking an idle core."""

from functools import partial
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import words
from .looks import GREY, look
from .sheet import Plot, executor_notes, log_axis, note, series, sheet, shorten
from .summary import Record, column, first, group, points_of, section

ROW_HEIGHT = 0.125
RATIO_PLACE = 1.22  # in widths of the panel

# A library is drawn as the executor that is built on it, and its variants in the same colour.
EXECUTOR_OF = {"weft": "fibers", "pthread": "threads", "futex": "threads", "boost": "boost-fiber",
               "tbb": "tbb", "rayon": "rayon", "crossbeam": "rayon", "java": "java", "go": "go"}
VARIANT_MARKERS = "x+1234"
OTHER_MARKERS = "^vD<>d"

DISTANCES = {"sibling": "SMT sibling", "shared-cache": "shared cache", "other-cache": "other cache",
             "other-socket": "other socket", "other-kind": "other kind"}
AT_DISTANCE = {"handoff": "A hand-off between tasks", "cache-line": "A cache line",
               "thread-wake": "Waking a thread"}


def implementation_styles(costs: list[Record]) -> dict[str, Record]:
    names = sorted({cost["implementation"] for cost in costs},
                   key=lambda name: (not name.startswith("weft"), name == "futex", name))
    styles = {}
    for executor, own in group(names, lambda name: EXECUTOR_OF.get(name.split("-")[0])).items():
        colour, marker = look(executor) if executor else (GREY, "")
        markers = marker + VARIANT_MARKERS if executor else OTHER_MARKERS
        for name, marker in zip(own, cycle(markers)):
            styles[name] = {"color": colour, "marker": marker, "markersize": 3.5,
                            "markeredgewidth": 0.8 if marker in VARIANT_MARKERS else 0.5,
                            "markerfacecolor": colour if executor else "white", "linestyle": "none"}
    return styles


def operation_row(panel: Axes, row: int, costs: list[Record], styles: dict[str, Record]) -> None:
    for cost in costs:
        style = styles[cost["implementation"]]
        if cost.get("ci_ns"):
            panel.plot(cost["ci_ns"], [row, row], color=style["color"])
        panel.plot(column([cost], "ns"), [row], zorder=4 if cost.get("role") == "ours" else 3,
                   **style)
    best = first(cost for cost in costs if cost.get("best"))
    if best.get("ratio") is not None:
        slower = (best.get("ratio_ci") or [best["ratio"]])[0] > 1
        panel.text(RATIO_PLACE, row, words.times(float(f"{best['ratio']:.2g}")), ha="right",
                   va="center", weight="bold" if slower else "normal",
                   transform=panel.get_yaxis_transform())


def operations_figure(costs: list[Record]) -> Figure:
    operations = group(costs, lambda cost: str(cost["operation"]))
    styles = implementation_styles(costs)
    figure, (panel,) = sheet([""], [[note(name, **style) for name, style in styles.items()]],
                             "time for one operation", "", left=1.15, right=0.45,
                             height=ROW_HEIGHT * (len(operations) + 1))
    log_axis(panel, "x", column(costs, "ns"))
    panel.set(yticks=range(len(operations)), yticklabels=[shorten(name, 21) for name in operations],
              ylim=(len(operations), -1))
    panel.tick_params(labeltop=True)
    panel.text(RATIO_PLACE, -1, "weft /\nbest", color=GREY, ha="right", va="bottom",
               transform=panel.get_yaxis_transform())
    for row, own in enumerate(operations.values()):
        operation_row(panel, row, own, styles)
    return figure


def wake_figure(lines: list[Record]) -> Figure:
    points = points_of(lines)
    percentiles = {"p50_ns": "Median", "p90_ns": "90th percentile"}
    delays = [value for member in percentiles for value in column(points, member)]
    figure, panels = sheet(list(percentiles.values()), [executor_notes(lines)], "time spent idle",
                           "from signal to running", height=1.3, left=0.58)
    for panel, member in zip(panels, percentiles):
        log_axis(panel, "x", column(points, "idle_ns"))
        log_axis(panel, "y", delays)
        for line in lines:
            series(panel, line["executor"], line["points"], "idle_ns", member)
    return figure


def distance_figure(costs: list[Record]) -> Figure:
    styles = implementation_styles(costs)
    distances = [name for name in DISTANCES if any(cost["distance"] == name for cost in costs)]
    key = [note(name, **style) for name, style in styles.items()]
    kinds = group(costs, lambda cost: str(cost["kind"]))
    figure, panels = sheet(list(kinds), [key], "time", "", columns=1, left=0.85,
                           height=ROW_HEIGHT * (len(distances) + 1))
    for panel, own in zip(panels, kinds.values()):
        log_axis(panel, "x", column(costs, "ns"))
        panel.set(yticks=range(len(distances)), yticklabels=[DISTANCES[name] for name in distances],
                  ylim=(len(distances) - 0.4, -0.6))
        for row, name in enumerate(distances):
            operation_row(panel, row, [cost for cost in own if cost["distance"] == name], styles)
    return figure


def distance_plots(summary: Record) -> list[Plot]:
    costs = [{**cost, "kind": kind, "distance": distance, "best": False}
             for prefix, kind in AT_DISTANCE.items() for distance in DISTANCES
             for cost in section(summary, "costs") if cost["operation"] == f"{prefix}-{distance}"]
    return [Plot("distance", "costs", "c over the distance between cores", words.processor(summary),
                 "Medians with 95% intervals, from the first CPU to one at each distance. A "
                 "hand-off is a dependency whose two tasks are held on those two CPUs.",
                 partial(distance_figure, costs))] if costs else []


def plots(summary: Record) -> list[Plot]:
    kinds = [
        ("costs", "operations", operations_figure, "What single operations cost",
         "Medians with 95% intervals. The ratio is to the fastest equivalent operation of another "
         "library, and is bold where Weft is slower beyond doubt."),
        ("wake_latency", "wake-latency", wake_figure, "How long an idle core takes to wake",
         "A worker that is still spinning answers at once; one that sleeps needs the kernel. "
         "A percentile is left out where the delays were too few."),
    ]
    return [Plot(name, "costs", title, words.processor(summary), caption,
                 partial(figure, section(summary, member)))
            for member, name, figure, title, caption in kinds if section(summary, member)
            ] + distance_plots(summary)
