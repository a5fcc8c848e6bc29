/* Each claim is given made-up samples on either side of its rule. */
#include "made_up.h"

#include "support/fields.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static results made;
static json_t *document;

/* The first look at a verdict analyses the samples. Samples added after that start a new run. */
static results *run(void)
{
    if (!made.machine)
        made = made_up_claims("{}");
    json_decref(document);
    document = NULL;
    return &made;
}

static const json_t *row_in(const char *section, const char *id)
{
    if (!document) {
        document = document_of(run());
        results_free(&made);
    }
    const json_t *found = row_with(json_object_get(document, section), "id", id);
    cr_assert_not_null(found, "no %s among the %s", id, section);
    return found;
}

static const json_t *row(const char *id)
{
    return row_in("claims", id);
}

static void end(void)
{
    json_decref(document);
    results_free(&made);
}

TestSuite(verdicts, .fini = end, .timeout = 120);

/* `expected` is the verdict, or for a contradiction its direction. */
static void expect(const char *id, const char *expected)
{
    const json_t *r = row(id);
    const char *key = field_is(r, "verdict", "contradicted") ? "direction" : "verdict";
    cr_expect_str_eq(field_text(r, key), expected, "%s is %s, not %s: %s; %s", id,
                     field_text(r, key), expected, field_text(r, "measured_text"),
                     field_text(r, "reason"));
}

static void expect_reason(const char *id, const char *words)
{
    const char *reason = field_text(row(id), "reason");
    cr_expect(strstr(reason, words), "%s: '%s' lacks '%s'", id, reason, words);
}

static void probe(const char *operation, const char *implementation, double median)
{
    add_probe(run(), operation, implementation, median, 0.01, "{}");
}

static const char one_switch[] = "{\"kernel_switches\": 1, \"suspensions\": 1}";

/* ---- The logic of a verdict ---- */

Test(verdicts, an_upper_limit)
{
    probe("switch", "weft", 29);
    expect("switch.fibers", "consistent");
    expect("switch.fibers-shared", "consistent");
    cr_expect_float_eq(field_number(row("switch.fibers"), "ratio"), 2.9, 1e-9);
    probe("switch", "weft", 31);
    expect("switch.fibers", "higher");
}

Test(verdicts, about_is_a_factor_of_three_each_way)
{
    static const struct {
        double ns;
        const char *verdict;
    } cases[] = {{160, "lower"}, {172, "consistent"}, {1450, "consistent"}, {1550, "higher"}};
    for (int i = 0; i < 4; i++) {
        probe("switch", "ucontext", cases[i].ns);
        expect("switch.ucontext", cases[i].verdict);
    }
}

Test(verdicts, an_interval_across_the_rule_is_inconclusive_on_either_side)
{
    for (int median = 28; median <= 32; median += 4) {
        add_probe(run(), "switch", "weft", median, 0.5, "{}");
        expect("switch.fibers", "inconclusive");
        expect_reason("switch.fibers", "straddles the limit of 30 ns");
    }
}

Test(verdicts, a_time_on_its_limit_stays_open_however_steady_it_is)
{
    for (int median = 164; median <= 169; median += 5) {
        add_probe(run(), "switch", "ucontext", median, 0, "{}");
        expect("switch.ucontext", "inconclusive");
        expect_reason("switch.ucontext", "within 3% of the limit of 167 ns");
    }
}

Test(verdicts, under_three_samples_decide_nothing)
{
    for (int rounds = 1; rounds <= 3; rounds++) {
        for (int round = 0; round < rounds; round++)
            add_probe_sample(run(), "switch", "weft", round, 5, "{}");
        expect("switch.fibers", rounds < 3 ? "inconclusive" : "consistent");
        expect_reason("switch.fibers", rounds < 3 ? "a verdict takes 3" : "the kernel counted");
    }
}

Test(verdicts, a_verdict_from_a_rarer_latency_state_says_so)
{
    static const char near[] = "{\"cores\": 2, \"latency_ns\": 50}";
    add_probe(run(), "batch", "weft", 10, 0, near);
    add_probe(run(), "batch", "tbb", 10, 0, near);
    add_probe(run(), "ring", "fibers", 40, 0,
              "{\"cores\": 2, \"latency_ns\": 240, \"suspensions\": 1}");
    expect("dependency.fibers", "consistent");
    expect_reason("dependency.fibers", "rarer latency state, of 240 ns");
}

