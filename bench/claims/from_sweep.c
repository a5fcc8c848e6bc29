/* The measurements of the claims that rest on the granularity sweep. */
#include "claims/claims.h"

#include "analysis/sweep.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const estimate unknown = {NAN, NAN, NAN};
/* No sample tells a smaller share of a cost from none. */
static const double FINEST_RATIO = 0.01;

/* Of a curve or a sample: a graph in its default shape, with a core for each worker. */
static bool is_plain(const json_t *item)
{
    return !*field_text(item, "variant") && !(field_number(item, "added_cost_ns") > 0) &&
           field_number(item, "workers") <= field_number(item, "cores");
}

evidence evidence_gather(const results *r, const json_t *summary)
{
    evidence e = {r, probe_samples_index(r), json_array(),
                  (int)json_array_size(json_object_get(r->machine, "cpus"))};
    const json_t *curves = json_object_get(summary, "curves");
    double most_cores = 0;
    size_t i;
    json_t *curve;
    json_array_foreach (curves, i, curve)
        if (is_plain(curve))
            most_cores = fmax(most_cores, field_number(curve, "cores"));
    json_array_foreach (curves, i, curve)
        if (is_plain(curve) && field_number(curve, "cores") == most_cores)
            json_array_append(e.curves, curve);
    return e;
}

void evidence_free(evidence *e)
{
    probe_samples_free(&e->probes);
    json_decref(e->curves);
}

static const json_t *find_curve(const evidence *e, const char *scenario, const char *executor)
{
    size_t i;
    json_t *curve;
    json_array_foreach (e->curves, i, curve)
        if (field_is(curve, "scenario", scenario) && field_is(curve, "executor", executor))
            return curve;
    return NULL;
}

static finding not_swept(const char *scenario, const char *executor)
{
    return qualified(found(unknown), NOT_TESTABLE, "this run has no curve of %s on %s", executor,
                     scenario);
}

/* ---- Whole curves ---- */

finding measure_g90(const evidence *e, subject s)
{
    const json_t *curve = find_curve(e, s.scenario, s.name);
    if (!curve)
        return not_swept(s.scenario, s.name);
    estimate g90 = field_estimate(curve, "g90_ns", "g90_ci_ns");
    if (field_is(curve, "g90_kind", "at-most"))
        return qualified(found((estimate){NAN, 0, fmax(g90.value, g90.high)}), JUDGED,
                         "above 90%% from the finest grain swept");
    if (!field_is(curve, "g90_kind", "not-reached"))
        return found(g90);

    const json_t *points = json_object_get(curve, "points");
    const json_t *last = json_array_get(points, json_array_size(points) - 1);
    estimate efficiency = field_estimate(last, "efficiency", "efficiency_ci");
    return qualified(found((estimate){NAN, field_number(last, "g_ns"), INFINITY}),
                     efficiency.high < 0.9 ? JUDGED : DOUBTFUL,
                     "not reached: %s at the coarsest grain swept",
                     show_estimate(efficiency, show_percent).text);
}

finding measure_model_error(const evidence *e, subject s)
{
    const json_t *curve = find_curve(e, s.scenario, s.name);
    finding f = found(field_estimate(curve, "model_error", "model_error_ci"));
    const json_t *points = json_object_get(curve, "points");
    if (json_array_size(points) < 3)
        return qualified(f, NOT_TESTABLE, "the curve has fewer than three points");
    /* Any one point can decide it. */
    for (size_t i = 0; i < json_array_size(points); i++)
        f = resting_on(f, (size_t)field_number(json_array_get(points, i), "samples"));
    return qualified(f, JUDGED, "c = %s", show_duration(field_number(curve, "model_c_ns")).text);
}

/* ---- One grain, block by block ---- */

/* A figure for each block, for one executor and for the one that it is compared with. */
typedef struct blocks {
    size_t count;
    double *its, *others;
} blocks;

typedef struct comparison {
    const char *scenario, *executor, *other;
    double grain_ns;
    double (*figure)(const json_t *sample);
} comparison;

