#include "analysis/compare.h"

#include "analysis/curves.h"
#include "analysis/summarise.h"
#include "support/units.h"

#include <string.h>

/* A run has hundreds of points and operations, so each is judged only on this many samples. */
enum { SAMPLES_TO_JUDGE_ALONE = 5 };
static const double NOISE_OF_G = 0.03;
static const double SAME_STATE_WEIGHT = 5;

/* One later run against the base. */
typedef struct match {
    comparison *out;
    const compared_run *base, *later;
    size_t run;
    double tolerance;
    bool same_machine;
} match;

/* `least` is the ratio that is certain, or NAN if there is no telling. The latencies are NAN where
 * they do not matter. */
static void add_change(const match *m, change c, double least, double base_latency_ns,
                       double latency_ns)
{
    /* A change of state alone can move a cost a hundredfold, by turning spins into sleeps. */
    c.across_states = m->same_machine && !latencies_alike(base_latency_ns, latency_ns);
    c.judged = !c.across_states && !isnan(least);
    c.regression = c.judged && least > 1 + m->tolerance;
    c.run = m->run;
    APPEND(m->out->changes, c);
}

/* ---- Curves ---- */

static bool same_name(const curve *a, const curve *b)
{
    return !strcmp(a->executor, b->executor) && !strcmp(a->graph.scenario, b->graph.scenario);
}

/* --add-cost is left out: it changes the executor, not the graph, and is how a gate is tried. */
static bool same_subject(const curve *a, const curve *b)
{
    return same_name(a, b) && strcmp(a->graph.shape, b->graph.shape) == 0 &&
           a->graph.workers == b->graph.workers && a->graph.cores == b->graph.cores;
}

static double crossing_latency(const curve *of)
{
    return of->graph.cores > 1 ? of->latency_ns : NAN;
}

/* `grain_ns` is NAN for the fit over all the `count` points. */
static void compare_points(const match *m, const curve *const pair[2], const point *before,
                           const point *after, size_t count, double grain_ns)
{
    resampled base = points_resample(before, count, 1);
    resampled run = points_resample(after, count, 2);
    change c = {.curve = pair[0],
                .grain_ns = grain_ns,
                .base_ns = figure_fitted_cost(base.measured, count),
                .value_ns = figure_fitted_cost(run.measured, count),
                .ratio = figure_ratio(&run, &base, figure_fitted_cost)};

    /* A c that is lost in the noise of g, at a single point or because it is next to nothing, is
     * judged by the whole time of the finest point, which cannot grow more than c does. */
    double least = c.ratio.low;
    if (!isnan(grain_ns) || isnan(least) || c.base_ns < NOISE_OF_G * base.measured[0].g_ns)
        least = figure_ratio(&base, &run, figure_efficiency).low;
    if (!isnan(grain_ns) && (before->samples.count < SAMPLES_TO_JUDGE_ALONE ||
                             after->samples.count < SAMPLES_TO_JUDGE_ALONE))
        least = NAN;
    add_change(m, c, least, crossing_latency(pair[0]), crossing_latency(pair[1]));
    resampled_free(&base);
    resampled_free(&run);
}

static void compare_pair(const match *m, const curve *const pair[2])
{
    point *before = allocate(pair[0]->points.count, sizeof *before);
    point *after = allocate(pair[0]->points.count, sizeof *after);
    size_t count = 0;
    FOR_EACH (p, pair[0]->points) {
        const point *other = curve_point(pair[1], p->grain_ns);
        if (other) {
            before[count] = *p;
            after[count++] = *other;
        }
    }
    compare_points(m, pair, before, after, count, NAN);
    for (size_t i = 0; i < count; i++)
        compare_points(m, pair, &before[i], &after[i], 1, before[i].grain_ns);
    free(before);
    free(after);
}

/* By count, at the grains that both have. */
static double samples_in_common(const curve *a, const curve *b)
{
    double samples = 0;
    FOR_EACH (p, a->points) {
        const point *other = curve_point(b, p->grain_ns);
        samples += other ? fmin((double)p->samples.count, (double)other->samples.count) : 0;
    }
    return samples;
}

/* Of the subject's curves in all states, the pair with the most samples. On one machine a pair of
 * one state goes first, unless it is a mere sliver. False if no two share a grain. */