Test(verdicts, with_no_samples_every_claim_is_listed_as_not_testable_with_a_reason)
{
    expect_reason("switch.windows-fibers", "Windows");
    row("model.any");
    size_t i;
    json_t *r;
    json_array_foreach (json_object_get(document, "claims"), i, r) {
        expect(field_text(r, "id"), "not-testable");
        cr_expect_str_not_empty(field_text(r, "reason"));
        cr_expect(json_is_null(json_object_get(r, "measured")));
        cr_expect_eq(row(field_text(r, "id")), r, "the id %s is used twice", field_text(r, "id"));
    }
    cr_assert_geq(i, 16);
    json_array_foreach (json_object_get(document, "verdicts"), i, r) {
        cr_expect_str_eq(field_text(r, "verdict"), "not-testable");
        cr_expect_str_not_empty(field_text(r, "reason"));
    }
    cr_assert_eq(i, 16);
}

Test(verdicts, a_folder_of_another_command_has_none)
{
    made = made_up_results();
    probe("switch", "weft", 5);
    document = document_of(&made);
    cr_assert_eq(json_array_size(json_object_get(document, "verdicts")), 0);
    cr_assert(json_is_array(json_object_get(document, "claims")));
    cr_assert_eq(json_array_size(json_object_get(document, "claims")), 0);
}

/* ---- Claims on probes ---- */

Test(verdicts, a_switch_needs_the_kernels_count_as_proof)
{
    add_probe(run(), "switch", "futex", 2000, 0.01, one_switch);
    add_probe(run(), "switch", "weft", 5, 0.01, one_switch);
    expect("switch.threads", "consistent");
    expect("switch.fibers", "inconclusive");
    probe("switch", "futex", 2000);
    add_probe(run(), "switch", "weft", 5, 0.01, "{\"without_assembly\": 1}");
    expect("switch.threads", "inconclusive");
    expect("switch.fibers", "not-testable");
}

Test(verdicts, a_dependency_must_really_suspend)
{
    add_probe(run(), "ring", "fibers", 40, 0.01, "{\"suspensions\": 0.5}");
    add_probe(run(), "ring", "fibers-shared", 300, 0.01, one_switch);
    add_probe(run(), "ring", "threads", 4000, 0.01, one_switch);
    expect("dependency.fibers", "inconclusive");
    expect_reason("dependency.fibers", "failed its proof");
    expect("dependency.fibers-shared", "higher");
    expect("dependency.threads", "consistent");
}

Test(verdicts, fibers_are_judged_at_the_size_where_threads_surely_lose_most)
{
    probe("indirect-0", "threads", 2000);
    probe("indirect-1MiB", "threads", 30000);
    probe("indirect-1MiB", "fibers", 25000);
    probe("indirect-1MiB", "fibers-shared", 2000);
    add_probe(run(), "indirect-64MiB", "threads", 50000, 5, "{}");
    probe("indirect-64MiB", "fibers", 10);
    expect("cache.threads", "consistent");
    expect_reason("cache.threads", "1 MiB");
    expect("cache.fibers", "higher");
    expect("cache.fibers-shared", "consistent");
}

Test(verdicts, tenfold_at_some_size_is_contradicted_only_if_no_size_can_reach_it)
{
    probe("indirect-0", "threads", 2000);
    probe("indirect-1MiB", "threads", 8000);
    expect("cache.threads", "lower");
    probe("indirect-0", "threads", 2000);
    probe("indirect-1MiB", "threads", 8000);
    add_probe(run(), "indirect-64MiB", "threads", 15000, 5, "{}");
    expect("cache.threads", "inconclusive");
}

Test(verdicts, a_wake_up_is_set_against_the_hand_off_on_one_core)
{
    for (int slow = 0; slow < 2; slow++) {
        probe("switch", "futex", 2000);
        probe("wake-1ms", "threads", slow ? 3100 : 2900);
        expect("wake.threads", slow ? "consistent" : "lower");
    }
}

Test(verdicts, one_cpu_cannot_test_what_crosses_cores)
{
    made = made_up_claims("{\"cpus\": [0]}");
    static const char *const ids[] = {"wake.threads", "priorities.fibers",
                                      "blocking-pool.fibers.wavefront"};
    for (int i = 0; i < 3; i++) {
        expect(ids[i], "not-testable");
        expect_reason(ids[i], "two CPUs");
    }
}

