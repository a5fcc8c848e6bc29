"""What the figures show, read back from matplotlib's objects."""

import math

import made_up
import pytest
from matplotlib.colors import to_hex

from weft_draw import words
from weft_draw.folder import plan
from weft_draw.looks import EXECUTORS, look


def figure(summary, name):
    return {plot.name: plot for plot in plan(summary)}[name].draw()


def titles(drawn):
    return [panel.get_title() for panel in drawn.axes]


def key_of(panel):
    """The names in a panel's key, each with the figure beside it."""
    texts = [text.get_text().strip().replace("\u00a0", " ") for text in panel.get_legend().texts]
    return dict(zip(texts[:len(texts) // 2], texts[len(texts) // 2:]))


def lines_of(panel, executor):
    return [line for line in panel.lines if to_hex(line.get_color()) == look(executor).colour]


def test_efficiency_shows_the_points_their_intervals_and_the_fit():
    summary = made_up.summary(executors=["threads"])
    summary["curves"][0].update(c_ns=4000, slope=1.25)
    panel, = figure(summary, "efficiency").axes
    measured, fitted = lines_of(panel, "threads")
    assert list(measured.get_xdata()) == made_up.GRAINS
    assert list(measured.get_ydata()) == [g / (g + 6000) for g in made_up.GRAINS]
    assert list(fitted.get_ydata()) == pytest.approx(
        [g / (1.25 * g + 4000) for g in fitted.get_xdata()])
    assert panel.collections[0].get_segments()[4].tolist() == [
        [1000, end] for end in made_up.around(1 / 7)]


def test_distant_points_are_not_joined():
    summary = made_up.summary(executors=["threads"])
    del summary["curves"][0]["points"][2:-1]
    measured, _ = lines_of(figure(summary, "efficiency").axes[0], "threads")
    assert list(measured.get_xdata()) == pytest.approx([50, 100, math.nan, 1e6], nan_ok=True)


def test_the_key_ranks_by_g90_and_tells_bounds_from_crossings():
    summary = made_up.summary(executors=["pool", "threads", "fibers"])
    summary["curves"][0].update(g90_ns=None, g90_kind="not-reached")
    summary["curves"][2].update(g90_ns=50, g90_kind="at-most")
    assert list(key_of(figure(summary, "efficiency").axes[0]).items()) == [
        ("fibers", "≤ 50 ns"), ("threads", "54 µs"), ("pool", "not reached")]


def test_the_key_moves_out_of_the_way_of_poor_curves():
    def key_is_inside(summary):
        panel, = figure(summary, "efficiency").axes
        return panel.get_legend().get_bbox_to_anchor().x0 < panel.bbox.x1

    summary = made_up.summary()
    assert key_is_inside(summary)
    summary["curves"][0]["points"][-1]["efficiency"] = 0.1
    assert not key_is_inside(summary)


def test_signs_of_a_wrong_baseline_stay_visible():
    summary = made_up.summary()
    summary["curves"][0]["points"][-1].update(efficiency=1.3, c_ns=-230_000)
    summary["curves"][0]["fits"] = False
    assert figure(summary, "efficiency").axes[0].get_ylim()[1] > 1.3
    panel, = figure(summary, "cost").axes
    assert panel.get_ylim()[0] < -230_000
    assert key_of(panel) == {"fibers": "60 ns †", "threads": "6 µs"}


def test_a_crowd_is_split_into_families_that_leave_nobody_out():
    summary = made_up.summary(executors=[*made_up.COSTS, "my-own"])
    keys = [key_of(figure(summary, f"efficiency{suffix}").axes[0])
            for suffix in ("", "-designs", "-peers")]
    assert all("fibers" in names and len(names) <= 6 for names in keys)
    assert set().union(*keys) == {*made_up.COSTS, "my-own"}


def test_no_two_executors_share_a_colour_or_a_marker():
    assert set(EXECUTORS) == set(made_up.COSTS)
    assert len({colour for colour, _ in EXECUTORS.values()}) == len(EXECUTORS)
    assert len({marker for _, marker in EXECUTORS.values()}) == len(EXECUTORS)
    assert look("my-own").colour not in {colour for colour, _ in EXECUTORS.values()}


def test_the_leading_plot_has_the_most_cores_without_surplus_workers():
    summary = made_up.summary()
    summary["curves"] = [made_up.curve("tree", "fibers", workers) for workers in (1, 8, 4)]
    summary["curves"][1]["cores"] = 4
    assert key_of(figure(summary, "efficiency").axes[0]) == {"fibers": "1.08 µs"}
    assert key_of(figure(summary, "efficiency-workers-8-on-4").axes[0]) == {"fibers": "2.16 µs"}


def test_latency_states_and_shapes_never_share_a_panel():
    summary = made_up.full_summary()
    summary["curves"] += [
        {**made_up.curve("pipeline", "fibers"), "shape": {"buffer": n}, "variant": f"buffer {n}"}
        for n in (1, 64)]
    assert titles(figure(summary, "efficiency")) == ["pipeline"]
    assert titles(figure(summary, "efficiency-shapes")) == [
        "pipeline, buffer 1", "pipeline, buffer 64"]
    rarer = figure(summary, "efficiency-state-1")
    assert list(key_of(rarer.axes[0])) == ["fibers"]
    assert "235\u00a0ns from core to core" in rarer.texts[1].get_text()


def test_real_programs_lead_only_when_there_is_nothing_else():
    summary = made_up.full_summary(["tree", "flac", "flac-frames"])
    assert titles(figure(summary, "efficiency")) == ["tree"]
    assert titles(figure(made_up.full_summary(["flac"]), "efficiency")) == ["flac"]


def test_each_executor_is_drawn_beside_its_own_prediction():
    summary = made_up.full_summary()
    drawn = figure(summary, "prediction-flac")
    assert titles(drawn) == ["fibers", "pool (control)"]
    for panel, line in zip(drawn.axes, summary["workloads"][0]["series"]):
        assert [list(each.get_ydata()) for each in panel.lines[-2:]] == [
            [point[name] for point in line["points"]] for name in ("speedup", "predicted")]


def test_timelines_share_one_time_axis():
    threads, fibers = figure(made_up.full_summary(), "timeline").axes
    assert threads.get_xlim() == fibers.get_xlim() == (0, 400_000)
    assert threads.get_title().startswith("threads: the cores work 55.6%")


def test_amdahl_says_which_panels_were_not_measured():
    assert ["extrapolated" in title for title in titles(figure(made_up.full_summary(), "amdahl"))
            ] == [False, True]


def test_a_comparison_overlays_runs_in_the_executors_colours():
    panel, = figure(made_up.comparison(), "efficiency").axes
    assert list(key_of(panel)) == ["fibers [1]", "fibers [2]", "threads [1]", "threads [2]"]
    assert [line.get_linestyle() for line in lines_of(panel, "fibers")] == ["-", "--"]
    assert key_of(figure(made_up.comparison(), "change-2").axes[0]) == {"fibers": "1.5×"}


def test_a_comparison_of_unlike_machines_leads_with_what_they_share():
    summary = made_up.comparison()
    summary["comparison"]["runs"][1]["curves"].append(made_up.curve("pipeline", "fibers", 64))
    assert len(key_of(figure(summary, "efficiency").axes[0])) == 4
    assert list(key_of(figure(summary, "efficiency-workers-64-on-64").axes[0])) == ["fibers [2]"]


def test_ratios_of_two_negligible_costs_are_left_out():
    summary = made_up.summary() | {
        "ratios": [made_up.ratio("tree", "tbb", grain) for grain in (1000, 10_000, None)]}
    panel, = figure(summary, "peers").axes
    assert list(lines_of(panel, "tbb")[0].get_xdata()) == [1000]
    assert key_of(panel) == {"tbb": "0.462×"}


@pytest.mark.parametrize("unit, value, text", [
    (words.duration, 0, "0 ns"), (words.duration, -0.0, "0 ns"), (words.duration, 5.94, "5.94 ns"),
    (words.duration, 999.4, "999 ns"), (words.duration, 999.6, "1 µs"),
    (words.duration, -45_600, "−45.6 µs"), (words.duration, 1.2e12, "1,200 s"),
    (words.duration, None, "–"), (words.size, 1 << 20, "1 MiB"), (words.percent, 0.9, "90%"),
    (words.percent, None, "–"), (words.times, 0.00556, "0.0056×"), (words.times, 1.054, "1.05×")])
def test_numbers_read_as_people_write_them(unit, value, text):
    assert unit(value).replace("\u00a0", " ") == text
