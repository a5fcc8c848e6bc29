#include "cli/options.h"
#include "measure/sampling.h"
#include "measure/trial.h"
#include "support/fields.h"

#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

TestSuite(plan, .timeout = 120);

static options o;
static cores machine;
static plan planned;

/* From hwloc's synthetic description. The first `fast` CPUs are of a faster kind, if there are any.
 */
static void choose_machine(const char *description, int fast)
{
    hwloc_topology_t topology;
    cr_assert(hwloc_topology_init(&topology) == 0 &&
              hwloc_topology_set_synthetic(topology, description) == 0 &&
              hwloc_topology_load(topology) == 0);
    hwloc_cpuset_t kind = hwloc_bitmap_alloc();
    if (fast > 0) {
        hwloc_bitmap_set_range(kind, 0, fast - 1);
        hwloc_cpukinds_register(topology, kind, 1, 0, NULL, 0);
        hwloc_bitmap_andnot(kind, hwloc_topology_get_topology_cpuset(topology), kind);
        hwloc_cpukinds_register(topology, kind, 0, 0, NULL, 0);
    }
    char path[] = P_tmpdir "/weft-test-XXXXXX";
    close(mkstemp(path));
    cr_assert_eq(hwloc_topology_export_xml(topology, path, 0), 0);
    cores_select_from_file(&machine, path, NULL, 0);
    unlink(path);
    hwloc_bitmap_free(kind);
    hwloc_topology_destroy(topology);
}

/* The plan for these options, with made-up executors that run everything. */
static void plan_with(const char *words)
{
    static const command any = {.name = "run", .accepts = ~0U};
    static name_list arguments;
    static struct catalog_entry entries[] = {{.name = "fibers", .pins = true},
                                             {.name = "threads"},
                                             {.name = "peer", .peer = true},
                                             {.name = "slow", .peer = true, .startup_ns = 3e8}};
    json_t *runs =
        json_pack("{s[ssss]}", "scenarios", "fork-join", "pipeline", "wavefront", "tree");
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        entries[i].description = runs;

    char *copy = format_text("run %s", words);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));)
        if (*word)
            name_list_push(&arguments, word);
    free(copy);
    options_parse(&o, &any, (int)arguments.count, (char **)arguments.items);
    planned =
        plan_make(&o, &machine, &(struct catalog){.entries = entries, .count = COUNT_OF(entries)});
}

static void plan_for(const char *words, int core_count)
{
    choose_machine(lasting_format("pack:1 core:%d pu:1", core_count), 0);
    plan_with(words);
}

static void assert_planned(const char *key, const char *expected)
{
    const json_t *sweep = json_object_get(planned.record, "sweep");
    char *got = json_dumps(json_object_get(sweep, key), JSON_ENCODE_ANY);
    cr_assert_str_eq(got, expected);
    free(got);
}

/* The grains of an executor's points, with those in reserve in brackets. */
static const char *grains_of(const char *executor, const char *variant, long workers)
{
    const char *text = "";
    FOR_EACH (b, planned.blocks)
        FOR_EACH (p, b->points)
            if (p->identity.kind == SAMPLE_SWEEP && p->identity.graph.workers == workers &&
                strcmp(p->identity.executor, executor) == 0 &&
                strcmp(p->identity.graph.variant, variant) == 0)
                text = lasting_format(p->rounds ? "%s%g " : "%s(%g) ", text,
                                      p->identity.grain_ns / 1000);
    return text;
}

Test(plan, a_server_gets_its_cache_its_socket_its_cores_and_their_siblings)
{
    choose_machine("pack:2 l3:8 core:8 pu:2", 0);
    plan_with("");
    assert_planned("workers", "[1, 2, 8, 64, 128, 256]");
    cr_assert_lt(plan_seconds(&planned), 900);
    cr_assert_not_null(strstr(grains_of("threads", "", 128), " 250 (500) "));
}

Test(plan, a_chiplet_desktop_gets_one_chiplet_and_both)
{
    choose_machine("pack:1 l3:2 core:8 pu:2", 0);
    plan_with("");
    assert_planned("workers", "[1, 2, 8, 16, 32]");
}

Test(plan, a_hybrid_laptop_gets_its_fast_cores_only)
{
    choose_machine("pack:1 l3:1 core:10 pu:2", 8);
    plan_with("");
    assert_planned("workers", "[1, 2, 4, 8]");
    cr_assert_str_eq(machine.left_out, "8-19");
}

static void assert_distances(const char *expected)
{
    int others[DISTANCES];
    cores_by_distance(machine.cpus[0], cores_allowed(), others);
    cr_assert_str_eq(lasting_format("%d %d %d %d %d", others[SMT_SIBLING], others[SHARED_CACHE],
                                    others[OTHER_CACHE], others[OTHER_SOCKET], others[OTHER_KIND]),
                     expected);
}