Test(verdicts, the_time_slice_is_measured_everywhere_and_judged_where_it_is_claimed)
{
    static const struct {
        const char *kernel;
        int threads;
        const char *verdict;
    } cases[] = {{"Linux 6.6.0", 8, "consistent"},
                 {"6.12.1-arch1", 64, "consistent"},
                 {"Linux 7.0", 8, "consistent"},
                 {"Linux 6.5.13", 8, "not-testable"},
                 {"Linux 5.15.0", 8, "not-testable"},
                 {"Linux 6.8.0", 7, "not-testable"},
                 {"", 8, "not-testable"}};
    for (int i = 0; i < 7; i++) {
        made = made_up_claims(
            lasting_format("{\"system\": {\"kernel\": \"%s\"}, \"topology\": {\"threads\": %d}}",
                           cases[i].kernel, cases[i].threads));
        probe("time-slice", "pthread", 4e6);
        expect("time-slice.threads", cases[i].verdict);
        cr_expect_eq(field_number(row("time-slice.threads"), "measured"), 4e6);
    }
}

Test(verdicts, spinning_must_lose_half)
{
    for (int fails = 0; fails < 2; fails++) {
        probe("spinning-1", "threads", 0.9);
        probe("spinning-2", "threads", fails ? 0.44 : 0.46);
        expect("spinning.threads", fails ? "consistent" : "higher");
    }
}

Test(verdicts, lock_waits_are_set_against_a_third_of_the_measured_slice)
{
    probe("time-slice", "pthread", 6e6);
    probe("lock-wait", "threads", 1.9e6);
    probe("lock-wait", "fibers", 1.9e6);
    probe("lock-wait", "fibers-shared", 2.1e6);
    expect("lock-holder.threads", "lower");
    expect("lock-holder.fibers", "consistent");
    expect("lock-holder.fibers-shared", "higher");
}

Test(verdicts, priorities_must_save_a_twentieth)
{
    probe("chain-plain", "fibers", 100);
    probe("chain-urgent", "fibers", 96);
    probe("chain-plain", "fibers-shared", 100);
    probe("chain-urgent", "fibers-shared", 94);
    expect("priorities.fibers", "lower");
    expect("priorities.fibers-shared", "consistent");
}

Test(verdicts, a_stack_is_set_against_its_own_reserve)
{
    add_probe(run(), "resident", "fibers", 8192, 0, "{\"reserved_bytes\": 65536}");
    add_probe(run(), "resident", "threads", 8192, 0, "{\"reserved_bytes\": 8388608}");
    expect("stack.fibers", "higher");
    expect("stack.threads", "consistent");
}

/* ---- Claims on the sweep ---- */

/* c(g) = c_ns + slope g, and `entries` futex calls for each segment. */
static void curve(const char *scenario, const char *executor, double c_ns, double slope,
                  double entries)
{
    made_up_add(run(), (made_up){executor, scenario, .c_ns = c_ns, .slope = 1 + slope,
                                 .block_noise = 0.01, .futex_calls = entries});
}

Test(verdicts, g90_is_nine_times_a_constant_c)
{
    curve("pipeline", "fibers", 80, 0, 0);
    curve("pipeline", "fibers-shared", 150, 0, 0);
    curve("pipeline", "threads", 5000, 0, 0);
    curve("wavefront", "threads", 39000, 0, 0);
    expect("g90.fibers.pipeline", "consistent");
    expect("g90.fibers-shared.pipeline", "higher");
    expect("g90.threads.pipeline", "consistent");
    expect("g90.threads.wavefront", "higher");
    expect("g90.fibers.tree", "not-testable");
    cr_expect_float_eq(field_number(row("g90.threads.pipeline"), "ratio"), 1, 0.1);
}

Test(verdicts, a_bound_on_g90_is_judged_and_is_not_given_as_a_value)
{
    curve("tree", "fibers", 1, 0, 0);
    curve("wavefront", "threads", 5000, 0.5, 0);
    expect("g90.fibers.tree", "consistent");
    expect("g90.threads.wavefront", "higher");
    cr_expect(json_is_null(json_object_get(row("g90.threads.wavefront"), "measured")));
    cr_expect_str_eq(field_text(row("g90.threads.wavefront"), "measured_text"), "above 1 ms");
}

Test(verdicts, the_model_fails_where_c_grows_with_g)
{
    curve("pipeline", "fibers", 100, 0, 0);
    curve("pipeline", "pool", 100, 0.3, 0);
    expect("model.fibers.pipeline", "consistent");
    expect("model.pool.pipeline", "higher");
}

Test(verdicts, a_thread_for_each_task_must_cost_three_times_the_pool)
{
    for (int dear = 0; dear < 2; dear++) {
        curve("fork-join", "pool", 2000, 0, 0);
        curve("fork-join", "thread-per-task", dear ? 6200 : 5800, 0, 0);
        expect("thread-creation.thread-per-task.fork-join", dear ? "consistent" : "lower");
    }
}