/* The samples behind one point of a curve, keyed by round and block. */
static json_t *samples_by_block(const evidence *e, const json_t *curve, double grain_ns, int state)
{
    json_t *by_block = json_object();
    size_t i;
    json_t *sample;
    json_array_foreach (results_samples(e->results, "sweep"), i, sample) {
        bool same = is_plain(sample) && field_number(sample, "grain_ns") == grain_ns &&
                    results_state(e->results, sample) == state;
        static const char *const keys[] = {"scenario", "executor", "shape", "workers", "cores"};
        for (size_t k = 0; same && k < COUNT_OF(keys); k++)
            same = json_equal(json_object_get(sample, keys[k]), json_object_get(curve, keys[k]));
        if (!same)
            continue;
        char *key =
            format_text("%.0f/%.0f", field_number(sample, "round"), field_number(sample, "block"));
        json_object_set(by_block, key, sample);
        free(key);
    }
    return by_block;
}

static blocks pair_blocks(const evidence *e, comparison c, int state)
{
    json_t *its = samples_by_block(e, find_curve(e, c.scenario, c.executor), c.grain_ns, state);
    json_t *others = samples_by_block(e, find_curve(e, c.scenario, c.other), c.grain_ns, state);
    blocks b = {0, allocate(json_object_size(its), sizeof(double)),
                allocate(json_object_size(its), sizeof(double))};
    const char *key;
    json_t *sample;
    json_object_foreach (its, key, sample) {
        if (!json_object_get(others, key))
            continue;
        b.its[b.count] = c.figure(sample);
        b.others[b.count++] = c.figure(json_object_get(others, key));
    }
    json_decref(its);
    json_decref(others);
    return b;
}

static finding compare(const evidence *e, comparison c, finding (*judge)(blocks b))
{
    if (!find_curve(e, c.scenario, c.executor))
        return not_swept(c.scenario, c.executor);
    if (!find_curve(e, c.scenario, c.other))
        return not_swept(c.scenario, c.other);
    finding f = qualified(found(unknown), NOT_TESTABLE, "this run has no usable sample at g = %s",
                          show_duration(c.grain_ns).text);
    size_t most = 0;
    for (int state = 0; state < e->results->state_count && most < ENOUGH_SAMPLES; state++) {
        blocks b = pair_blocks(e, c, state);
        if (b.count > most) {
            most = b.count;
            f = resting_on(judge(b), b.count);
            f.state = state;
        }
        free(b.its);
        free(b.others);
    }
    return f;
}

static finding beside_medians(finding f, blocks b, shown (*show)(double))
{
    return qualified(f, JUDGED, "%s against %s", show(stats_median(b.its, b.count)).text,
                     show(stats_median(b.others, b.count)).text);
}

/* Taken upside down, since the cheaper one's c can be zero or less. The ratio is then unbounded. */
static finding cost_ratio(blocks b)
{
    estimate inverse = stats_paired_ratio(b.others, b.its, b.count);
    finding f = {.measured = {1 / inverse.value, 1 / inverse.high, 1 / inverse.low}};
    if (inverse.low <= 0)
        f.measured = (estimate){NAN, 1 / fmax(inverse.high, FINEST_RATIO), INFINITY};
    return beside_medians(f, b, show_duration);
}

static finding efficiency_gap(blocks b)
{
    double *gaps = allocate(b.count, sizeof *gaps);
    for (size_t i = 0; i < b.count; i++)
        gaps[i] = b.its[i] - b.others[i];
    finding f = found(stats_median_estimate(gaps, b.count));
    free(gaps);
    return beside_medians(f, b, show_percent);
}

static finding own_median(blocks b)
{
    return found(stats_median_estimate(b.its, b.count));
}

static double kernel_entries(const json_t *sample)
{
    return fmax(field_number(sample, "futex_calls"), field_number(sample, "kernel_switches")) /
           field_number(sample, "segments");
}

finding measure_thread_per_task(const evidence *e, subject s)
{
    return compare(e, (comparison){s.scenario, s.name, "pool", 10e3, sample_cost}, cost_ratio);
}

finding measure_pool_loss(const evidence *e, subject s)
{
    return compare(e, (comparison){s.scenario, s.name, "pool", 10e3, sample_efficiency},
                   efficiency_gap);
}

finding measure_elastic_loss(const evidence *e, subject s)
{
    return compare(e, (comparison){s.scenario, s.name, "pool-elastic", 10e3, sample_efficiency},
                   efficiency_gap);
}

finding measure_kernel_entries(const evidence *e, subject s)
{
    return compare(e, (comparison){s.scenario, s.name, s.name, 1e3, kernel_entries}, own_median);
}

finding measure_coarse_gap(const evidence *e, subject s)
{
    return compare(e, (comparison){s.scenario, s.name, "pool", 1e6, sample_efficiency},
                   efficiency_gap);
}
