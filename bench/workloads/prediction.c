/* Sets each real program's measured speed-up beside the one that a synthetic graph predicts.
 * docs/workloads.md describes the section. */
#include "model.h"
#include "words.h"
#include "workloads.h"

#include <stdlib.h>

#include "support/fields.h"
#include "support/table.h"
#include "support/units.h"

/* Not taken from the scenarios, since a build without them must still analyse a folder. */
static const struct program programs[] = {
    {
        .scenario = "flac",
        .model = "pipeline",
        .unit = "samples",
        .piece = "block",
        .control = "flac-frames",
        .control_model = "fork-join",
        .why_faster = "most of a frame's dependencies are forks and joins, which often stay on one "
                      "core",
        .why_slower = "its segments are uneven, and take their samples with them from core to core",
    },
    {
        .scenario = "dither",
        .model = "wavefront",
        .unit = "pixels",
        .piece = "piece",
        .why_faster =
            "a row may run far ahead of the next, so one look at its progress serves many "
            "pieces, whereas each iteration of wavefront needs the one just before",
        .why_slower = "a row that catches up with the one above must wait, and each piece takes a "
                      "row of errors from core to core",
    },
};

static bool same(const json_t *a, const json_t *b, const char *key)
{
    const json_t *x = json_object_get(a, key), *y = json_object_get(b, key);
    return x == y || json_equal(x, y);
}

static bool same_conditions(const json_t *a, const json_t *b)
{
    return same(a, b, "workers") && same(a, b, "cores") && same(a, b, "added_cost_ns") &&
           same(a, b, "state");
}

static bool same_graph(const json_t *a, const json_t *b)
{
    return same(a, b, "scenario") && same(a, b, "shape") && same_conditions(a, b);
}

/* The synthetic scenario on the executor of `curve`, in its default shape if that was measured. */
static const json_t *find_model(const json_t *curves, const json_t *curve, const char *scenario)
{
    const json_t *found = NULL, *other;
    size_t i;
    json_array_foreach (curves, i, other)
        if (field_is(other, "scenario", scenario) && same(curve, other, "executor") &&
            same_conditions(curve, other) && (!found || !*field_text(other, "variant")))
            found = other;
    return found;
}

static void copy(json_t *to, const json_t *from, const char *key)
{
    const json_t *value = json_object_get(from, key);
    json_object_set_new(to, key, value ? json_deep_copy(value) : json_null());
}

static json_t *make_point(const json_t *measured, double cores, double model_c)
{
    static const char *const kept[] = {"grain_ns",   "g_ns", "speedup",
                                       "speedup_ci", "c_ns", "suspended_share"};
    json_t *point = json_object();
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        copy(point, measured, kept[i]);
    const json_t *metrics = json_object_get(measured, "metrics");
    copy(point, metrics, "size");
    copy(point, metrics, "frame_latency_ns");
    copy(point, metrics, "frame_latency_p99_ns");

    double ceiling = cores * field_number(measured, "ceiling");
    double predicted = model_speedup(cores, field_number(measured, "g_ns"), model_c, ceiling);
    field_set_number(point, "ceiling", ceiling);
    field_set_number(point, "model_c_ns", model_c);
    field_set_number(point, "predicted", predicted);
    field_set_number(point, "error", field_number(measured, "speedup") / predicted - 1);
    return point;
}

static void judge(json_t *series, const struct program *program, const json_t *model)
{
    const json_t *point, *above = NULL, *below = NULL; /* the furthest on each side */
    size_t i, count = 0;
    double total = 0, highest = 0, lowest = 0;
    json_array_foreach (json_object_get(series, "points"), i, point) {
        double error = field_number(point, "error");
        if (isnan(error))
            continue;
        total += fabs(error);
        count++;
        above = error > fmax(highest, LARGE_ERROR) ? point : above;
        below = error < fmin(lowest, -LARGE_ERROR) ? point : below;
        highest = fmax(highest, error);
        lowest = fmin(lowest, error);
    }
    field_set_number(series, "mean_error", count ? total / (double)count : NAN);
    field_set_number(series, "worst_error", !count ? NAN : highest > -lowest ? highest : lowest);

    char *text = NULL;
    if (above)
        explain_error(&text, program, series, above, model);
    if (below)
        explain_error(&text, program, series, below, model);
    json_object_set_new(series, "explanation", text ? json_string(text) : json_null());
    free(text);
}

static json_t *make_series(const struct program *program, const json_t *curves, const json_t *curve)
{
    bool control = !field_is(curve, "scenario", program->scenario);
    const char *model_scenario = control ? program->control_model : program->model;
    const json_t *model = find_model(curves, curve, model_scenario), *measured;
    json_t *series = json_pack("{s:b,s:s}", "control", control, "model_scenario", model_scenario);
    copy(series, curve, "executor");
    copy(series, curve, "role");
    json_t *points = field_array(series, "points");
    size_t i;
    json_array_foreach (json_object_get(curve, "points"), i, measured)
        json_array_append_new(points, make_point(measured, field_number(curve, "cores"),
                                                 field_number(model, "c_ns")));
    judge(series, program, model);
    return series;
}

