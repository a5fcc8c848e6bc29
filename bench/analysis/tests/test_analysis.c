#include "made_up.h"

#include "analysis/curves.h"
#include "analysis/warnings.h"
#include "support/fields.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static results r;
static json_t *document;

static void set_up(void)
{
    r = made_up_results();
}

static void tear_down(void)
{
    json_decref(document);
    results_free(&r);
}

TestSuite(analysis, .init = set_up, .fini = tear_down, .timeout = 120);

static const json_t *section(const char *key)
{
    if (!document)
        document = document_of(&r);
    return json_object_get(document, key);
}

static const json_t *curve_row(const char *executor)
{
    return row_with(section("curves"), "executor", executor);
}

/* A grain of 0 asks for g90. */
static const json_t *ratio_to(const char *against, double grain_ns)
{
    size_t i;
    const json_t *row;
    json_array_foreach (section("ratios"), i, row)
        if (field_is(row, "against", against) && fmax(field_number(row, "grain_ns"), 0) == grain_ns)
            return row;
    return NULL;
}

Test(analysis, exact_samples_give_the_model_back)
{
    made_up_add(&r, (made_up){.c_ns = 400});
    const json_t *fit = curve_row("fibers");
    cr_assert_float_eq(field_number(fit, "c_ns"), 400, 1e-6);
    cr_assert_float_eq(field_number(fit, "slope"), 1, 1e-9);
    cr_assert_float_eq(field_number(fit, "g50_ns"), 400, 1e-6);
    cr_assert_float_eq(field_number(fit, "metg_ns"), 800, 1e-6);
    cr_assert_float_eq(field_number(fit, "g90_ns"), 3600, 1e-6);
    cr_assert(json_is_true(json_object_get(fit, "fits")));
    const json_t *point = json_array_get(json_object_get(fit, "points"), 2);
    cr_assert_float_eq(field_number(point, "efficiency"), 1000.0 / 1400, 1e-9);
    cr_assert_float_eq(field_number(point, "speedup"), 2000.0 / 1400, 1e-9);
    cr_assert_float_eq(field_number(point, "c_ns"), 400, 1e-6);
}

Test(analysis, a_known_c_is_recovered_through_noise_and_a_slope)
{
    int covered = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        results noisy = made_up_results();
        made_up_add(&noisy, (made_up){.c_ns = 100, .slope = 1.08, .noise = 0.05, .seed = seed});
        curve_list set = curves_collect(&noisy);
        curve_analyse(set.items);
        estimate c = set.items->c_ns;
        cr_assert_float_eq(c.value, 100, 8);
        cr_assert_lt(c.high - c.low, 20);
        cr_assert_float_eq(set.items->slope.value, 1.08, 0.03);
        covered += c.low <= 100 && c.high >= 100;
        curves_free(&set);
        results_free(&noisy);
    }
    cr_assert_geq(covered, 34);
}

Test(analysis, a_crossing_is_only_claimed_where_there_is_one)
{
    made_up_add(&r, (made_up){.c_ns = 1});
    made_up_add(&r, (made_up){.executor = "threads", .c_ns = 5000, .slope = 1.2});
    cr_assert_str_eq(field_text(curve_row("fibers"), "g90_kind"), "at-most");
    cr_assert_eq(field_number(curve_row("fibers"), "g90_ns"), 50);
    cr_assert_str_eq(field_text(curve_row("threads"), "g90_kind"), "not-reached");
    cr_assert(json_is_null(json_object_get(curve_row("threads"), "g90_ns")));
}

Test(analysis, a_curve_that_dips_crosses_after_the_dip_and_does_not_fit)
{
    const model_point points[] = {{100, 0.95}, {1000, 0.6}, {1e4, 0.9}, {1e5, 0.99}};
    cr_assert_float_eq(model_crossing(points, 4, 0.9), 1e4, 1e-6);
    cr_assert_gt(model_fit_line(points, 4).error, 0.05);
}

Test(analysis, a_negative_c_stays_visible_and_is_warned_of)
{
    made_up_add(&r, (made_up){.c_ns = -20});
    cr_assert_float_eq(field_number(curve_row("fibers"), "c_ns"), -20, 1e-6);
    cr_assert(row_with(section("warnings"), "id", "baseline"));
}

