"""Ratios of costs over g: fibers against the peers, and one run against another."""

from functools import partial

from matplotlib.figure import Figure

from . import words
from .looks import INK, LOSS
from .sheet import GRAIN_LABEL, Plot, executor_notes, log_axis, note, series, sheet
from .summary import Record, by_team, column, group, section
from .sweep import arranged, only_main, synthetic

# c is a difference of two times that are both about g, so their noise swamps one this small.
SMALL_SHARE = 0.02
LEFT_OUT = f"Points where both costs are under {words.percent(SMALL_SHARE)} of g are left out."


def telling(ratio: Record) -> bool:
    """Whether it is a ratio at one grain, and of more than two costs that are lost in noise."""
    costs = [ratio.get(name) or 0 for name in ("value_ns", "against_ns", "base_ns")]
    return ratio.get("grain_ns") is not None and max(costs) > SMALL_SHARE * ratio["grain_ns"]


def ratio_figure(ratios: list[Record], who: str, label: str, worse: str) -> Figure:
    """A line for each value of the member `who`."""
    graphs = arranged(ratios)
    notes = [note(worse, color=LOSS, linewidth=6)]
    if any(ratio.get("counts") is False for ratio in ratios):
        notes.append(note("no faster than serial", marker="o", markerfacecolor="white",
                          linestyle="none"))
    figure, panels = sheet([words.graph(own[0]) for own in graphs],
                           [executor_notes(ratios, who), notes], GRAIN_LABEL, label, left=0.56)
    for panel, own in zip(panels, graphs):
        log_axis(panel, "x", column(ratios, "grain_ns"))
        _, top = log_axis(panel, "y", column(ratios, "ratio") + [0.35, 2.8], words.times)
        panel.axhspan(1, top, color=LOSS, zorder=0)
        panel.axhline(1, color=INK, linewidth=0.5)
        for name, line in group(own, lambda ratio: str(ratio[who])).items():
            line.sort(key=lambda ratio: float(ratio["grain_ns"]))
            series(panel, name, line, "grain_ns", "ratio", "ratio_ci")
            series(panel, name, [ratio for ratio in line if ratio.get("counts") is False],
                   "grain_ns", "ratio", linestyle="none", markerfacecolor="white")
    return figure


def leading_team(ratios: list[Record]) -> list[Record]:
    return next(iter(by_team(ratios)), [])


def against_peers(summary: Record) -> list[Record]:
    return leading_team([r for r in section(summary, "ratios") if r.get("role") == "peer"])


def plots(summary: Record) -> list[Plot]:
    found = []
    if peers := list(filter(telling, against_peers(summary))):
        found.append(Plot(
            "peers", "peers", "Fibers against other runtimes", words.setting(summary, peers[0]),
            "The cost per task of fibers over that of each peer, from samples that were taken side "
            f"by side, with 95% intervals. Below 1, fibers cost less. {LEFT_OUT}",
            partial(ratio_figure, peers, "against", "c / c of the peer", "fibers lose")))

    comparison = summary.get("comparison") or {}
    for run, ratios in group(filter(telling, section(comparison, "ratios")),
                             lambda ratio: int(ratio["run"])).items():
        team = only_main(synthetic(leading_team(ratios)))
        found.append(Plot(
            f"change-{run + 1}", "comparison",
            f"{comparison['runs'][run]['label']} against {comparison['runs'][0]['label']}",
            words.team(team[0]),
            f"The cost per task as a multiple of the base's, with 95% intervals. {LEFT_OUT}",
            partial(ratio_figure, team, "executor", "c / c of the base", "slower than the base")))
    return found
