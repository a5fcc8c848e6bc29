#include "made_up.h"

#include "analysis/compare.h"
#include "support/fields.h"

#include <criterion/criterion.h>
#include <string.h>

static results runs[2];
static json_t *document;

static void forget(void)
{
    json_decref(document);
    document = NULL;
    results_free(&runs[0]);
    results_free(&runs[1]);
}

TestSuite(compare, .fini = forget, .timeout = 120);

static void make_runs(made_up base, made_up later)
{
    forget();
    for (int i = 0; i < 2; i++) {
        runs[i] = made_up_results();
        made_up_add(&runs[i], i ? later : base);
    }
}

static const json_t *section(const char *key)
{
    if (!document) {
        comparison c = compare_runs(runs, (const char *[]){"old", "new"}, 2, 0.1);
        document = comparison_to_json(&c, &c.answer);
        comparison_free(&c);
    }
    return json_object_get(json_object_get(document, "comparison"), key);
}

static int regressions(void)
{
    int count = 0;
    for (size_t i = 0; i < json_array_size(section("ratios")); i++)
        count += json_is_true(json_object_get(json_array_get(section("ratios"), i), "regression"));
    return count;
}

static const json_t *fitted(void)
{
    return json_array_get(section("ratios"), 0);
}

Test(compare, a_regression_must_pass_the_tolerance)
{
    make_runs((made_up){.c_ns = 100, .noise = 0.01},
              (made_up){.c_ns = 130, .noise = 0.01, .seed = 1});
    cr_assert_float_eq(field_number(fitted(), "ratio"), 1.3, 0.03);
    cr_assert_gt(regressions(), 0);
    make_runs((made_up){.c_ns = 100}, (made_up){.c_ns = 108});
    cr_assert_eq(regressions(), 0);
    make_runs((made_up){.c_ns = 100}, (made_up){.c_ns = 50});
    cr_assert_eq(regressions(), 0);
}

Test(compare, noise_alone_is_no_regression)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        make_runs((made_up){.c_ns = 100, .noise = 0.1, .seed = seed},
                  (made_up){.c_ns = 100, .noise = 0.1, .seed = seed + 100});
        cr_assert_eq(regressions(), 0);
    }
}

Test(compare, a_c_of_next_to_nothing_may_double)
{
    make_runs((made_up){.c_ns = 0.5}, (made_up){.c_ns = 1.5});
    cr_assert_eq(regressions(), 0);
    make_runs((made_up){.c_ns = -0.5}, (made_up){.c_ns = 20});
    cr_assert(json_is_true(json_object_get(fitted(), "regression")));
}

Test(compare, single_operations_are_compared_too)
{
    make_runs((made_up){.c_ns = 100}, (made_up){.c_ns = 100});
    add_probe(&runs[0], "switch", "weft", 6, 0, "{}");
    add_probe(&runs[1], "switch", "weft", 9, 0, "{}");
    const json_t *row = json_array_get(section("costs"), 0);
    cr_assert_str_eq(field_text(row, "id"), "switch.weft");
    cr_assert_eq(field_number(row, "ratio"), 1.5);
    cr_assert(json_is_true(json_object_get(row, "regression")));
}

Test(compare, a_loss_that_grows_with_g_is_caught_at_the_points)
{
    make_runs((made_up){.c_ns = 100}, (made_up){.c_ns = 100, .slope = 1.5});
    cr_assert(json_is_false(json_object_get(fitted(), "regression")));
    cr_assert_eq(regressions(), MADE_UP_GRAINS);
}

Test(compare, different_graphs_are_not_compared)
{
    make_runs((made_up){.c_ns = 100}, (made_up){.c_ns = 100, .width = 32});
    cr_assert_eq(json_array_size(section("ratios")), 0);
    cr_assert(
        strstr(field_text(json_array_get(section("skipped"), 0), "reason"), "different graphs"));
}

static bool is_missing(const char *key, size_t index)
{
    return json_is_true(json_object_get(json_array_get(section(key), index), "missing"));
}

Test(compare, what_only_the_base_has_is_missing_and_what_only_the_run_has_is_not)
{
    make_runs((made_up){.c_ns = 100}, (made_up){.c_ns = 100});
    made_up_add(&runs[0], (made_up){.executor = "pool", .c_ns = 100});
    made_up_add(&runs[1], (made_up){.executor = "tbb", .c_ns = 100});
    add_probe(&runs[0], "switch", "weft", 6, 0, "{}");
    cr_assert_eq(json_array_size(section("skipped")), 2);
    cr_assert(is_missing("skipped", 0) && !is_missing("skipped", 1));
    cr_assert(is_missing("skipped_costs", 0));
}

Test(compare, an_end_of_the_sweep_is_missed_and_a_grain_in_between_is_not)
{
    for (int end = 0; end < 2; end++) {
        make_runs((made_up){.c_ns = 100}, (made_up){.c_ns = 100});
        results_add(&runs[0], made_up_sample((made_up){0}, end ? 10 : 500, 0.5, 0));
        cr_assert_eq(is_missing("skipped", 0), end);
    }
}

Test(compare, like_states_are_matched_even_if_one_is_the_rarer)
{
    make_runs((made_up){.c_ns = 100}, (made_up){.c_ns = 400, .latency_ns = 235});
    made_up_add(&runs[1], (made_up){.c_ns = 100, .first_round = 9, .rounds = 2});
    cr_assert_float_eq(field_number(fitted(), "ratio"), 1, 1e-6);
    cr_assert(json_is_false(json_object_get(fitted(), "across_states")));
}

Test(compare, nothing_is_judged_across_states)
{
    make_runs((made_up){.c_ns = 100}, (made_up){.c_ns = 9000, .latency_ns = 235});
    cr_assert(json_is_true(json_object_get(fitted(), "across_states")));
    cr_assert(json_is_null(json_object_get(fitted(), "regression")));
    cr_assert_eq(regressions(), 0);
}

Test(compare, it_says_how_the_machines_differ)
{
    make_runs((made_up){.c_ns = 100}, (made_up){.c_ns = 400, .latency_ns = 235});
    json_object_set_new(runs[1].machine, "cpu", json_pack("{ss}", "model", "Other"));
    json_t *expected = json_pack("[{ss s[ss]}]", "what", "cpu.model", "values", "unknown", "Other");
    cr_assert(json_equal(section("differences"), expected));
    json_decref(expected);
    cr_assert(json_is_false(json_object_get(fitted(), "across_states")));
}
