#include "analysis/curves.h"

#include "analysis/sweep.h"
#include "part.h"
#include "support/fail.h"
#include "support/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double sample_work(const json_t *sample)
{
    return field_number(sample, "serial_ns") / field_number(sample, "segments");
}

double sample_efficiency(const json_t *sample)
{
    return field_number(sample, "serial_ns") /
           (field_number(sample, "cores") * field_number(sample, "wall_ns"));
}

double sample_cost(const json_t *sample)
{
    return model_cost((model_point){sample_work(sample), sample_efficiency(sample)});
}

/* Another program may have saved 8 as 8.0, and it is still the same shape. */
static json_t *normalised(const json_t *value)
{
    if (!json_is_object(value))
        return json_is_number(value) ? number_or_null(json_number_value(value))
                                     : json_deep_copy(value);
    json_t *copy = json_object();
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        json_object_set_new(copy, key, normalised(member));
    return copy;
}

static json_t *identity_of(const json_t *sample, int state)
{
    json_t *identity = json_pack("{ss so ss}", "scenario", field_text(sample, "scenario"), "shape",
                                 normalised(json_object_get(sample, "shape")), "variant",
                                 field_text(sample, "variant"));
    field_set_number(identity, "workers", field_number(sample, "workers"));
    field_set_number(identity, "cores", field_number(sample, "cores"));
    field_set_number(identity, "added_cost_ns", fmax(field_number(sample, "added_cost_ns"), 0));
    field_set_number(identity, "state", state);
    return identity;
}

/* Where the plan lists this name, or after all that it lists. */
static double place_in_plan(const results *r, const char *list, const char *name)
{
    const json_t *plan = json_object_get(json_object_get(r->machine, "plan"), sweep_part.name);
    const json_t *names = json_object_get(plan, list);
    size_t place = 0;
    for (const char *listed; (listed = json_string_value(json_array_get(names, place))); place++)
        if (strcmp(listed, name) == 0)
            break;
    return (double)place;
}

/* A sample with what it is sorted by, so that the order of the lines makes no difference. */
typedef struct row {
    const json_t *sample;
    double graph_order[4]; /* state, scenario, variant, workers */
    char *graph;
    double executor_order;
    double sample_order[4]; /* grain, round, block, time */
} row;

static row make_row(const results *r, const json_t *sample, int state)
{
    json_t *identity = identity_of(sample, state);
    row made = {sample,
                {state, place_in_plan(r, "scenarios", field_text(sample, "scenario")),
                 place_in_plan(r, "variants", field_text(sample, "variant")),
                 field_number(sample, "workers")},
                json_dumps(identity, JSON_COMPACT | JSON_SORT_KEYS),
                place_in_plan(r, "executors", field_text(sample, "executor")),
                {field_number(sample, "grain_ns"), field_number(sample, "round"),
                 field_number(sample, "block"), field_number(sample, "wall_ns")}};
    json_decref(identity);
    return made;
}

static int compare_numbers(const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static int compare_curves(const row *a, const row *b)
{
    int order = compare_numbers(a->graph_order, b->graph_order, COUNT_OF(a->graph_order));
    order = order ? order : strcmp(a->graph, b->graph);
    order = order ? order : compare_numbers(&a->executor_order, &b->executor_order, 1);
    return order ? order
                 : strcmp(field_text(a->sample, "executor"), field_text(b->sample, "executor"));
}

static int compare_rows(const void *left, const void *right)
{
    const row *a = left;
    const row *b = right;
    int order = compare_curves(a, b);
    return order ? order
                 : compare_numbers(a->sample_order, b->sample_order, COUNT_OF(a->sample_order));
}

/* Samples need not say what their executor is; the fixed names are enough. */
static const char *role_of(const json_t *sample)
{
    static const char *const peers[] = {"tbb", "openmp", "boost-fiber", "go"};
    if (*field_text(sample, "role"))
        return field_text(sample, "role");
    for (size_t i = 0; i < COUNT_OF(peers); i++)
        if (field_is(sample, "executor", peers[i]))
            return "peer";
    return strstr(field_text(sample, "executor"), "fibers") ? "fibers" : "baseline";
}

static curve make_curve(const row *rows, size_t count)
{
    const json_t *first = rows[0].sample;
    curve made = {.identity = identity_of(first, (int)rows[0].graph_order[0]),
                  .executor = field_text(first, "executor"),
                  .role = role_of(first),
                  .points = json_array()};
    made.uses_fibers =
        json_is_true(json_object_get(first, "uses_fibers")) || strcmp(made.role, "fibers") == 0;
    double *latencies = allocate(count, sizeof *latencies);
    json_t *samples = NULL;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || rows[i].sample_order[0] != rows[i - 1].sample_order[0]) {
            samples = json_array();
            json_array_append_new(made.points, samples);
        }
        json_array_append(samples, (json_t *)rows[i].sample);
        latencies[i] = field_number(rows[i].sample, "latency_ns");
    }
    made.latency_ns = stats_median(latencies, count);
    free(latencies);
    return made;
}

