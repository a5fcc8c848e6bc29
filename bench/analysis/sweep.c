#include "analysis/sweep.h"

#include "part.h"
#include "support/fail.h"
#include "support/fields.h"

#include <math.h>
#include <stdlib.h>

/* How far a point's efficiency may lie from a model that is said to fit. */
static const double FIT_TOLERANCE = 0.05;
static const uint64_t SEED = 1;

static double suspended_share(const json_t *sample)
{
    return field_number(sample, "suspensions") / field_number(sample, "waits");
}

static double cpu_per_segment(const json_t *sample)
{
    return field_number(sample, "cpu_ns") / field_number(sample, "segments");
}

static double switches_per_segment(const json_t *sample)
{
    return field_number(sample, "kernel_switches") / field_number(sample, "segments");
}

static json_t *median_metrics(const json_t *samples)
{
    json_t *all = json_array();
    for (size_t i = 0; i < json_array_size(samples); i++)
        json_array_append(all, json_object_get(json_array_get(samples, i), "metrics"));
    json_t *medians = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (json_array_get(all, 0), name, value)
        field_set_number(medians, name, field_median(all, name));
    json_decref(all);
    return medians;
}

static json_t *point_summary(const json_t *samples, double cores_used)
{
    resampled r = point_resample(samples, SEED);
    double g_ns = r.measured[0].g_ns;
    estimate e = figure_estimate(&r, figure_efficiency, 0);
    resampled_free(&r);

    json_t *point = json_object();
    field_set_number(point, "grain_ns", point_grain(samples));
    field_set_number(point, "g_ns", g_ns);
    field_set_estimate(point, "efficiency", "efficiency_ci", e);
    field_set_estimate(point, "c_ns", "c_ci_ns",
                       (estimate){model_cost((model_point){g_ns, e.value}),
                                  model_cost((model_point){g_ns, e.high}),
                                  model_cost((model_point){g_ns, e.low})});
    field_set_estimate(point, "speedup", "speedup_ci",
                       (estimate){e.value * cores_used, e.low * cores_used, e.high * cores_used});
    field_set_number(point, "ceiling", field_median(samples, "ceiling"));
    field_set_number(point, "suspended_share", point_median(samples, suspended_share));
    field_set_number(point, "cpu_ns", point_median(samples, cpu_per_segment));
    field_set_number(point, "kernel_switches", point_median(samples, switches_per_segment));
    json_object_set_new(point, "metrics", median_metrics(samples));
    field_set_number(point, "samples", (double)json_array_size(samples));
    return point;
}

static double figure_slope(const model_point *points, size_t count, double arg)
{
    (void)arg;
    return model_fit_line(points, count).slope;
}

static double figure_model_error(const model_point *points, size_t count, double arg)
{
    (void)arg;
    return count > 1 ? model_fit_constant(points, count).error : NAN;
}

static void set_crossing(json_t *out, const resampled *r, int percent)
{
    estimate g = figure_estimate(r, figure_crossing, percent / 100.0);
    const char *kind = g.value == r->measured[0].g_ns ? "at-most" : "crossing";
    char keys[3][16];
    snprintf(keys[0], sizeof keys[0], "g%d_ns", percent);
    snprintf(keys[1], sizeof keys[1], "g%d_ci_ns", percent);
    snprintf(keys[2], sizeof keys[2], "g%d_kind", percent);
    field_set_estimate(out, keys[0], keys[1], g);
    json_object_set_new(out, keys[2], json_string(isfinite(g.value) ? kind : "not-reached"));
}

json_t *curve_summary(const curve *c)
{
    json_t *out = json_copy(c->identity);
    json_object_update_new(out, json_pack("{ss ss sb}", "executor", c->executor, "role", c->role,
                                          "uses_fibers", c->uses_fibers));
    field_set_number(out, "latency_ns", c->latency_ns);

    resampled r = curve_resample(c->points, SEED);
    field_set_estimate(out, "c_ns", "c_ci_ns", figure_estimate(&r, figure_fitted_cost, 0));
    field_set_estimate(out, "slope", "slope_ci", figure_estimate(&r, figure_slope, 0));
    /* A line passes through any two points. */
    double error = r.count > 2 ? model_fit_line(r.measured, r.count).error : NAN;
    field_set_number(out, "fit_error", error);
    json_object_set_new(out, "fits",
                        isnan(error) ? json_null() : json_boolean(error <= FIT_TOLERANCE));
    field_set_number(out, "model_c_ns", model_fit_constant(r.measured, r.count).c_ns);
    field_set_estimate(out, "model_error", "model_error_ci",
                       figure_estimate(&r, figure_model_error, 0));
    set_crossing(out, &r, 50);
    set_crossing(out, &r, 90);
    resampled_free(&r);

    json_t *points = json_array();
    for (size_t i = 0; i < json_array_size(c->points); i++)
        json_array_append_new(
            points, point_summary(json_array_get(c->points, i), field_number(out, "cores")));
    field_set_number(out, "suspended_share", field_median(points, "suspended_share"));
    json_object_set_new(out, "points", points);
    return out;
}

/* Only what has the documented form, since the drawing relies on it. */
static void copy_notes(json_t *summary, const json_t *plan, const char *key)
{
    json_t *notes = field_array(summary, key);
    size_t i;
    json_t *note;
    json_array_foreach (json_object_get(plan, key), i, note)
        if (*field_text(note, "scenario") && *field_text(note, "reason"))
            json_array_append(notes, note);
}

void sweep_analyse(const results *r, json_t *summary)
{
    json_t *curves[] = {field_array(summary, "curves"), field_array(summary, "other_curves")};
    json_t *ratios[] = {field_array(summary, "ratios"), field_array(summary, "other_ratios")};
    curve_set set = curves_collect(r);
    for (size_t start = 0, end = 0; start < set.count; start = end) {
        const json_t *graph = set.curves[start].identity;
        bool other = field_number(graph, "state") > 0;
        for (; end < set.count && json_equal(graph, set.curves[end].identity); end++)
            json_array_append_new(curves[other], curve_summary(&set.curves[end]));
        add_ratios(ratios[other], set.curves + start, end - start);
    }
    curves_free(&set);

    const json_t *plan = json_object_get(json_object_get(r->machine, "plan"), sweep_part.name);
    copy_notes(summary, plan, "not_run");
    copy_notes(summary, plan, "sweep_limits");
    add_answer(summary);
}