Test(analysis, latency_states_are_never_pooled)
{
    made_up_add(&r, (made_up){.c_ns = 400, .rounds = 3, .latency_ns = 235});
    made_up_add(&r, (made_up){.c_ns = 100, .first_round = 3, .rounds = 3, .latency_ns = 50});
    made_up_add(&r, (made_up){.c_ns = 100, .first_round = 6, .rounds = 2, .latency_ns = 65});
    cr_assert_eq(json_array_size(section("curves")), 1);
    cr_assert_float_eq(field_number(curve_row("fibers"), "c_ns"), 100, 1e-6);
    const json_t *other = json_array_get(section("other_curves"), 0);
    cr_assert_float_eq(field_number(other, "c_ns"), 400, 1e-6);
    cr_assert_eq(field_number(other, "latency_ns"), 235);
    cr_assert(row_with(section("warnings"), "id", "latency-states"));
}

Test(analysis, stray_readings_do_not_chain_two_states_together)
{
    made_up_add(&r, (made_up){.c_ns = 100});
    made_up_add(&r, (made_up){.c_ns = 400, .first_round = 9, .rounds = 4, .latency_ns = 235});
    for (size_t i = 0; i < 18; i++)
        r.samples[i].conditions.latency_ns = 55 + 10 * (double)i;
    results_find_states(&r);
    cr_assert_eq(results_state(&r, &r.samples[20]), 0);
    cr_assert_eq(results_state(&r, &r.samples[70]), 1);
}

Test(analysis, samples_are_set_aside_by_their_conditions_and_never_by_their_timing)
{
    made_up_add(&r, (made_up){.c_ns = 100});
    r.samples[0].conditions = (sample_conditions){.latency_before_ns = 50, .latency_after_ns = 235};
    r.samples[1].conditions = (sample_conditions){.elapsed_ns = 2e7, .steal_ns = 1e7};
    r.samples[2].conditions = (sample_conditions){.elapsed_ns = 2e7, .throttled_ns = 1e6};
    r.samples[3].retakes[STEAL] = 1;
    r.samples[4].wall_ns = 1e12;
    json_t *expected = json_pack("{si si s{si si si}}", "total", 64, "used", 60, "set_aside",
                                 "latency_changed", 1, "steal", 2, "throttled", 1);
    cr_assert(json_equal(section("samples"), expected));
    json_decref(expected);
    const json_t *points = json_object_get(curve_row("fibers"), "points");
    cr_assert_eq(field_number(json_array_get(points, 1), "samples"), 8);
    cr_assert_eq(field_number(json_array_get(points, 4), "samples"), 9);
}

Test(analysis, load_that_sets_in_during_the_run_is_warned_of_but_tick_noise_is_not)
{
    made_up_add(&r, (made_up){.c_ns = 100});
    for (size_t i = 0; i < r.count; i++)
        r.samples[i].conditions =
            (sample_conditions){.elapsed_ns = 2e7, .other_load_ns = i % 2 ? 1e7 : -1e7};
    json_t *calm = document_of(&r);
    cr_assert_null(row_with(json_object_get(calm, "warnings"), "id", "load-during-run"));
    json_decref(calm);
    for (size_t i = 40; i < r.count; i++)
        r.samples[i].conditions.other_load_ns = 2e7;
    cr_assert(row_with(section("warnings"), "id", "load-during-run"));
}

Test(analysis, ratios_are_paired_and_mark_the_best_peer)
{
    made_up_add(&r, (made_up){.c_ns = 100, .block_noise = 0.5});
    made_up_add(&r, (made_up){.executor = "tbb", .c_ns = 200, .block_noise = 0.5});
    made_up_add(&r, (made_up){.executor = "go", .c_ns = 800, .block_noise = 0.5});
    made_up_add(&r, (made_up){.executor = "threads-spin", .c_ns = 25, .block_noise = 0.5});
    estimate ratio = field_estimate(ratio_to("tbb", 1000), "ratio", "ratio_ci");
    cr_assert_float_eq(ratio.low, 0.5, 1e-6);
    cr_assert_float_eq(ratio.high, 0.5, 1e-6);
    cr_assert_float_eq(field_number(ratio_to("threads-spin", 250), "ratio"), 4, 1e-6);
    cr_assert(json_is_true(json_object_get(ratio_to("tbb", 1000), "best_peer")));
    cr_assert(json_is_true(json_object_get(ratio_to("tbb", 0), "best_peer")));
    cr_assert(json_is_false(json_object_get(ratio_to("go", 1000), "best_peer")));
    cr_assert(json_is_false(json_object_get(ratio_to("threads-spin", 1000), "best_peer")));
    cr_assert(json_is_true(json_object_get(ratio_to("tbb", 250), "counts")));
    cr_assert(json_is_false(json_object_get(ratio_to("tbb", 50), "counts")));
}

