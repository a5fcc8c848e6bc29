#include "analysis/advice.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(advice, .timeout = 60);

static curve_list curves;

/* On two cores, with a cost for each task and a share of the cores that it never fills. */
static double speedup_of(double g_ns, double c_ns, double used)
{
    return 2 * g_ns / (g_ns / used + c_ns);
}

static void add_curve(const char *executor, double g_ns, double c_ns, double used)
{
    curve c = {.executor = executor, .graph.cores = 2};
    for (int power = -1; power <= 1; power++) {
        double grain_ns = g_ns * pow(REACH_STEP, power), value = speedup_of(grain_ns, c_ns, used);
        APPEND(c.points, {.grain_ns = grain_ns, .speedup = {value, value, value}});
    }
    APPEND(curves, c);
}

static subject graph_of(double g_ns, double replayed_g_ns)
{
    return (subject){.kind = GRAPH_SUBJECT,
                     .graph = {.tasks = 1000,
                               .work_ns = 1000 * g_ns,
                               .span_ns = 10 * g_ns,
                               .cores = 2,
                               .limit = 2,
                               .replayed_tasks = 1000,
                               .replayed_g_ns = replayed_g_ns,
                               .replayed_limit = 2}};
}

static advice advised(const subject *of)
{
    static advice kept;
    free(kept.reaches.items);
    return kept = advise_on(of, &curves);
}

static const char *verdict_at(double g_ns)
{
    FOR_EACH (c, curves)
        free(c->points.items);
    curves.count = 0;
    add_curve("fibers", g_ns, 100, 1);
    add_curve("callbacks", g_ns, 60, 1);
    add_curve("pool", g_ns, 3000, 1);
    add_curve("pool-spin", g_ns, 400, 1);
    add_curve("threads", g_ns, 9000, 1);
    subject of = graph_of(g_ns, g_ns);
    return advised(&of).verdict;
}

Test(advice, names_the_simplest_design_that_comes_near_the_best)
{
    cr_assert_str_eq(verdict_at(100e3), "pool");
    cr_assert_str_eq(verdict_at(10e3), "pool-spin");
    cr_assert_str_eq(verdict_at(1000), "fibers");
    cr_assert_str_eq(verdict_at(200), "callbacks");
    cr_assert_str_eq(verdict_at(50), "too-fine");
}

Test(advice, an_impossible_speedup_gives_no_advice)
{
    add_curve("fibers", 1000, 100, 1);
    add_curve("pool", 1000, 100, 3);
    subject of = graph_of(1000, 1000);
    cr_assert_str_eq(advised(&of).verdict, "unknown");
}

Test(advice, a_scaled_down_graph_sheds_costs_but_not_bad_scheduling)
{
    add_curve("threads", 100e3, 30e3, 1);
    add_curve("pool", 100e3, 5e3, 0.7);
    subject of = graph_of(2e6, 100e3);
    advice a = advised(&of);
    cr_assert_float_eq(a.reaches.items[0].speedup.value, speedup_of(2e6, 30e3, 1), 1e-9);
    cr_assert_float_eq(a.reaches.items[0].finer, speedup_of(2e5, 30e3, 1), 1e-9);
    cr_assert_float_eq(a.reaches.items[1].speedup.value, speedup_of(2e6, 5e3, 0.7), 1e-9);
}

Test(advice, a_part_of_a_graph_does_not_hide_the_rest_of_its_shape)
{
    add_curve("pool", 10e3, 0, 1);
    subject of = graph_of(10e3, 10e3);
    of.graph.replayed_tasks = 100;
    of.graph.limit = 1.3;
    cr_assert_float_eq(advised(&of).reaches.items[0].speedup.value, 1.3, 1e-9);
}

/* A wait takes 4 µs of CPU time, and 20 µs of the cores' time. */
static advice program_with(double work_ns, double idle_ns)
{
    static const sample threads = {.graph.cores = 2,
                                   .segments = 100,
                                   .serial_ns = 100 * 10e3,
                                   .wall_ns = 100 * 30e3 / 2,
                                   .cpu_ns = 100 * 14e3,
                                   .kernel_switches = 110,
                                   .involuntary_switches = 10};
    if (curves.count == 0) {
        add_curve("fibers", 1000, 0, 1);
        add_curve("threads", 100e3, 0, 1);
        APPEND(curves.items[1].points.items[0].samples, &threads);
    }
    double waits = 1000, cpu_ns = waits * (work_ns + 4e3);
    return advised(&(subject){.kind = PROGRAM_SUBJECT,
                              .program = {.cpus = 2,
                                          .waits = waits,
                                          .cpu_ns = cpu_ns,
                                          .idle_ns = waits * idle_ns,
                                          .wall_ns = (cpu_ns + waits * idle_ns) / 2}});
}

Test(advice, a_program_gains_at_most_what_its_waits_can_cost)
{
    advice a = program_with(10e3, 16e3);
    cr_assert_float_eq(a.g_ns, 10e3, 1e-6);
    cr_assert_float_eq(a.most_gain, 3, 1e-9);
    cr_assert_str_eq(a.verdict, "may-gain");
    cr_assert_float_eq(program_with(10e3, 0).most_gain, 1.4, 1e-9, "busy cores lost no time idle");
    cr_assert_float_eq(program_with(10e3, 186e3).most_gain, 200.0 / 180, 1e-9, "I/O is not saved");
    cr_assert_str_eq(program_with(1e6, 16e3).verdict, "nothing-to-gain");
}
