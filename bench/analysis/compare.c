#include "analysis/compare.h"

#include "analysis/sweep.h"
#include "costs/costs.h"
#include "costs/samples.h"
#include "measure/machine.h"
#include "support/fail.h"
#include "support/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A run has hundreds of points and operations, so each is judged only on this many samples. */
enum { SAMPLES_TO_JUDGE_ALONE = 5 };
static const double NOISE_OF_G = 0.03;
static const double SAME_STATE_WEIGHT = 5;

typedef struct comparison {
    json_t *out;
    double tolerance;
    int run;
    bool same_machine;
} comparison;

static bool same_member(const curve *a, const curve *b, const char *key)
{
    return json_equal(json_object_get(a->identity, key), json_object_get(b->identity, key));
}

static bool same_name(const curve *a, const curve *b)
{
    return strcmp(a->executor, b->executor) == 0 && same_member(a, b, "scenario");
}

/* --add-cost is left out: it changes the executor, not the graph, and is how a gate is tried. */
static bool same_subject(const curve *a, const curve *b)
{
    return same_name(a, b) && same_member(a, b, "shape") && same_member(a, b, "workers") &&
           same_member(a, b, "cores");
}

static double crossing_latency(const curve *of)
{
    return field_number(of->identity, "cores") > 1 ? of->latency_ns : NAN;
}

/* Fills `shared` with the points of each curve at the grains that both have. Returns the samples
 * that they have in common, by count. */
static size_t share_points(const curve *a, const curve *b, json_t *shared[2])
{
    size_t samples = 0;
    size_t i;
    json_t *ours;
    json_array_foreach (a->points, i, ours) {
        json_t *theirs = curve_point(b, point_grain(ours));
        if (!theirs)
            continue;
        json_array_append(shared[0], ours);
        json_array_append(shared[1], theirs);
        samples += (size_t)fmin((double)json_array_size(ours), (double)json_array_size(theirs));
    }
    return samples;
}

static json_t *new_row(const comparison *c, const curve *of)
{
    json_t *row = json_pack("{si ss}", "run", c->run, "executor", of->executor);
    field_copy(row, of->identity,
               (const char *[]){"scenario", "shape", "variant", "workers", "cores", NULL});
    return row;
}

/* Completes a row. `least` is the ratio that is certain, or NAN if there is no telling.
 * `latencies` are the base's and the run's, or NAN where they do not matter. */
static void judge(const comparison *c, json_t *row, double least, const double latencies[2])
{
    /* A change of state alone can move a cost a hundredfold, by turning spins into sleeps. */
    bool across = c->same_machine && !latencies_alike(latencies[0], latencies[1]);
    json_object_set_new(row, "across_states", json_boolean(across));
    json_object_set_new(row, "regression",
                        across || isnan(least) ? json_null()
                                               : json_boolean(least > 1 + c->tolerance));
}

/* `points` are the base's and the run's. `grain_ns` is NAN for the fit over all of them. */
static void add_ratio(const comparison *c, const curve *pair[2], json_t *const points[2],
                      double grain_ns)
{
    resampled base = curve_resample(points[0], 1);
    resampled run = curve_resample(points[1], 2);
    double base_ns = figure_fitted_cost(base.measured, base.count, 0);
    estimate ratio = figure_ratio(&run, &base, figure_fitted_cost, 0);

    /* A c that is lost in the noise of g, at a single point or because it is next to nothing, is
     * judged by the whole time of the finest point, which cannot grow more than c does. */
    double least = ratio.low;
    if (!isnan(grain_ns) || isnan(least) || base_ns < NOISE_OF_G * base.measured[0].g_ns)
        least = figure_ratio(&base, &run, figure_efficiency, 0).low;
    for (int side = 0; side < 2 && !isnan(grain_ns); side++)
        if (json_array_size(json_array_get(points[side], 0)) < SAMPLES_TO_JUDGE_ALONE)
            least = NAN;

    json_t *row = new_row(c, pair[0]);
    field_set_number(row, "grain_ns", grain_ns);
    field_set_number(row, "base_ns", base_ns);
    field_set_number(row, "value_ns", figure_fitted_cost(run.measured, run.count, 0));
    field_set_estimate(row, "ratio", "ratio_ci", ratio);
    judge(c, row, least, (double[]){crossing_latency(pair[0]), crossing_latency(pair[1])});
    json_array_append_new(field_array(c->out, "ratios"), row);
    resampled_free(&base);
    resampled_free(&run);
}

