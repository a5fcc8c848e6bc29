"""Ratios of costs over g: fibers against the peers, and one run against another."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import words
from .looks import INK, LOSS
from .sheet import GRAIN_LABEL, Entry, Plot, key, log_axis, note, series, sheet
from .summary import Record, by_graph, by_state, by_team, column, first, group, section
from .sweep import SMALL_SHARE

LEFT_OUT = f"Points where both costs are under {words.percent(SMALL_SHARE)} of g are left out."


def telling(ratio: Record) -> bool:
    """Whether it is a ratio at one grain, and of more than two costs that are lost in noise."""
    costs = [ratio.get(name) or 0 for name in ("value_ns", "against_ns", "base_ns")]
    return ratio.get("grain_ns") is not None and max(costs) > SMALL_SHARE * ratio["grain_ns"]


def ratio_panel(panel: Axes, ratios: list[Record], who: str, label: str, overall: str) -> None:
    """A line for each value of the member `who`. The ratio without a grain goes into the key."""
    points = list(filter(telling, ratios))
    log_axis(panel, "x", GRAIN_LABEL, column(points, "grain_ns"))
    _, top = log_axis(panel, "y", label, column(points, "ratio") + [0.5, 2], words.times)
    panel.axhspan(1, top, color=LOSS, zorder=0)
    panel.axhline(1, color=INK, linewidth=0.8)

    entries = []
    for name, own in group(ratios, lambda ratio: str(ratio[who])).items():
        along = sorted(filter(telling, own), key=lambda ratio: float(ratio["grain_ns"]))
        line = series(panel, name, along, "grain_ns", "ratio", "ratio_ci")
        series(panel, name, [ratio for ratio in along if ratio.get("counts") is False],
               "grain_ns", "ratio", linestyle="none", markerfacecolor="white")
        whole = first(ratio for ratio in own if ratio.get("grain_ns") is None)
        value = None if whole.get("counts") is False else whole.get("ratio")
        entries.append(Entry(line, name, words.times(value)))
    key(panel, overall, entries)


def peers_figure(title: str, setting: str, ratios: list[Record]) -> Figure:
    graphs = by_graph(ratios)
    notes = [note("paired ratio, with 95% interval", marker="o", markersize=4.5),
             note("fibers no faster than the serial loop", marker="o", markersize=4.5,
                  markerfacecolor="white", linestyle="none"),
             note("fibers lose", color=LOSS, linewidth=9)]
    figure, panels = sheet(title, setting, [words.graph(own[0]) for own in graphs], notes,
                           keys_beside=True)
    for panel, own in zip(panels, graphs):
        ratio_panel(panel, own, "against", "c of fibers / c of the peer", "ratio of g90")
    return figure


def change_figure(title: str, ratios: list[Record]) -> Figure:
    cells = [own for team in by_team(ratios) for own in by_graph(team)]
    figure, panels = sheet(
        title, "Cost per segment as a multiple of the base's, with 95% intervals",
        [f"{words.graph(own[0])}, {words.team(own[0])}" for own in cells],
        [note("slower than the base", color=LOSS, linewidth=9)], keys_beside=True)
    for panel, own in zip(panels, cells):
        ratio_panel(panel, own, "executor", "c / c of the base", "ratio of fitted c")
    return figure


def against_peers(ratios: list[Record]) -> list[Record]:
    """Those of the leading worker count."""
    teams = by_team(ratio for ratio in ratios if ratio.get("role") == "peer")
    return teams[0] if teams else []


def plots(summary: Record) -> list[Plot]:
    found = []
    for state, ratios in by_state(summary, "ratios"):
        if peers := against_peers(ratios):
            title = ": ".join(filter(None, ["Fibers against other runtimes",
                                            words.rarer_state(summary, state)]))
            found.append(Plot(
                f"peers-state-{state}" if state else "peers", "peers", title,
                "The cost per segment of fibers over that of each peer, from samples that were "
                f"taken side by side. Below 1, fibers cost less. {LEFT_OUT}",
                partial(peers_figure, title, words.setting(summary, peers[0]), peers), state > 0))

    comparison = summary.get("comparison") or {}
    for run, ratios in group(section(comparison, "ratios"), lambda r: int(r["run"])).items():
        title = f"{comparison['runs'][run]['label']} against {comparison['runs'][0]['label']}"
        found.append(Plot(f"change-{run + 1}", "comparison", title,
                          f"Only equal graphs on equal worker counts are compared. {LEFT_OUT}",
                          partial(change_figure, title, ratios)))
    return found