Test(plan, each_distance_that_a_machine_has_gets_a_cpu)
{
    choose_machine("pack:2 l3:2 l2:2 l1:1 core:1 pu:2", 0);
    assert_distances("1 2 4 8 -1");
    choose_machine("pack:1 l3:1 core:4 pu:1", 2);
    assert_distances("-1 1 -1 -1 2");
}

Test(plan, one_core_gets_one_worker)
{
    plan_for("", 1);
    assert_planned("workers", "[1]");
}

Test(plan, a_quick_run_has_the_grains_of_the_claims_and_others_in_reserve)
{
    plan_for("--quick --scenario fork-join", 2);
    assert_planned("workers", "[2]");
    cr_assert_str_eq(grains_of("fibers", "", 2),
                     "0.05 (0.1) 0.25 (0.5) 1 (2.5) (5) 10 (25) (50) 100 (250) (500) 1000 ");
    cr_assert_str_eq(grains_of("threads", "imbalance 4", 2),
                     "0.05 (0.1) 0.25 (0.5) 1 (2.5) (5) 10 (25) (50) 100 250 (500) (1000) ");
    cr_assert_str_eq(grains_of("peer", "", 2),
                     "(0.05) (0.1) 0.25 (0.5) 1 (2.5) (5) 10 (25) (50) (100) (250) (500) ");
    cr_assert_str_eq(grains_of("slow", "", 2), "");
    cr_assert_leq(plan_seconds(&planned), 25);
}

Test(plan, threads_that_the_kernel_places_get_longer_samples)
{
    plan_for("--quick --scenario fork-join --executor fibers,threads --grain 1us", 2);
    const plan_point *points = planned.blocks.items[0].points.items;
    cr_assert_eq(((const trial *)points[0].own)->sample_ns, 3e6);
    cr_assert_eq(((const trial *)points[1].own)->sample_ns, 15e6);
}

Test(plan, fixed_rounds_leave_nothing_to_decide)
{
    plan_for("--quick --rounds 2 --scenario fork-join --executor slow", 2);
    cr_assert_str_eq(grains_of("slow", "", 2), "0.05 0.25 1 10 100 1000 ");
    assert_planned("samples", "24");
    cr_assert_eq(planned.limit_s, 0);
}

Test(plan, a_sweep_ends_where_a_sample_takes_too_long_and_says_so)
{
    plan_for("--quick --scenario tree --imbalance 1 --rounds 3", 2);
    assert_planned("grains_ns", "[50, 250, 1000, 10000, 100000]");
    const json_t *sweep = json_object_get(planned.record, "sweep");
    cr_assert_eq(json_array_size(json_object_get(sweep, "sweep_limits")), 1);
}

Test(plan, a_grain_that_is_asked_for_is_measured_though_it_is_slow)
{
    plan_for("--quick --scenario tree --grain 1ms,1us", 2);
    assert_planned("grains_ns", "[1000, 1000000]");
}

Test(plan, workers_beyond_the_cores_share_them)
{
    plan_for("--workers 8 --grain 10us --scenario tree", 2);
    const graph_id *graph = &planned.blocks.items[0].points.items[0].identity.graph;
    cr_assert(graph->workers == 8 && graph->cores == 2);
}

Test(plan, each_variant_changes_one_size_of_the_scenarios_that_have_it)
{
    plan_for(
        "--variants --scenario pipeline,tree --workers 2 --grain 1us --executor fibers --rounds 1",
        2);
    assert_planned("variants",
                   "[\"\", \"width 2\", \"width 16\", \"buffer 1\", \"buffer 64\", "
                   "\"imbalance 4\", \"working set 16 KiB\", \"width 256\", \"width 2048\"]");
    assert_planned("samples", "12");
}

Test(plan, the_first_value_of_each_size_is_the_base_of_the_others)
{
    plan_for("--scenario pipeline --buffer 8,1 --working-set 1KiB,0 --grain 1us", 1);
    assert_planned("variants", "[\"buffer 8, working set 1 KiB\", \"buffer 1, working set 1 KiB\", "
                               "\"buffer 8\"]");
}

Test(plan, the_serial_time_follows_the_mean_size_of_the_timed_graph)
{
    serial_time serial = {.segment_ns = 230, .iterations = 100, .iteration_ns = 2};
    trial longer = {.expected = {.segments = 10, .mean_iterations = 110}, .serial = &serial};
    cr_assert_eq(trial_serial_ns(&longer), 2500);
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
