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


def executors_in(drawn):
    return [text.get_text().strip() for text in drawn.legends[0].texts]


def figures_in(panel):
    return [text.get_text().replace("\u00a0", " ") for text in panel.texts]


def lines_of(panel, executor):
    return [line for line in panel.lines if to_hex(line.get_color()) == look(executor).colour]


def shaped(scenario, variant):
    return {**made_up.curve(scenario, "fibers"), "shape": {"a": variant}, "variant": variant}


def test_efficiency_shows_the_points_their_intervals_and_the_model_itself():
    summary = made_up.summary(executors=["threads"])
    summary["curves"][0].update(c_ns=4000, slope=0.8, model_c_ns=5000)
    panel, = figure(summary, "efficiency").axes
    measured, model = lines_of(panel, "threads")
    assert list(measured.get_xdata()) == made_up.GRAINS
    assert list(measured.get_ydata()) == [g / (g + 6000) for g in made_up.GRAINS]
    assert list(model.get_ydata()) == pytest.approx([g / (g + 5000) for g in model.get_xdata()])
    assert panel.collections[0].get_segments()[4].tolist() == [
        [1000, end] for end in made_up.around(1 / 7)]


def test_distant_points_are_not_joined():
    summary = made_up.summary(executors=["threads"])
    del summary["curves"][0]["points"][2:-1]
    measured, _ = lines_of(figure(summary, "efficiency").axes[0], "threads")
    assert list(measured.get_xdata()) == pytest.approx([50, 100, math.nan, 1e6], nan_ok=True)


def test_g90_tells_bounds_from_crossings():
    summary = made_up.summary()
    assert figures_in(figure(summary, "efficiency").axes[0]) == ["54 µs", "540 ns"]
    summary["curves"][0].update(g90_ns=50, g90_kind="at-most")
    summary["curves"][1].update(g90_ns=None, g90_kind="not-reached")
    assert figures_in(figure(summary, "efficiency").axes[0]) == ["> 1 ms", "≤ 50 ns"]


def test_signs_of_a_wrong_baseline_stay_visible():
    summary = made_up.summary()
    summary["curves"][0]["points"][-1].update(efficiency=1.3)
    assert figure(summary, "efficiency").axes[0].get_ylim()[1] > 1.3


def test_a_crowd_is_split_into_families_that_leave_nobody_out():
    summary = made_up.summary(executors=[*made_up.COSTS, "my-own"])
    keys = [executors_in(figure(summary, f"efficiency{suffix}"))
            for suffix in ("", "-designs", "-peers")]
    assert keys[0] == ["fibers", "threads", "pool", "threads-spin", "pool-spin"]
    assert all("fibers" in names for names in keys)
    summary["curves"].append(made_up.curve("tree", "fibers"))
    assert titles(figure(summary, "efficiency-peers")) == ["pipeline"]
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
    assert figures_in(figure(summary, "efficiency").axes[0]) == ["1.08 µs"]
    assert figures_in(figure(summary, "efficiency-workers-8-on-4").axes[0]) == ["2.16 µs"]


def test_equal_and_uneven_tasks_stand_side_by_side_and_other_shapes_apart():
    summary = made_up.summary(["fft", "pipeline", "tree"])
    summary["curves"] += [shaped("pipeline", "buffer 1"), shaped("pipeline", "imbalance 4"),
                          shaped("tree", "imbalance 4"), shaped("tree", "imbalance 9")]
    assert titles(figure(summary, "efficiency")) == [
        "pipeline", "pipeline, uneven ×4", "tree", "tree, uneven ×4", "fft"]
    assert titles(figure(summary, "efficiency-shapes")) == ["pipeline, buffer 1", "tree, uneven ×9"]


def test_real_programs_lead_only_when_there_is_nothing_else():
    summary = made_up.full_summary(["tree", "flac", "flac-frames"])
    assert titles(figure(summary, "efficiency")) == ["tree"]
    assert titles(figure(made_up.full_summary(["flac"]), "efficiency")) == ["flac"]


def test_scaling_keeps_to_the_main_executors():
    drawn = figure(made_up.full_summary(), "scaling")
    assert len(executors_in(drawn)) == 5
    line, = lines_of(drawn.axes[0], "fibers")
    assert list(line.get_ydata()) == [n * 1000 / (1000 + 30 * n) for n in (1, 2, 4)]