Test(analysis, ratios_use_only_the_blocks_that_hold_both)
{
    made_up_add(&r, (made_up){.c_ns = 100, .rounds = 3});
    made_up_add(&r, (made_up){.c_ns = 900, .first_round = 3, .rounds = 6});
    made_up_add(&r, (made_up){.executor = "tbb", .c_ns = 400, .rounds = 3});
    cr_assert_float_eq(field_number(ratio_to("tbb", 1000), "ratio"), 0.25, 1e-6);
    cr_assert_float_eq(field_number(ratio_to("tbb", 0), "ratio"), 0.25, 1e-6);
    cr_assert_eq(field_number(ratio_to("tbb", 1000), "pairs"), 3);
}

Test(analysis, one_executor_measured_twice_shows_no_difference)
{
    made_up_add(&r, (made_up){.executor = "pool", .c_ns = 300, .noise = 0.05, .seed = 1});
    made_up_add(&r, (made_up){.executor = "pool-again", .c_ns = 300, .noise = 0.05, .seed = 2});
    estimate ratio = field_estimate(ratio_to("pool-again", 250), "ratio", "ratio_ci");
    cr_assert(ratio.low < 1 && ratio.high > 1 && ratio.high - ratio.low < 0.3);
}

Test(analysis, a_sample_of_an_unknown_kind_is_skipped_but_not_silently)
{
    made_up_add(&r, (made_up){.c_ns = 100});
    results_add(&r, sample_blank(SAMPLE_UNKNOWN));
    cr_assert_eq(field_number(section("samples"), "used"), 9 * MADE_UP_GRAINS);
    cr_assert(row_with(section("warnings"), "id", "unknown-kind"));
}

Test(analysis, a_workload_stands_beside_its_control)
{
    made_up_add(&r, (made_up){.scenario = "flac", .c_ns = 100, .slope = 1.25});
    made_up_add(&r, (made_up){.scenario = "flac-frames", .executor = "pool", .c_ns = 100});
    made_up_add(
        &r, (made_up){.scenario = "flac-frames", .executor = "go", .rounds = 2, .latency_ns = 235});
    const json_t *series = json_object_get(json_array_get(section("workloads"), 0), "series");
    cr_assert_eq(json_array_size(series), 2);
    cr_assert(json_is_true(json_object_get(row_with(series, "executor", "pool"), "control")));
    cr_assert_str_eq(json_string_value(json_array_get(section("answer"), 0)),
                     "Best speed-up of flac: fibers 1.60, whole frames on pool 2.00.");
}

Test(analysis, each_biasing_condition_is_named_and_the_unknown_is_not)
{
    static const char *const cases[][2] = {
        {"{\"build\":{\"optimization\":\"0\"}}", "debug-build"},
        {"{\"build\":{\"sanitizers\":\"address\"}}", "sanitizer"},
        {"{\"conditions\":{\"busy_share\":0.5}}", "load"},
        {"{\"conditions\":{\"unequal_cores\":true}}", "unequal-cores"},
        {"{\"system\":{\"governor\":\"powersave\"}}", "governor"},
        {"{\"environment\":[\"OMP_WAIT_POLICY=passive\"]}", "environment"},
        {"{\"cpus_left_out\":\"4-7\"}", "cpus-left-out"},
        {"{\"system\":{\"boost\":true}}", "boost"},
        {"{\"cpus\":[0,1],\"limits\":{\"cpu_quota\":1.5}}", "quota"},
        {"{\"cpus\":[0,1],\"limits\":{\"cpu_quota\":null},\"system\":{\"governor\":null}}", ""},
        {"{\"build\":{\"optimization\":\"2\",\"sanitizers\":\"none\"}}", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_t *machine = json_loads(cases[i][0], 0, NULL);
        machine_facts facts = machine_facts_of(machine);
        warning_list warnings = machine_warnings(&facts);
        cr_assert_eq(warnings.count, *cases[i][1] ? 1 : 0, "%s", cases[i][0]);
        cr_assert_str_eq(warnings.count ? warnings.items->id : "", cases[i][1]);
        free(warnings.items);
        machine_facts_free(&facts);
        json_decref(machine);
    }
}
