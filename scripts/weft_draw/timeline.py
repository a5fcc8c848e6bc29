"""One graph on threads and on fibers, on one time axis."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from . import words
from .looks import PALE, look
from .sheet import Plot, label_ticks, sheet
from .summary import Record, section

ROW_HEIGHT = 0.115
BAR = 0.74
WAITING = {"facecolor": "white", "edgecolor": "#bbbbbb", "hatch": "////////", "linewidth": 0}
IDLE = {"facecolor": PALE, "linewidth": 0}


def row(panel: Axes, y: float, spans: list[Record], window: float, colour: str,
        between: Record) -> None:
    band = (y - BAR / 2, BAR)
    panel.broken_barh([(0, window)], band, **between)
    panel.broken_barh([(span["start_ns"], span["end_ns"] - span["start_ns"]) for span in spans],
                      band, facecolor=colour, edgecolor="white", linewidth=0.2)


def stages(timeline: Record) -> list[int]:
    return sorted({span["task"] for run in timeline["runs"] for span in run["spans"]})


def run_panel(panel: Axes, timeline: Record, run: Record) -> None:
    colour, window = look(run["executor"]).colour, timeline["window_ns"]
    labels: dict[float, str] = {}
    for y, cpu in enumerate(timeline["cpus"]):
        labels[y] = f"core {cpu}"
        row(panel, y, [span for span in run["spans"] if span["cpu"] == cpu], window, colour, IDLE)
    for index, task in enumerate(stages(timeline)):
        place = len(timeline["cpus"]) + 0.5 + index
        labels[place] = f"stage {task + 1}"
        row(panel, place, [span for span in run["spans"] if span["task"] == task], window, colour,
            WAITING)
    panel.set(yticks=list(labels), yticklabels=list(labels.values()), xlim=(0, window),
              ylim=(max(labels) + 0.7, -0.7))
    label_ticks(panel.xaxis, words.duration)
    panel.tick_params(axis="y", length=0)
    panel.spines["left"].set_visible(False)
    panel.locator_params("x", nbins=4)
    panel.grid(False)


def timeline_figure(timeline: Record) -> Figure:
    runs = timeline["runs"]
    notes = [Patch(label=f"\u00a0work on {run['executor']}", color=look(run["executor"]).colour)
             for run in runs]
    notes += [Patch(label="\u00a0core idle or switching", **IDLE),
              Patch(label="\u00a0stage waiting", **WAITING)]
    titles = [f"{run['executor']}: the cores work {words.percent(run['work_share'])} of this time"
              for run in runs]
    figure, panels = sheet(titles, [notes], "time, from the middle of the run", "", columns=1,
                           height=ROW_HEIGHT * (len(timeline["cpus"]) + len(stages(timeline)) + 1),
                           right=0.2)
    for panel, run in zip(panels, runs):
        run_panel(panel, timeline, run)
    return figure


def plots(summary: Record) -> list[Plot]:
    timeline = summary.get("timeline") or {}
    if not section(timeline, "runs"):
        return []
    setting = [words.processor(summary),
               f"{timeline['scenario']} on {words.counted(len(timeline['cpus']), 'core')}",
               f"g = {words.duration(timeline['grain_ns'])}"]
    if timeline.get("latency_ns") is not None:
        setting.append(f"{words.duration(timeline['latency_ns'])} from core to core")
    return [Plot(
        "timeline", "sweep", "Where the time goes", " · ".join(filter(None, setting)),
        "Each piece of work appears twice: on the core where it started, and on its stage. A stage "
        "waits for its input, for room in its buffer or for a core; that includes the time when "
        "the kernel has preempted it. Of several rounds, this is the one with the median ratio of "
        "run times.", partial(timeline_figure, timeline))]