Test(verdicts, a_pool_that_costs_nothing_gives_a_bound)
{
    curve("fork-join", "pool", -10, 0, 0);
    curve("fork-join", "thread-per-task", 20000, 0, 0);
    const char *id = "thread-creation.thread-per-task.fork-join";
    expect(id, "consistent");
    cr_expect_str_eq(field_text(row(id), "measured_text"), "above 100");
}

Test(verdicts, each_pool_is_set_against_each_kind_of_fiber)
{
    curve("wavefront", "fibers", 100, 0, 0);
    curve("wavefront", "fibers-shared", 1000, 0, 0);
    curve("wavefront", "pool", 10000, 0, 0);
    curve("wavefront", "pool-elastic", 1500, 0, 0);
    expect("blocking-pool.fibers.wavefront", "consistent");
    expect("blocking-pool.fibers-shared.wavefront", "consistent");
    expect("elastic-pool.fibers.wavefront", "consistent");
    expect("elastic-pool.fibers-shared.wavefront", "lower");
}

Test(verdicts, futex_calls_count_even_with_no_kernel_switch)
{
    curve("tree", "fibers", 50, 0, 0.009);
    curve("tree", "callbacks", 50, 0, 0.011);
    expect("no-kernel.fibers.tree", "consistent");
    expect("no-kernel.callbacks.tree", "higher");
    expect_reason("no-kernel.coroutines.tree", "no curve of coroutines");
}

Test(verdicts, coarse_work_is_compared_at_a_millisecond)
{
    curve("fork-join", "fibers", 50, 0, 0);
    curve("fork-join", "fibers-shared", 50, 0.1, 0);
    curve("fork-join", "pool", 20000, 0, 0);
    expect("coarse.fibers.fork-join", "consistent");
    expect("coarse.fibers-shared.fork-join", "lower");
}

Test(verdicts, one_or_two_samples_of_a_curve_decide_nothing)
{
    for (int rounds = 1; rounds < 3; rounds++) {
        made_up_add(run(), (made_up){.c_ns = 50, .rounds = rounds});
        made_up_add(run(), (made_up){"fibers", "tree", .c_ns = 1, .rounds = rounds});
        made_up_add(run(), (made_up){"threads", .c_ns = 5000, .slope = 2, .rounds = rounds});
        row("g90.fibers.pipeline");
        size_t i;
        const json_t *check;
        json_array_foreach (json_object_get(document, "claims"), i, check)
            if (!field_is(check, "verdict", "not-testable")) {
                expect(field_text(check, "id"), "inconclusive");
                expect_reason(field_text(check, "id"), "a verdict takes 3");
            }
    }
}

Test(verdicts, a_thin_point_keeps_the_model_from_holding_but_not_from_failing)
{
    curve("pipeline", "fibers", 100, 0, 0);
    curve("pipeline", "pool", 100, 0.3, 0);
    results_add(run(), made_up_sample((made_up){0}, 900, 0.9, 0));
    results_add(run(), made_up_sample((made_up){.executor = "pool"}, 900, 0.7, 0));
    expect("model.fibers.pipeline", "inconclusive");
    expect_reason("model.fibers.pipeline", "the point at 900 ns");
    expect("model.pool.pipeline", "higher");
}

/* ---- From checks to the verdict on a claim ---- */

static void expect_claim(const char *id, const char *verdict, const char *holds, const char *fails)
{
    const json_t *v = row_in("verdicts", id);
    cr_expect_str_eq(field_text(v, "verdict"), verdict);
    cr_expect_str_eq(field_text(v, "holds"), holds);
    cr_expect_str_eq(field_text(v, "fails"), fails);
}

Test(verdicts, fibers_shared_stands_beside_the_verdict)
{
    add_probe(run(), "ring", "fibers", 40, 0.01, one_switch);
    add_probe(run(), "ring", "fibers-shared", 300, 0.01, one_switch);
    expect("dependency.fibers-shared", "higher");
    expect_claim("dependency", "consistent", "fibers", "");
}

Test(verdicts, mixed_takes_a_decided_check_on_each_side)
{
    probe("switch", "weft", 5);
    add_probe(run(), "switch", "ucontext", 160, 0.2, "{}");
    expect_claim("switch", "inconclusive", "fibers", "");
    cr_expect(strstr(field_text(row_in("verdicts", "switch"), "reason"), "ucontext: after 9"));

    probe("switch", "weft", 5);
    add_probe(run(), "switch", "ucontext", 165, 0.2, "{}");
    add_probe(run(), "switch", "futex", 500, 0.01, one_switch);
    expect_claim("switch", "mixed", "fibers", "threads");

    probe("switch", "weft", 50);
    expect_claim("switch", "contradicted", "", "fibers");
}

