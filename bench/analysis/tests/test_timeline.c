#include "analysis/timeline.h"

#include "support/fields.h"

#include <criterion/criterion.h>

TestSuite(timeline, .timeout = 60);

static const double NEAR_NS = 55;
static const double FAR_NS = 235;

static json_t *add_sample(results *r, int round, const char *executor, double run_ns,
                          double latency_ns)
{
    json_t *line =
        json_pack("{ss ss ss si sf sf si si s[ii] s[]}", "kind", "timeline", "scenario", "pipeline",
                  "executor", executor, "round", round, "run_ns", run_ns, "latency_ns", latency_ns,
                  "grain_ns", 10, "window_ns", 100, "cpus", 4, 6, "spans");
    sample s;
    cr_assert_null(sample_from_json(&s, line));
    json_decref(line);
    results_add(r, s);
    return s.attached;
}

static void add_round(results *r, int round, double ratio, double latency_ns)
{
    add_sample(r, round, "fibers", 1000, latency_ns);
    add_sample(r, round, "threads", 1000 * ratio, latency_ns);
}

/* Frees `r`. */
static json_t *timeline_of(results *r)
{
    results_find_states(r);
    json_t *timeline = timeline_summary(r);
    results_free(r);
    return timeline;
}

Test(timeline, an_excerpt_keeps_what_reaches_into_the_window)
{
    json_t *spans = json_loads("[[0,50,1,0,0], [40,60,0,1,0], [70,80,1,2,0], [140,170,0,3,1],"
                               " [150,160,1,0,1]]",
                               0, NULL);
    json_t *expected = json_loads("[[-10,10,0,1], [20,30,1,2], [90,120,0,3]]", 0, NULL);
    json_t *excerpt = timeline_excerpt(spans, 50, 100);
    cr_assert(json_equal(excerpt, expected));
    json_decref(excerpt);
    json_decref(expected);
    json_decref(spans);
}

Test(timeline, shows_the_median_round_of_the_commonest_state)
{
    results r = {0};
    add_round(&r, 0, 9, NEAR_NS);
    add_round(&r, 1, 20, FAR_NS);
    add_round(&r, 2, 1.5, NEAR_NS);
    add_round(&r, 3, 30, FAR_NS);
    add_round(&r, 4, 2, NEAR_NS);
    json_t *timeline = timeline_of(&r);
    cr_assert_eq(field_number(timeline, "round"), 4);
    cr_assert_eq(field_number(timeline, "latency_ns"), NEAR_NS);
    const json_t *runs = json_object_get(timeline, "runs");
    cr_assert_str_eq(field_text(json_array_get(runs, 0), "executor"), "threads");
    cr_assert_str_eq(field_text(json_array_get(runs, 1), "executor"), "fibers");
    json_decref(timeline);
}

Test(timeline, never_pairs_across_states_or_rounds)
{
    results r = {0};
    add_sample(&r, 0, "threads", 2000, FAR_NS);
    add_sample(&r, 0, "fibers", 1000, NEAR_NS);
    add_sample(&r, 1, "threads", 2000, NEAR_NS);
    cr_assert(json_is_null(timeline_of(&r)));

    r = (results){0};
    cr_assert(json_is_null(timeline_of(&r)));
}

/* The run of threads, in a window from 0 to 100 on cores 4 and 6. */
static const json_t *run_with(const char *spans)
{
    static json_t *timeline;
    results r = {0};
    json_object_set_new(add_sample(&r, 0, "threads", 2000, NEAR_NS), "spans",
                        json_loads(spans, 0, NULL));
    add_sample(&r, 0, "fibers", 1000, NEAR_NS);
    json_decref(timeline);
    timeline = timeline_of(&r);
    return json_array_get(json_object_get(timeline, "runs"), 0);
}

Test(timeline, counts_each_moment_of_a_core_once_and_only_inside_the_window)
{
    const json_t *run = run_with("[[14,24,4,1], [95,105,6,2], [10,30,4,0], [-5,5,6,3]]");
    cr_assert_float_eq(field_number(run, "work_share"), 30.0 / 200, 1e-12);
    cr_assert_eq(field_number(run, "finished"), 3);
    const json_t *spans = json_object_get(run, "spans");
    cr_assert_eq(field_number(json_array_get(spans, 0), "end_ns"), 14);
    cr_assert_eq(field_number(json_array_get(spans, 1), "start_ns"), 24);
    cr_assert_eq(field_number(json_array_get(spans, 1), "task"), 0);
}

Test(timeline, preempted_time_is_not_work)
{
    const json_t *run = run_with("[[0,10,4,0], [10,70,4,1], [0,50,6,2], [20,30,6,3], [80,90,6,0]]");
    cr_assert_float_eq(field_number(run, "work_share"), 50.0 / 200, 1e-12);
}
