/* The table of costs, from made-up samples. */
#include "made_up.h"

#include "support/fields.h"

#include <criterion/criterion.h>
#include <math.h>

static results made;
static json_t *document;

static void begin(void)
{
    made = made_up_results();
}

static void end(void)
{
    json_decref(document);
    results_free(&made);
}

TestSuite(costs, .init = begin, .fini = end, .timeout = 120);

static const char near[] = "{\"cores\": 2, \"latency_ns\": 50}";
static const char far[] = "{\"cores\": 2, \"latency_ns\": 240}";

static const json_t *cost_row(const char *id)
{
    if (!document)
        document = document_of(&made);
    const json_t *row = row_with(json_object_get(document, "costs"), "id", id);
    cr_assert_not_null(row, "no row %s", id);
    return row;
}

static bool is_best(const char *id)
{
    return json_is_true(json_object_get(cost_row(id), "best"));
}

Test(costs, a_row_has_the_median_and_an_interval_inside_the_samples)
{
    add_probe(&made, "yield", "weft", 20, 0.1, "{}");
    estimate ns = field_estimate(cost_row("yield.weft"), "ns", "ci_ns");
    cr_assert_float_eq(ns.value, 20, 1e-9);
    cr_assert(18 <= ns.low && ns.low < 20 && 20 < ns.high && ns.high <= 22);
    cr_assert(isnan(field_number(cost_row("yield.weft"), "ratio")));
}

Test(costs, pairing_cancels_a_drift_that_both_share)
{
    add_probe(&made, "yield", "weft", 20, 0.5, "{}");
    add_probe(&made, "yield", "boost", 80, 0.5, "{}");
    estimate ratio = field_estimate(cost_row("yield.boost"), "ratio", "ratio_ci");
    cr_assert_float_eq(ratio.low, 0.25, 1e-9);
    cr_assert_float_eq(ratio.high, 0.25, 1e-9);
}

Test(costs, a_round_that_one_side_lacks_is_in_no_ratio)
{
    for (int round = 0; round < 9; round++)
        add_probe_sample(&made, "yield", "weft", round, round < 6 ? 1000 : 10, "{}");
    for (int round = 6; round < 9; round++)
        add_probe_sample(&made, "yield", "boost", round, 40, "{}");
    cr_assert_float_eq(field_number(cost_row("yield.boost"), "ratio"), 0.25, 1e-9);
}

Test(costs, the_best_is_the_fastest_equivalent_and_never_a_reference)
{
    add_probe(&made, "for-10", "weft", 50, 0.01, near);
    add_probe(&made, "for-10", "weft-static", 45, 0.01, near);
    add_probe(&made, "for-10", "serial", 3, 0.01, near);
    add_probe(&made, "for-10", "tbb", 400, 0.01, near);
    add_probe(&made, "for-10", "pthread-pool", 150, 0.01, near);
    cr_assert(is_best("for-10.pthread-pool"));
    cr_assert(!is_best("for-10.tbb") && !is_best("for-10.serial"));
    cr_assert(!is_best("for-10.weft") && !is_best("for-10.weft-static"));
}

Test(costs, the_answer_names_each_loss)
{
    add_probe(&made, "yield", "weft", 20, 0.01, "{}");
    add_probe(&made, "yield", "boost", 80, 0.01, "{}");
    add_probe(&made, "scratch", "weft", 2, 0.01, "{}");
    add_probe(&made, "scratch", "boost", 1, 0.01, "{}");
    cost_row("yield.weft");
    char *answer = json_dumps(json_object_get(document, "answer"), 0);
    cr_assert(strstr(answer, "faster in 1, not distinguishable in 0 and slower in 1: scratch."),
              "%s", answer);
    free(answer);
}

Test(costs, latency_states_are_neither_pooled_nor_compared)
{
    /* In round 7 the state changes between the two. */
    for (int round = 0; round < 11; round++) {
        add_probe_sample(&made, "batch", "weft", round, round <= 7 ? 10 : 40,
                         round <= 7 ? near : far);
        add_probe_sample(&made, "batch", "tbb", round, round < 7 ? 20 : 400,
                         round < 7 ? near : far);
    }
    cr_assert_eq(field_number(cost_row("batch.tbb"), "rounds"), 7);
    cr_assert_eq(field_number(cost_row("batch.tbb"), "latency_ns"), 50);
    cr_assert_eq(field_estimate(cost_row("batch.tbb"), "ratio", "ratio_ci").low, 0.5);
    const json_t *other =
        row_with(json_object_get(document, "costs_other_state"), "id", "batch.tbb");
    cr_assert_eq(field_number(other, "ns"), 400);
    cr_assert_float_eq(field_estimate(other, "ratio", "ratio_ci").low, 0.1, 1e-9);
}

Test(costs, an_operation_that_missed_the_commoner_state_is_still_listed)
{
    add_probe(&made, "batch", "weft", 10, 0.01, near);
    add_probe(&made, "batch", "tbb", 20, 0.01, near);
    add_probe(&made, "cache-line", "atomic", 235, 0.01, far);
    cr_assert_eq(field_number(cost_row("cache-line"), "state"), 1);
    cr_assert_eq(field_number(cost_row("cache-line"), "ns"), 235);
}

Test(costs, a_disturbed_sample_is_left_out)
{
    add_probe_sample(&made, "yield", "weft", 0, 20, "{}");
    add_probe_sample(&made, "yield", "weft", 1, 900, "{\"elapsed_ns\": 1e7, \"steal_ns\": 1e7}");
    cr_assert_eq(field_number(cost_row("yield.weft"), "ns"), 20);
}

Test(costs, the_fixed_ids_name_the_right_probes)
{
    static const char *const probes[][3] = {
        {"switch", "weft", "switch.weft"},
        {"switch", "ucontext", "switch.ucontext"},
        {"switch", "futex", "switch.thread-same-core"},
        {"thread-wake", "futex", "switch.thread-cross-core"},
        {"kick-wait", "pthread", "thread.create"},
        {"cache-line", "atomic", "cache-line"},
        {"time-slice", "pthread", "time-slice"},
    };
    for (int i = 0; i < 7; i++)
        add_probe(&made, probes[i][0], probes[i][1], i + 1, 0, "{}");
    for (int i = 0; i < 7; i++)
        cr_expect_eq(field_number(cost_row(probes[i][2]), "ns"), i + 1, "%s", probes[i][2]);
}

Test(costs, operations_of_a_later_release_are_skipped)
{
    add_probe(&made, "teleport", "weft", 1, 0, "{}");
    add_probe(&made, "yield", "weft", 20, 0, "{}");
    cost_row("yield.weft");
    cr_assert_eq(json_array_size(json_object_get(document, "costs")), 1);
}
