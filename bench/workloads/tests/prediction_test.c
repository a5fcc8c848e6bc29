/* The prediction, on made-up curves whose right answer is known. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "support/fields.h"
#include "workloads/workloads.h"

static json_t *summary;
static const double grains[] = {100, 1000, 10000};

static void start(void)
{
    summary = json_object();
}

static void stop(void)
{
    json_decref(summary);
}

TestSuite(prediction, .init = start, .fini = stop, .timeout = 60);

static const json_t *item(const json_t *object, const char *key, size_t index)
{
    return json_array_get(json_object_get(object, key), index);
}

/* A curve on two cores that follows the model exactly. */
static json_t *add_curve(const char *scenario, const char *executor, double c)
{
    json_t *curve =
        json_pack("{s:s,s:s,s:s,s:{},s:s,s:i,s:i,s:i,s:f}", "scenario", scenario, "executor",
                  executor, "role", strcmp(executor, "fibers") == 0 ? "fibers" : "baseline",
                  "shape", "variant", "", "workers", 2, "cores", 2, "state", 0, "c_ns", c);
    for (size_t i = 0; i < 3; i++) {
        double g = grains[i], speedup = 2 * g / (g + c);
        json_array_append_new(field_array(curve, "points"),
                              json_pack("{s:f,s:f,s:f,s:f,s:[ff],s:f,s:f,s:{s:f,s:f}}", "grain_ns",
                                        g, "g_ns", g, "c_ns", c, "speedup", speedup, "speedup_ci",
                                        speedup * 0.999, speedup * 1.001, "ceiling", 1.0,
                                        "suspended_share", 0.5, "metrics", "size", g / 2,
                                        "frame_latency_ns", g * 10 + c));
    }
    json_array_append_new(field_array(summary, "curves"), curve);
    return curve;
}

static void set_point(json_t *curve, size_t index, const char *key, double value)
{
    field_set_number(json_array_get(json_object_get(curve, "points"), index), key, value);
}

static const json_t *analysed(void)
{
    workloads_part.analyse(NULL, summary);
    return item(summary, "workloads", 0);
}

static void assert_says(const json_t *value, const char *words)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    cr_assert(text && strstr(text, words), "no '%s' in %s", words, text);
    free(text);
}

static const json_t *explanation(void)
{
    return json_object_get(item(analysed(), "series", 0), "explanation");
}

Test(prediction, without_a_workload_the_section_is_empty)
{
    add_curve("pipeline", "fibers", 100);
    cr_assert_null(analysed());
    cr_assert(json_is_array(json_object_get(summary, "workloads")));
    cr_assert_null(item(summary, "answer", 0));
}

Test(prediction, c_comes_from_the_matching_curve)
{
    add_curve("wavefront", "fibers", 1);
    add_curve("pipeline", "threads", 2);
    field_set_number(add_curve("pipeline", "fibers", 3), "workers", 8);
    field_set_number(add_curve("pipeline", "fibers", 4), "added_cost_ns", 50);
    json_object_set_new(add_curve("pipeline", "fibers", 5), "variant", json_string("buffer 1"));
    add_curve("pipeline", "fibers", 250);
    json_object_set_new(add_curve("pipeline", "fibers", 6), "variant", json_string("buffer 64"));
    add_curve("flac", "fibers", 250);

    const json_t *series = item(analysed(), "series", 0), *point = item(series, "points", 1);
    cr_assert_eq(field_number(point, "model_c_ns"), 250);
    cr_assert_float_eq(field_number(point, "predicted"), 1.6, 1e-9);
    cr_assert_float_eq(field_number(series, "mean_error"), 0, 1e-9);
    cr_assert(json_is_null(json_object_get(series, "explanation")));
}

Test(prediction, the_span_caps_it)
{
    add_curve("wavefront", "fibers", 0);
    set_point(add_curve("dither", "fibers", 0), 2, "ceiling", 0.625);
    const json_t *point = item(item(analysed(), "series", 0), "points", 2);
    cr_assert_float_eq(field_number(point, "predicted"), 1.25, 1e-9);
    cr_assert_float_eq(field_number(point, "error"), 0.6, 1e-9);
}

