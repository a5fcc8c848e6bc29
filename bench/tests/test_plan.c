#include "measure/plan.h"
#include "measure/sweep.h"
#include "measure/trial.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/values.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(plan, .timeout = 120);

static options o;
static sweep_plan planned;

/* The plan for these options on a made-up machine, with two executors that run everything. */
static void plan_for(const char *words, int core_count)
{
    static const command any = {.name = "run", .accepts = ~0U};
    static name_list arguments;
    static struct catalog_entry entries[] = {{.name = "fibers"}, {.name = "pool"}};
    static json_t *description;
    static cores machine;
    description = json_pack("{s[ssss]}", "scenarios", "fork-join", "pipeline", "wavefront", "tree");
    entries[0].description = entries[1].description = description;
    machine.count = core_count;

    char *copy = format_text("run %s", words);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));)
        if (*word)
            name_list_push(&arguments, word);
    free(copy);
    options_parse(&o, &any, (int)arguments.count, (char **)arguments.items);
    plan_sweep(&planned, &o, &machine,
               &(struct catalog){.entries = entries, .count = COUNT_OF(entries)});
}

static void assert_planned(const char *key, const char *expected)
{
    char *got = json_dumps(json_object_get(planned.record, key), JSON_ENCODE_ANY);
    cr_assert_str_eq(got, expected);
    free(got);
}

Test(plan, a_large_machine_gets_a_few_worker_counts_and_a_short_run)
{
    plan_for("", 256);
    assert_planned("workers", "[1, 2, 64, 256]");
    cr_assert_leq(field_number(planned.record, "seconds"), 200);
}

Test(plan, a_quick_run_has_the_grains_of_the_targets_and_claims)
{
    plan_for("--quick --scenario fork-join", 2);
    assert_planned("workers", "[2]");
    assert_planned("grains_ns", "[50, 250, 1000, 10000, 100000, 1000000]");
    cr_assert_leq(field_number(planned.record, "seconds"), 20);
}

Test(plan, a_sweep_ends_where_a_sample_takes_too_long_and_says_so)
{
    plan_for("--quick --scenario tree", 2);
    assert_planned("grains_ns", "[50, 250, 1000, 10000, 100000]");
    cr_assert_eq(json_array_size(json_object_get(planned.record, "sweep_limits")), 1);
}

Test(plan, a_grain_that_is_asked_for_is_measured_though_it_is_slow)
{
    plan_for("--quick --scenario tree --grain 1ms,1us", 2);
    assert_planned("grains_ns", "[1000, 1000000]");
}

Test(plan, workers_beyond_the_cores_share_them)
{
    plan_for("--workers 8 --grain 10us --scenario tree", 2);
    cr_assert_eq(planned.cell_count, 1);
    cr_assert(planned.cells[0].workers == 8 && planned.cells[0].params.cores == 2);
}

Test(plan, each_variant_changes_one_size_of_the_scenarios_that_have_it)
{
    plan_for("--variants --scenario pipeline,tree --workers 2 --grain 1us", 2);
    assert_planned("variants",
                   "[\"\", \"width 2\", \"width 16\", \"buffer 1\", \"buffer 64\", "
                   "\"imbalance 4\", \"working set 16 KiB\", \"width 256\", \"width 2048\"]");
    cr_assert_eq(planned.cell_count, 7 + 5);
}

Test(plan, the_first_value_of_each_size_is_the_base_of_the_others)
{
    plan_for("--scenario pipeline --buffer 8,1 --working-set 1KiB,0 --grain 1us", 1);
    assert_planned("variants", "[\"buffer 8, working set 1 KiB\", \"buffer 1, working set 1 KiB\", "
                               "\"buffer 8\"]");
}

Test(plan, the_serial_time_follows_the_mean_size_of_the_timed_graph)
{
    trial longer = {.expected = {.segments = 10, .mean_iterations = 110}};
    serial_time serial = {.segment_ns = 230, .iterations = 100, .iteration_ns = 2};
    cr_assert_eq(trial_serial_ns(&longer, serial), 2500);
}

Test(plan, blocks_are_balanced_for_position_and_for_what_ran_before)
{
    for (size_t count = 1; count <= 10; count++) {
        int at[10][10] = {0};
        int after[10][10] = {0};
        for (size_t row = 0; row < count; row++) {
            for (size_t position = 0; position < count; position++) {
                size_t who = balanced_place(count, row, position);
                cr_assert_eq(++at[who][position], 1);
                if (position > 0 && count % 2 == 0)
                    cr_assert_eq(++after[who][balanced_place(count, row, position - 1)], 1);
            }
        }
    }
}