static void add_ratios_of(const comparison *c, const curve *pair[2])
{
    json_t *shared[] = {json_array(), json_array()};
    share_points(pair[0], pair[1], shared);
    add_ratio(c, pair, shared, NAN);
    for (size_t p = 0; p < json_array_size(shared[0]); p++) {
        json_t *point[] = {json_pack("[O]", json_array_get(shared[0], p)),
                           json_pack("[O]", json_array_get(shared[1], p))};
        add_ratio(c, pair, point, point_grain(json_array_get(shared[0], p)));
        json_decref(point[0]);
        json_decref(point[1]);
    }
    json_decref(shared[0]);
    json_decref(shared[1]);
}

/* Of the subject's curves in all states, the pair with the most samples. On one machine a pair of
 * one state goes first, unless it is a mere sliver. False if no two share a grain. */
static bool choose_pair(const comparison *c, const curve *subject, const curve_set sets[2],
                        const curve *pair[2])
{
    double best = 0;
    for (const curve *a = subject; a < sets[0].curves + sets[0].count; a++) {
        if (!same_subject(a, subject))
            continue;
        for (const curve *b = sets[1].curves; b < sets[1].curves + sets[1].count; b++) {
            double score = same_subject(a, b) ? (double)share_points(a, b, (json_t *[2]){0}) : 0;
            if (c->same_machine && latencies_alike(crossing_latency(a), crossing_latency(b)))
                score *= SAME_STATE_WEIGHT;
            if (score > best) {
                best = score;
                pair[0] = a;
                pair[1] = b;
            }
        }
    }
    return best > 0;
}

static char *describe_graph(const curve *of)
{
    char *shape =
        json_dumps(json_object_get(of->identity, "shape"), JSON_ENCODE_ANY | JSON_SORT_KEYS);
    char *text =
        format_text("shape %s, workers %.0f, cores %.0f", shape,
                    field_number(of->identity, "workers"), field_number(of->identity, "cores"));
    free(shape);
    return text;
}

static char *why_unmatched(const curve *subject, const curve_set *others, const char *where)
{
    const curve *namesake = NULL;
    for (const curve *other = others->curves; other < others->curves + others->count; other++) {
        if (same_subject(other, subject))
            return format_text("the two have no grain in common");
        if (same_name(other, subject) && (!namesake || same_member(other, subject, "workers")))
            namesake = other;
    }
    if (!namesake)
        return format_text("not measured in %s", where);
    char *ours = describe_graph(subject);
    char *theirs = describe_graph(namesake);
    char *reason = format_text("different graphs: %s, but %s in %s", ours, theirs, where);
    free(ours);
    free(theirs);
    return reason;
}

static void skip(const comparison *c, const curve *subject, const curve_set *others,
                 const char *where)
{
    json_t *row = new_row(c, subject);
    char *reason = why_unmatched(subject, others, where);
    json_object_set_new(row, "reason", json_string(reason));
    free(reason);
    json_array_append_new(field_array(c->out, "skipped"), row);
}

/* Whether one of the first `count` curves of the set has the same subject. */
static bool is_among(const curve *subject, const curve_set *set, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (same_subject(&set->curves[i], subject))
            return true;
    return false;
}

static void compare_sets(const comparison *c, const curve_set sets[2], const char *const labels[2])
{
    for (size_t i = 0; i < sets[0].count; i++) {
        const curve *subject = &sets[0].curves[i];
        const curve *pair[2] = {0};
        if (is_among(subject, &sets[0], i))
            continue;
        if (choose_pair(c, subject, sets, pair))
            add_ratios_of(c, pair);
        else
            skip(c, subject, &sets[1], labels[1]);
    }
    for (size_t i = 0; i < sets[1].count; i++)
        if (!is_among(&sets[1].curves[i], &sets[1], i) &&
            !is_among(&sets[1].curves[i], &sets[0], sets[0].count))
            skip(c, &sets[1].curves[i], &sets[0], labels[0]);
}