Test(verdicts, equal_and_uneven_tasks_are_both_judged)
{
    for (int uneven = 0; uneven < 2; uneven++) {
        made_up_add(run(), (made_up){"fibers", "wavefront", uneven, .c_ns = uneven ? 200 : 50});
        made_up_add(run(), (made_up){"fibers", "tree", uneven, .c_ns = 50});
        made_up_add(run(), (made_up){"pool", "wavefront", uneven, .c_ns = uneven ? 9000 : 200});
    }
    expect("blocking-pool.fibers.wavefront.uneven", "consistent");
    expect_claim("blocking-pool", "mixed", "uneven wavefront", "equal wavefront");
    expect_claim("g90", "mixed", "equal wavefront, tree", "uneven wavefront");
    cr_expect_null(row_with(json_object_get(document, "warnings"), "id", "equal-tasks"));
}

/* ---- The plots ---- */

static const json_t *points_of_first(const char *section)
{
    row("switch.fibers");
    return json_object_get(json_array_get(json_object_get(document, section), 0), "points");
}

Test(verdicts, amdahl_gains_nothing_on_two_cores_where_a_section_equals_c)
{
    add_probe(run(), "ring", "fibers", 100, 0.01, "{\"cores\": 2}");
    const json_t *points = points_of_first("amdahl");
    const json_t *at_c = json_array_get(points, 6);
    cr_assert_eq(field_number(at_c, "section_ns"), 100);
    cr_expect_float_eq(field_number(at_c, "speedup"), 1, 1e-9);
    const json_t *coarsest = json_array_get(points, json_array_size(points) - 1);
    cr_expect_float_eq(field_number(coarsest, "speedup"), 1 / (0.05 + 0.95 / 2), 1e-4);
}

Test(verdicts, a_percentile_of_wake_latency_needs_delays_enough)
{
    add_probe(run(), "wake-1ms", "threads", 20, 0, "{\"delays_ns\": [10, 20, 90]}");
    const json_t *point = json_array_get(points_of_first("wake_latency"), 0);
    cr_expect_eq(field_number(point, "idle_ns"), 1e6);
    cr_expect_eq(field_number(point, "p50_ns"), 20);
    cr_expect_eq(field_number(point, "p90_ns"), 90);
    cr_expect(isnan(field_number(point, "p99_ns")));
}

static const char twenty_cpus[] = "{\"cpus\":[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19]}";

Test(verdicts, g90_is_judged_on_the_most_cores_that_the_graph_allows)
{
    made = made_up_claims(twenty_cpus);
    const int counts[] = {2, 16, 20};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        made_up of = {.scenario = "wavefront", .cores = counts[i], .c_ns = i < 2 ? 50 : 500};
        made_up_add(run(), of);
        of.scenario = "tree";
        made_up_add(run(), of);
    }
    /* The chain allows 1000 / (1000 / 8 + 50 P): 108% on 16 cores and 89% on 20. */
    expect("g90.fibers.wavefront", "consistent");
    cr_expect_eq(field_number(row("g90.fibers.wavefront"), "cores"), 16);
    expect("g90.fibers.tree", "higher");
    cr_expect_eq(field_number(row_in("verdicts", "g90"), "cores"), 20);
    cr_expect_str_eq(field_text(row_in("verdicts", "g90"), "other_cores"),
                     "fibers on wavefront at 16 cores");
}

Test(verdicts, g90_is_not_testable_where_the_graph_never_allows_it)
{
    made = made_up_claims(twenty_cpus);
    made_up_add(run(), (made_up){.scenario = "wavefront", .cores = 20, .c_ns = 500});
    expect("g90.fibers.wavefront", "not-testable");
    made_up_add(run(), (made_up){.scenario = "wavefront", .c_ns = 500, .latency_ns = 900});
    expect("g90.fibers.wavefront", "higher");
}

Test(verdicts, the_first_two_of_many_cores_do_not_speak_for_all)
{
    const char *const captions[] = {"50 ns between the first two", "50 ns to 240 ns from core"};
    for (int far = 0; far < 2; far++) {
        made = made_up_claims(twenty_cpus);
        made_up_add(run(), (made_up){.cores = 20, .c_ns = 50, .far_latency_ns = 240 * far});
        row("g90.fibers.pipeline");
        const char *line =
            json_string_value(json_array_get(json_object_get(document, "screen"), 0));
        cr_expect_not_null(strstr(line, captions[far]), "%s", line);
    }
}