static bool choose_pair(const match *m, const curve *subject, const curve *pair[2])
{
    double best = 0;
    FOR_EACH (a, m->base->curves) {
        if (!same_subject(a, subject))
            continue;
        FOR_EACH (b, m->later->curves) {
            double score = same_subject(a, b) ? samples_in_common(a, b) : 0;
            if (m->same_machine && latencies_alike(crossing_latency(a), crossing_latency(b)))
                score *= SAME_STATE_WEIGHT;
            if (score > best) {
                best = score;
                pair[0] = a;
                pair[1] = b;
            }
        }
    }
    return pair[0] != NULL;
}

static const char *describe_graph(const graph_id *g)
{
    return lasting_format("shape %s, workers %ld, cores %ld", g->shape, g->workers, g->cores);
}

static const char *why_unmatched(const curve *subject, const compared_run *in)
{
    const curve *namesake = NULL;
    FOR_EACH (other, in->curves) {
        if (same_subject(other, subject))
            return "the two have no grain in common";
        if (same_name(other, subject) &&
            (!namesake || other->graph.workers == subject->graph.workers))
            namesake = other;
    }
    if (!namesake)
        return lasting_format("not measured in %s", in->label);
    return lasting_format("different graphs: %s, but %s in %s", describe_graph(&subject->graph),
                          describe_graph(&namesake->graph), in->label);
}

/* The subject's first curve in the run, or NULL. */
static const curve *first_of(const curve *subject, const compared_run *in)
{
    FOR_EACH (c, in->curves)
        if (same_subject(c, subject))
            return c;
    return NULL;
}

typedef struct grain_range {
    double finest_ns, coarsest_ns;
} grain_range;

static grain_range range_of(const curve *subject, const compared_run *in)
{
    grain_range range = {INFINITY, 0};
    FOR_EACH (c, in->curves) {
        if (same_subject(c, subject)) {
            range.finest_ns = fmin(range.finest_ns, c->points.items[0].grain_ns);
            range.coarsest_ns =
                fmax(range.coarsest_ns, c->points.items[c->points.count - 1].grain_ns);
        }
    }
    return range;
}

/* Grains in between may differ, since each run adds its own around a crossing. */
static void note_shorter_sweep(const match *m, const curve *subject)
{
    grain_range before = range_of(subject, m->base);
    grain_range after = range_of(subject, m->later);
    bool fine = after.finest_ns > before.finest_ns;
    if (fine || after.coarsest_ns < before.coarsest_ns)
        APPEND(m->out->skipped,
               {m->run, subject, NULL,
                lasting_format("not measured %s %s in %s", fine ? "below" : "above",
                               show_duration(fine ? after.finest_ns : after.coarsest_ns).text,
                               m->later->label),
                true});
}

static void compare_curves(const match *m)
{
    FOR_EACH (subject, m->base->curves) {
        const curve *pair[2] = {0};
        if (first_of(subject, m->base) != subject)
            continue;
        if (choose_pair(m, subject, pair)) {
            compare_pair(m, pair);
            note_shorter_sweep(m, subject);
        } else {
            APPEND(m->out->skipped,
                   {m->run, subject, NULL, why_unmatched(subject, m->later), true});
        }
    }
    FOR_EACH (subject, m->later->curves)
        if (first_of(subject, m->later) == subject && !first_of(subject, m->base))
            APPEND(m->out->skipped,
                   {m->run, subject, NULL, why_unmatched(subject, m->base), false});
}

/* ---- Probes ---- */

static double series_latency(series s)
{
    return series_cores(s) > 1 ? series_median(s, MEMBER(conditions.latency_ns)) : NAN;
}

static void compare_series(const match *m, const char *id, series before, series after)
{
    double *base = series_values(before, MEMBER(value));
    double *run = series_values(after, MEMBER(value));
    change c = {.id = id,
                .grain_ns = NAN,
                .base_ns = stats_median(base, before.samples.count),
                .value_ns = stats_median(run, after.samples.count),
                .ratio = stats_ratio(run, after.samples.count, base, before.samples.count)};
    bool enough = before.samples.count >= SAMPLES_TO_JUDGE_ALONE &&
                  after.samples.count >= SAMPLES_TO_JUDGE_ALONE;
    add_change(m, c, enough ? c.ratio.low : NAN, series_latency(before), series_latency(after));
    free(base);
    free(run);
}

/* The later run's samples of the probe: on one machine in the base's state, if it has any there,
 * and else in the state that has the most. */