/* `samples` are those of one probe in the base and in the run. */
static void add_cost_ratio(const comparison *c, const json_t *cost, json_t *const samples[2])
{
    double *values[2];
    double latencies[2];
    size_t counts[2];
    for (int side = 0; side < 2; side++) {
        values[side] = field_column(samples[side], "value");
        latencies[side] =
            field_number(cost, "cores") > 1 ? field_median(samples[side], "latency_ns") : NAN;
        counts[side] = json_array_size(samples[side]);
    }
    estimate ratio = stats_ratio(values[1], counts[1], values[0], counts[0]);
    json_t *row = json_pack("{si ss}", "run", c->run, "id", field_text(cost, "id"));
    field_set_number(row, "base_ns", stats_median(values[0], counts[0]));
    field_set_number(row, "value_ns", stats_median(values[1], counts[1]));
    field_set_estimate(row, "ratio", "ratio_ci", ratio);
    bool enough = counts[0] >= SAMPLES_TO_JUDGE_ALONE && counts[1] >= SAMPLES_TO_JUDGE_ALONE;
    judge(c, row, enough ? ratio.low : NAN, latencies);
    json_array_append_new(field_array(c->out, "costs"), row);
    free(values[0]);
    free(values[1]);
}

/* The run's samples of the probe: on one machine in the base's state, if it has any there. */
static json_t *matching_samples(const comparison *c, const probe_samples *all, const json_t *cost)
{
    const char *operation = field_text(cost, "operation");
    const char *implementation = field_text(cost, "implementation");
    for (int state = 0; c->same_machine && state < all->results->state_count; state++) {
        series alike = series_in_state(all, operation, implementation, state);
        if (series_count(alike) > 0 &&
            latencies_alike(series_median(alike, "latency_ns"), field_number(cost, "latency_ns")))
            return series_samples(alike);
    }
    return series_samples(series_of(all, operation, implementation));
}

static void compare_costs(const comparison *c, const results *base, const results *run)
{
    json_t *summary = json_object();
    costs_analyse(base, summary);
    probe_samples all[] = {probe_samples_index(base), probe_samples_index(run)};
    size_t i;
    const json_t *cost;
    json_array_foreach (json_object_get(summary, "costs"), i, cost) {
        series ours =
            series_of(&all[0], field_text(cost, "operation"), field_text(cost, "implementation"));
        json_t *samples[] = {series_samples(ours), matching_samples(c, &all[1], cost)};
        if (field_median(samples[0], "cores") == field_median(samples[1], "cores"))
            add_cost_ratio(c, cost, samples);
        json_decref(samples[0]);
        json_decref(samples[1]);
    }
    probe_samples_free(&all[0]);
    probe_samples_free(&all[1]);
    json_decref(summary);
}

static bool on_same_machine(const results *a, const results *b)
{
    json_t *pair = json_pack("[OO]", a->machine, b->machine);
    json_t *differences = machine_differences(pair, (const char *[]){"cpu", "topology", NULL});
    bool same = json_array_size(differences) == 0;
    json_decref(differences);
    json_decref(pair);
    return same;
}

static json_t *describe_run(const results *r, const curve_set *set, const char *label)
{
    json_t *curves = json_array();
    for (size_t i = 0; i < set->count && field_number(set->curves[i].identity, "state") == 0; i++)
        json_array_append_new(curves, curve_summary(&set->curves[i]));
    return json_pack("{ss sO so}", "label", label, "machine", r->machine, "curves", curves);
}

json_t *compare_runs(const results *runs, const char *const *labels, size_t count, double tolerance)
{
    static const char *const compared[] = {"cpu",  "topology", "system",       "limits",
                                           "cpus", "build",    "command_line", NULL};
    json_t *machines = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(machines, runs[i].machine);
    comparison c = {.out = json_pack("{s[] so s[] s[] s[]}", "runs", "differences",
                                     machine_differences(machines, compared), "ratios", "costs",
                                     "skipped"),
                    .tolerance = tolerance};
    json_decref(machines);

    curve_set base = curves_collect(&runs[0]);
    json_array_append_new(field_array(c.out, "runs"), describe_run(&runs[0], &base, labels[0]));
    for (size_t i = 1; i < count; i++) {
        curve_set set = curves_collect(&runs[i]);
        json_array_append_new(field_array(c.out, "runs"), describe_run(&runs[i], &set, labels[i]));
        c.run = (int)i;
        c.same_machine = on_same_machine(&runs[0], &runs[i]);
        compare_sets(&c, (curve_set[]){base, set}, (const char *[]){labels[0], labels[i]});
        curves_free(&set);
        compare_costs(&c, &runs[0], &runs[i]);
    }
    curves_free(&base);
    return c.out;
}