/* The entry for the graph of `first`, with every executor that ran it, and the control. */
static json_t *make_workload(const struct program *program, const json_t *curves,
                             const json_t *first)
{
    static const char *const kept[] = {"scenario", "shape",         "variant", "workers",
                                       "cores",    "added_cost_ns", "state",   "latency_ns"};
    json_t *workload = json_pack("{s:s,s:s,s:s}", "model_scenario", program->model, "unit",
                                 program->unit, "piece", program->piece);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        copy(workload, first, kept[i]);

    json_t *series = field_array(workload, "series");
    const json_t *curve;
    size_t i;
    json_array_foreach (curves, i, curve)
        if (same_graph(curve, first))
            json_array_append_new(series, make_series(program, curves, curve));
    json_array_foreach (curves, i, curve)
        if (program->control && field_is(curve, "scenario", program->control) &&
            same_conditions(curve, first) && same(curve, first, "variant"))
            json_array_append_new(series, make_series(program, curves, curve));
    json_object_set_new(workload, "answer", answer_for(workload));
    return workload;
}

static bool is_listed(const json_t *workloads, const json_t *curve)
{
    const json_t *workload;
    size_t i;
    json_array_foreach (workloads, i, workload)
        if (same_graph(workload, curve))
            return true;
    return false;
}

static json_t *make_workloads(const json_t *curves)
{
    json_t *workloads = json_array();
    for (const struct program *p = programs; p < programs + COUNT_OF(programs); p++) {
        const json_t *curve;
        size_t i;
        json_array_foreach (curves, i, curve)
            if (field_is(curve, "scenario", p->scenario) && !is_listed(workloads, curve))
                json_array_append_new(workloads, make_workload(p, curves, curve));
    }
    return workloads;
}

/* The entry that speaks for a program: the most cores, then the fewest workers, then the first,
 * which has the base shape. NULL if it did not run. */
static const json_t *leading(const json_t *workloads, const char *scenario)
{
    const json_t *best = NULL, *workload;
    size_t i;
    json_array_foreach (workloads, i, workload) {
        if (!field_is(workload, "scenario", scenario))
            continue;
        double cores = field_number(workload, "cores") - field_number(best, "cores");
        double workers = field_number(workload, "workers") - field_number(best, "workers");
        bool plainer = *field_text(best, "variant") && !*field_text(workload, "variant");
        if (!best || cores > 0 || (cores == 0 && (workers < 0 || (workers == 0 && plainer))))
            best = workload;
    }
    return best;
}

static void analyse(const results *r, json_t *summary)
{
    (void)r;
    json_t *workloads = make_workloads(json_object_get(summary, "curves"));
    json_object_set_new(summary, "workloads", workloads);
    json_object_set_new(summary, "other_workloads",
                        make_workloads(json_object_get(summary, "other_curves")));
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        const json_t *workload = leading(workloads, programs[i].scenario);
        json_t *headline = json_array_get(json_object_get(workload, "answer"), 0);
        if (headline)
            json_array_append(field_array(summary, "answer"), headline);
    }
}

static void add_row(table *t, const json_t *series)
{
    const json_t *best = best_point(series);
    table_row(t, "%s%s\t%s\t%s\t%s\t%s\t%s\t%s", field_text(series, "executor"),
              is_control(series) ? ", whole frames" : "",
              show_number(field_number(best, "speedup")).text,
              show_number(field_number(best, "predicted")).text,
              show_duration(field_number(best, "g_ns")).text,
              show_duration(field_number(best, "frame_latency_ns")).text,
              show_percent(field_number(series, "mean_error")).text,
              show_percent(field_number(series, "worst_error")).text);
}

static void print(const json_t *summary, FILE *out)
{
    for (size_t p = 0; p < COUNT_OF(programs); p++) {
        const json_t *workload =
            leading(json_object_get(summary, "workloads"), programs[p].scenario);
        if (!workload)
            continue;
        (void)fprintf(out, "\n%s beside the prediction from %s, with %.0f workers\n",
                      programs[p].scenario, programs[p].model, field_number(workload, "workers"));
        table t = {0};
        table_row(&t, "executor\tbest speed-up\tpredicted\tat g\tframe latency\tmean error\tworst");
        const json_t *item;
        size_t i;
        json_array_foreach (json_object_get(workload, "series"), i, item)
            add_row(&t, item);
        table_print(&t, out);
        json_array_foreach (json_object_get(workload, "answer"), i, item)
            if (i > 0) /* the headline is in the closing words */
                (void)fprintf(out, "  %s\n", json_string_value(item));
    }
}

const part workloads_part = {.name = "workloads", .analyse = analyse, .print = print};