@pytest.mark.parametrize("subject", ["graph", "program"])
def test_advice_marks_the_users_task_size_however_far_off_it_is(subject):
    summary = made_up.summary() | {"advice": {
        "subject": subject, "g_ns": 2e10, "tasks": 9, "replayed_tasks": 9, "replayed_g_ns": 1e6,
        "limit": 2, "speedups": {"fibers": 1.9}}}
    assert [plot.path for plot in plan(summary)] == ["advice"]
    panel, = figure(summary, "advice").axes
    assert list(panel.lines[0].get_xdata()) == [2e10, 2e10]
    assert panel.get_xlim()[1] > 2e10
    assert (lines_of(panel, "fibers")[-1].get_ydata()[-1] == 1.9) == (subject == "graph")


def test_timelines_share_one_time_axis():
    threads, fibers = figure(made_up.full_summary(), "timeline").axes
    assert threads.get_xlim() == fibers.get_xlim() == (0, 400_000)
    assert threads.get_title().startswith("threads: the cores work 55.6%")


def test_a_comparison_overlays_runs_in_the_executors_colours():
    panel, = figure(made_up.comparison(), "efficiency").axes
    assert [line.get_linestyle() for line in lines_of(panel, "fibers")] == ["-", "--"]
    change, = figure(made_up.comparison(), "change-2").axes
    assert list(lines_of(change, "fibers")[0].get_ydata()) == [1.5, 1.5]


def test_a_comparison_of_unlike_machines_leads_with_what_they_share():
    summary = made_up.comparison()
    summary["comparison"]["runs"][1]["curves"].append(made_up.curve("pipeline", "fibers", 64))
    assert len(lines_of(figure(summary, "efficiency").axes[0], "fibers")) == 2
    assert len(lines_of(figure(summary, "efficiency-workers-64-on-64").axes[0], "fibers")) == 1


def test_ratios_of_two_negligible_costs_are_left_out():
    summary = made_up.summary() | {
        "ratios": [made_up.ratio("tree", "tbb", grain) for grain in (1000, 10_000, None)]}
    panel, = figure(summary, "peers").axes
    assert list(lines_of(panel, "tbb")[0].get_xdata()) == [1000]


@pytest.mark.parametrize("unit, value, text", [
    (words.duration, 0, "0 ns"), (words.duration, -0.0, "0 ns"), (words.duration, 5.94, "5.94 ns"),
    (words.duration, 999.4, "999 ns"), (words.duration, 999.6, "1 µs"),
    (words.duration, -45_600, "−45.6 µs"), (words.duration, 1.2e12, "1,200 s"),
    (words.duration, None, "–"), (words.size, 1 << 20, "1 MiB"), (words.percent, 0.9, "90%"),
    (words.percent, None, "–"), (words.times, 0.00556, "0.0056×"), (words.times, 1.054, "1.05×")])
def test_numbers_read_as_people_write_them(unit, value, text):
    assert unit(value).replace("\u00a0", " ") == text


def test_c_is_drawn_over_the_cores():
    summary = made_up.summary()
    summary["curves"] = [made_up.curve("tree", "fibers", workers) for workers in (128, 2, 16)]
    line, = lines_of(figure(summary, "cores").axes[0], "fibers")
    assert line.get_xydata().tolist() == [[2, 60], [16, 480], [128, 3840]]


def test_c_is_drawn_over_the_distances_that_the_machine_has():
    summary = made_up.summary() | {"costs": [
        made_up.cost("handoff-other-socket", "weft", 300), made_up.cost("handoff-pipe", "weft", 1),
        made_up.cost("handoff-sibling", "weft", 20)]}
    panel, = figure(summary, "distance").axes
    assert [text.get_text() for text in panel.get_yticklabels()] == ["SMT sibling", "other socket"]
    assert [line.get_xydata().tolist() for line in panel.lines if line.get_marker() != "None"] == [
        [[20, 0]], [[300, 1]]]


@pytest.mark.parametrize("cores, far, caption", [
    (2, None, "55 ns from core to core"), (128, 240, "55 ns to 240 ns from core to core"),
    (128, None, "55 ns between the first two")])
def test_the_first_two_cores_do_not_speak_for_many(cores, far, caption):
    curve = made_up.curve("tree", "fibers", cores) | {"far_latency_ns": far}
    setting = plan(made_up.summary() | {"curves": [curve]})[0].setting
    assert setting.replace("\u00a0", " ").endswith(" · " + caption)


def test_the_main_plot_is_on_the_cores_of_the_answer():
    curves = [made_up.curve("tree", "fibers", workers) for workers in (2, 128, 256)]
    summary = made_up.summary() | {"curves": curves, "headline": {"cores": 128}}
    assert "128 cores" in plan(summary)[0].setting