Test(prediction, without_the_synthetic_curve_there_is_none)
{
    field_set_number(add_curve("pipeline", "fibers", 100), "state", 1);
    add_curve("flac", "fibers", 100);
    const json_t *workload = analysed();
    cr_assert(isnan(field_number(item(item(workload, "series", 0), "points", 0), "predicted")));
    assert_says(workload, "There is no prediction");
}

Test(prediction, a_large_error_is_stated_and_not_explained_away)
{
    add_curve("pipeline", "fibers", 100);
    add_curve("flac", "fibers", 300);
    const json_t *series = item(analysed(), "series", 0);
    cr_assert_float_eq(field_number(series, "worst_error"), -0.5, 1e-9);
    cr_assert_float_eq(field_number(series, "mean_error"), (0.5 + 2.0 / 13 + 2.0 / 103) / 3, 1e-9);
    assert_says(explanation(), "costs 300 ns, against the 100 ns fitted on pipeline");
    assert_says(explanation(), "do not single out a cause");
}

Test(prediction, a_c_that_varies_explains_it)
{
    set_point(add_curve("pipeline", "fibers", 100), 0, "c_ns", 300);
    add_curve("flac", "fibers", 300);
    assert_says(explanation(), "One c does not describe");
}

Test(prediction, rarer_suspensions_explain_it)
{
    add_curve("wavefront", "fibers", 300);
    set_point(add_curve("dither", "fibers", 10), 0, "suspended_share", 0.01);
    assert_says(explanation(), "of the waits really suspend, against 50");
}

Test(prediction, a_tight_span_explains_it)
{
    add_curve("wavefront", "fibers", 10);
    json_t *curve = add_curve("dither", "fibers", 10);
    set_point(curve, 2, "ceiling", 0.5);
    set_point(curve, 2, "speedup", 0.6);
    assert_says(explanation(), "span allows only 1");
}

Test(prediction, errors_on_both_sides_are_explained)
{
    add_curve("wavefront", "pool", 300);
    set_point(add_curve("dither", "pool", 10), 2, "speedup", 0.7);
    assert_says(explanation(), "At g = 100 ns, pool has a speed-up of 1.82");
    assert_says(explanation(), "pool has a speed-up of 0.7 where the model predicts 1.94");
}

Test(prediction, the_answer_says_where_fibers_pay_and_where_they_lose)
{
    add_curve("flac", "fibers", 250);
    add_curve("flac", "threads", 20000);
    add_curve("flac", "callbacks", 100);
    const json_t *workload = analysed();
    assert_says(item(summary, "answer", 0), "fibers beat the serial program from g = 1");
    assert_says(item(summary, "answer", 0), "(500 samples a block), by up to 1.95 times");
    assert_says(item(summary, "answer", 0), "blocking threads never clearly beat");
    assert_says(workload, "without fibers at none, and behind at 2, by up to 1.75 times");
}

Test(prediction, a_control_that_wins_is_reported)
{
    add_curve("flac", "fibers", 2500);
    add_curve("flac-frames", "pool", 100);
    const json_t *workload = analysed();
    cr_assert_eq(json_array_size(json_object_get(summary, "workloads")), 1);
    cr_assert(json_is_true(json_object_get(item(workload, "series", 1), "control")));
    assert_says(item(summary, "answer", 0), "wins on throughput: its best speed-up is 1.98");
}

Test(prediction, a_control_that_loses_is_reported)
{
    add_curve("flac", "fibers", 100);
    add_curve("flac-frames", "pool", 2500);
    assert_says(analysed(), "loses on throughput");
}

Test(prediction, what_the_samples_do_not_state_is_not_said)
{
    json_t *curves[] = {add_curve("flac", "fibers", 250), add_curve("flac-frames", "pool", 100)};
    for (size_t i = 0; i < 2; i++)
        for (size_t k = 0; k < 3; k++)
            json_object_del(json_array_get(json_object_get(curves[i], "points"), k), "metrics");
    char *text = json_dumps(analysed(), 0);
    cr_assert(strstr(text, "from g = 1 µs, by up to 1.95 times at g = 10 µs."), "%s", text);
    cr_assert(!strstr(text, "nan ") && !strstr(text, "a frame takes"), "%s", text);
    free(text);
}