curve_set curves_collect(const results *r)
{
    const json_t *samples = results_samples(r, sweep_part.name);
    row *rows = allocate(json_array_size(samples), sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(samples); i++) {
        int state = results_state(r, json_array_get(samples, i));
        if (state != SET_ASIDE)
            rows[count++] = make_row(r, json_array_get(samples, i), state);
    }
    qsort(rows, count, sizeof *rows, compare_rows);

    curve_set set = {.curves = allocate(count, sizeof(curve))};
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && compare_curves(&rows[start], &rows[end]) == 0)
            end++;
        set.curves[set.count++] = make_curve(rows + start, end - start);
    }
    for (size_t i = 0; i < count; i++)
        free(rows[i].graph);
    free(rows);
    return set;
}

void curves_free(curve_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        json_decref(set->curves[i].identity);
        json_decref(set->curves[i].points);
    }
    free(set->curves);
}

double point_grain(const json_t *samples)
{
    return field_number(json_array_get(samples, 0), "grain_ns");
}

json_t *curve_point(const curve *c, double grain_ns)
{
    size_t i;
    json_t *samples;
    json_array_foreach (c->points, i, samples)
        if (point_grain(samples) == grain_ns)
            return samples;
    return NULL;
}

static double *point_values(const json_t *samples, double (*value)(const json_t *))
{
    double *values = allocate(json_array_size(samples), sizeof *values);
    for (size_t i = 0; i < json_array_size(samples); i++)
        values[i] = value(json_array_get(samples, i));
    return values;
}

double point_median(const json_t *samples, double (*value)(const json_t *sample))
{
    double *values = point_values(samples, value);
    double median = stats_median(values, json_array_size(samples));
    free(values);
    return median;
}

/* A block gives a curve one sample, so resampling a point's samples resamples whole blocks. The
 * efficiency carries the noise of both T and W; g only places the point, and stays as it is. */
resampled curve_resample(const json_t *points, uint64_t seed)
{
    resampled r = {.count = json_array_size(points)};
    r.measured = allocate(r.count, sizeof *r.measured);
    r.again = allocate(r.count * STATS_RESAMPLES, sizeof *r.again);
    for (size_t p = 0; p < r.count; p++) {
        const json_t *samples = json_array_get(points, p);
        size_t count = json_array_size(samples);
        double *efficiencies = point_values(samples, sample_efficiency);
        double medians[STATS_RESAMPLES];
        stats_resampled_medians(efficiencies, count, random_next(&seed), medians);
        r.measured[p] =
            (model_point){point_median(samples, sample_work), stats_median(efficiencies, count)};
        for (size_t i = 0; i < STATS_RESAMPLES; i++)
            r.again[i * r.count + p] = (model_point){r.measured[p].g_ns, medians[i]};
        r.has_interval |= count > 1;
        free(efficiencies);
    }
    return r;
}

resampled point_resample(const json_t *samples, uint64_t seed)
{
    json_t *points = json_pack("[O]", samples);
    resampled r = curve_resample(points, seed);
    json_decref(points);
    return r;
}

void resampled_free(resampled *r)
{
    free(r->measured);
    free(r->again);
}

double figure_efficiency(const model_point *points, size_t count, double arg)
{
    (void)count;
    (void)arg;
    return points[0].efficiency;
}

double figure_cost(const model_point *points, size_t count, double arg)
{
    (void)count;
    (void)arg;
    return model_cost(points[0]);
}

double figure_fitted_cost(const model_point *points, size_t count, double arg)
{
    (void)arg;
    return model_fit_line(points, count).c_ns;
}

double figure_crossing(const model_point *points, size_t count, double arg)
{
    return model_crossing(points, count, arg);
}

static double evaluate(const resampled *r, figure_fn *figure, double arg, double *again)
{
    for (size_t i = 0; i < STATS_RESAMPLES; i++)
        again[i] = r->has_interval ? figure(r->again + i * r->count, r->count, arg) : NAN;
    return figure(r->measured, r->count, arg);
}

estimate figure_estimate(const resampled *r, figure_fn *figure, double arg)
{
    double again[STATS_RESAMPLES];
    double value = evaluate(r, figure, arg, again);
    return stats_interval(value, again, STATS_RESAMPLES);
}

estimate figure_ratio(const resampled *a, const resampled *b, figure_fn *figure, double arg)
{
    double above[STATS_RESAMPLES];
    double below[STATS_RESAMPLES];
    double a_value = evaluate(a, figure, arg, above);
    double b_value = evaluate(b, figure, arg, below);
    if (!isfinite(a_value) || !isfinite(b_value))
        return (estimate){NAN, NAN, NAN};
    return stats_ratio_interval(a_value, above, b_value, below);
}