static series matching_series(const match *m, const probe_index *probes, series base)
{
    series best = {0};
    for (int state = 0; state < probes->state_count; state++) {
        series s = series_in_state(probes, base.operation, base.implementation, state);
        if (m->same_machine && s.samples.count &&
            latencies_alike(series_latency(s), series_latency(base)))
            return s;
        best = s.samples.count > best.samples.count ? s : best;
    }
    return best;
}

static void compare_costs(const match *m)
{
    probe_index base = probe_index_make(m->base->results);
    probe_index later = probe_index_make(m->later->results);
    cost_list costs = {0};
    add_costs(&costs, &base);
    FOR_EACH (c, costs) {
        if (!c->leads)
            continue;
        series before = series_in_state(&base, c->operation, c->implementation, c->state);
        series after = matching_series(m, &later, before);
        if (series_cores(after) == series_cores(before))
            compare_series(m, c->id, before, after);
        else
            APPEND(m->out->skipped,
                   {m->run, NULL, c->id,
                    lasting_format("not measured %sin %s",
                                   after.samples.count ? "on as many cores " : "", m->later->label),
                    strcmp(c->role, "reference") != 0}); /* no gate is about those */
    }
    free(costs.items);
    probe_index_free(&base);
    probe_index_free(&later);
}

/* ---- Runs ---- */

static json_t *differences_in(const results *const *runs, size_t count, const char *const *members)
{
    json_t *records = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(records, runs[i]->machine);
    json_t *differences = machine_differences(records, members);
    json_decref(records);
    return differences;
}

static bool on_same_machine(const results *a, const results *b)
{
    json_t *differences =
        differences_in((const results *[]){a, b}, 2, (const char *[]){"cpu", "topology", NULL});
    bool same = json_array_size(differences) == 0;
    json_decref(differences);
    return same;
}

run_tally tally_run(const comparison *c, size_t run)
{
    run_tally t = {0};
    double log_sum = 0;
    double log_count = 0;
    FOR_EACH (ch, c->changes) {
        if (ch->run != run)
            continue;
        t.changes++;
        t.judged += ch->judged;
        t.regressions += ch->regression;
        t.costs += isnan(ch->grain_ns) != 0;
        if (isnan(ch->grain_ns) && ch->ratio.value > 0 && !ch->across_states) {
            log_sum += log(ch->ratio.value);
            log_count++;
        }
    }
    FOR_EACH (u, c->skipped)
        t.missing += u->run == run && u->missing;
    t.mean_ratio = log_count > 0 ? exp(log_sum / log_count) : NAN;
    return t;
}

static const char *sentence_on(const match *m)
{
    run_tally t = tally_run(m->out, m->run);
    return lasting_format(
        "%s against %s: %zu cost%s compared%s%s. %s%s", m->later->label, m->base->label, t.costs,
        t.costs == 1 ? "" : "s",
        isnan(t.mean_ratio) ? "" : "; the geometric mean of the ratios is ",
        isnan(t.mean_ratio) ? "" : show_number(t.mean_ratio).text,
        t.judged ? lasting_format("Significantly worse by more than %s: %zu of %zu figures.",
                                  show_percent(m->tolerance).text, t.regressions, t.judged)
                 : "None could be judged.",
        t.missing ? lasting_format(" Of the base's curves and operations it lacks %zu.", t.missing)
                  : "");
}

comparison compare_runs(const results *runs, const char *const *labels, size_t count,
                        double tolerance)
{
    static const char *const compared[] = {"cpu",   "topology",    "system",       "limits", "cpus",
                                           "build", "environment", "command_line", NULL};
    comparison c = {0};
    const results **each = allocate(count, sizeof *each);
    for (size_t i = 0; i < count; i++) {
        each[i] = &runs[i];
        APPEND(c.runs, {labels[i], &runs[i], curves_collect(&runs[i])});
        FOR_EACH (of, c.runs.items[i].curves)
            if (of->state == 0)
                curve_analyse(of);
    }
    c.differences = differences_in(each, count, compared);
    free(each);
    for (size_t i = 1; i < count; i++) {
        match m = {&c, c.runs.items, &c.runs.items[i],
                   i,  tolerance,    on_same_machine(runs, &runs[i])};
        compare_curves(&m);
        compare_costs(&m);
        APPEND(c.answer, sentence_on(&m));
    }
    return c;
}

void comparison_free(comparison *c)
{
    FOR_EACH (run, c->runs)
        curves_free(&run->curves);
    json_decref(c->differences);
    free(c->runs.items);
    free(c->changes.items);
    free(c->skipped.items);
    free(c->answer.items);
    *c = (comparison){0};
}
