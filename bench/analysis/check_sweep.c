/* The measurements of the claims that rest on the granularity sweep. */
#include "analysis/claims.h"

#include "analysis/curves.h"
#include "support/fields.h"
#include "support/units.h"

#include <string.h>

/* No sample tells a smaller share of a cost from none. */
static const double FINEST_RATIO = 0.01;

/* The subject's curve in the commonest state that has one, or NULL. */
static const curve *any_curve(const evidence *e, subject s)
{
    const curve *c = NULL;
    for (int state = 0; state < e->results->state_count && !c; state++)
        c = subject_curve(e->curves, s, state);
    return c;
}

/* ---- Whole curves ---- */

/* The efficiency that the graph leaves to any executor at that grain. The tails of a wavefront are
 * one chain, and between two of them a cache line crosses at least to the nearest core. */
static double allowed_efficiency(const curve *c, double g_ns)
{
    double allowed = NAN;
    FOR_EACH (p, c->points)
        FOR_EACH (of, p->samples)
            allowed = fmax(allowed, (*of)->ceiling);
    if (strcmp(c->graph.scenario, "wavefront") != 0)
        return allowed;
    json_t *shape = json_loads(c->graph.shape, 0, NULL);
    double tails_ns = g_ns / field_number(shape, "width");
    json_decref(shape);
    return fmin(allowed, g_ns / (tails_ns + (double)c->graph.cores * c->latency_ns));
}

static finding g90_of(const evidence *e, const curve *c)
{
    wish_crossing(e->wishes, c);
    estimate g90 = c->g90.g_ns;
    finding f = found(g90, c->g90.samples);
    if (c->g90.kind == AT_MOST) {
        f.measured = (estimate){NAN, 0, g90.high};
        f.detail = "above 90% from the finest grain swept";
        if (isinf(g90.high))
            f = demoted(found(NO_ESTIMATE, f.samples), DOUBTFUL,
                        "the coarsest grain swept may lie below 90%");
    } else if (c->g90.kind == NOT_REACHED) {
        const point *last = &c->points.items[c->points.count - 1];
        f.measured = (estimate){NAN, fmin(last->g_ns, g90.low), INFINITY};
        f.detail = lasting_format("not reached: %s at the coarsest grain swept",
                                  show_percent(last->efficiency.value).text);
    }
    return f;
}

/* On the most cores at which the graph itself allows the claim. Two are always judged. */
finding measure_g90(const evidence *e, subject s)
{
    const curve *most = subject_curve(e->curves, s, 0);
    if (!most)
        return not_swept(s);
    double g_ns = claimed_value("g90", s.name);
    const curve *c = most;
    while (s.cores > 2 && (!c || allowed_efficiency(c, g_ns) < 0.9)) {
        s.cores--;
        c = subject_curve(e->curves, s, 0);
    }
    if (c == most)
        return g90_of(e, c);

    const char *why =
        lasting_format("on %ld cores the graph itself allows only %s at %s", most->graph.cores,
                       show_percent(allowed_efficiency(most, g_ns)).text, show_duration(g_ns).text);
    if (!c)
        return demoted((finding){.measured = NO_ESTIMATE}, UNTESTABLE, why);
    finding f = g90_of(e, c);
    f.cores = s.cores;
    f.detail = f.detail ? lasting_format("%s; %s", f.detail, why) : why;
    return f;
}

/* ---- One grain, block by block ---- */

/* A figure for each block, for one executor and for the one that it is compared with. */
typedef struct blocks {
    size_t count;
    double *its, *others;
} blocks;

typedef struct pairing {
    const char *other;
    double grain_ns;
    sample_fn *figure;
    finding (*judge)(blocks b);
} pairing;

static blocks pair_blocks(const curve *its, const curve *others, pairing p)
{
    sample_list paired[2] = {0};
    if (its && others)
        pair_points(curve_point(its, p.grain_ns), curve_point(others, p.grain_ns), paired);
    blocks b = {paired[0].count, samples_values(paired[0], p.figure),
                samples_values(paired[1], p.figure)};
    free(paired[0].items);
    free(paired[1].items);
    return b;
}

static finding compare(const evidence *e, subject s, pairing p)
{
    subject other = s;
    other.name = p.other;
    const curve *sides[] = {any_curve(e, s), any_curve(e, other)};
    if (!sides[0] || !sides[1])
        return not_swept(sides[0] ? other : s);
    wish_grain(e->wishes, sides[0], p.grain_ns);
    wish_grain(e->wishes, sides[1], p.grain_ns);

    finding f = demoted(
        (finding){.measured = NO_ESTIMATE}, UNMEASURED,
        lasting_format("this run has no usable sample at g = %s", show_duration(p.grain_ns).text));
    for (int state = 0; state < e->results->state_count && f.samples < ENOUGH_SAMPLES; state++) {
        blocks b = pair_blocks(subject_curve(e->curves, s, state),
                               subject_curve(e->curves, other, state), p);
        if (b.count > f.samples) {
            f = p.judge(b);
            f.state = state;
        }
        free(b.its);
        free(b.others);
    }
    return f;
}

static finding beside_medians(estimate measured, blocks b, shown (*show)(double))
{
    finding f = found(measured, b.count);
    f.detail = lasting_format("%s against %s", show(stats_median(b.its, b.count)).text,
                              show(stats_median(b.others, b.count)).text);
    return f;
}

/* Taken upside down, since the cheaper one's c can be zero or less. The ratio is then unbounded. */
static finding cost_ratio(blocks b)
{
    estimate inverse = stats_paired_ratio(b.others, b.its, b.count);
    estimate measured = {1 / inverse.value, 1 / inverse.high, 1 / inverse.low};
    if (inverse.low <= 0)
        measured = (estimate){NAN, 1 / fmax(inverse.high, FINEST_RATIO), INFINITY};
    return beside_medians(measured, b, show_duration);
}

static finding efficiency_gap(blocks b)
{
    double *gaps = allocate(b.count, sizeof *gaps);
    for (size_t i = 0; i < b.count; i++)
        gaps[i] = b.its[i] - b.others[i];
    estimate gap = stats_median_estimate(gaps, b.count);
    free(gaps);
    return beside_medians(gap, b, show_percent);
}

static finding own_median(blocks b)
{
    estimate median = stats_median_estimate(b.its, b.count);
    return isnan(median.value) ? demoted(found(median, b.count), UNTESTABLE,
                                         "its samples do not count calls or switches")
                               : found(median, b.count);
}

static double kernel_entries(const sample *s)
{
    return fmax(s->futex_calls, s->kernel_switches) / s->segments;
}

finding measure_thread_per_task(const evidence *e, subject s)
{
    return compare(e, s, (pairing){"pool", 10e3, sample_cost, cost_ratio});
}

finding measure_pool_loss(const evidence *e, subject s)
{
    return compare(e, s, (pairing){"pool", 10e3, sample_efficiency, efficiency_gap});
}

finding measure_elastic_loss(const evidence *e, subject s)
{
    return compare(e, s, (pairing){"pool-elastic", 10e3, sample_efficiency, efficiency_gap});
}

finding measure_kernel_entries(const evidence *e, subject s)
{
    return compare(e, s, (pairing){s.name, 1e3, kernel_entries, own_median});
}

finding measure_coarse_gap(const evidence *e, subject s)
{
    return compare(e, s, (pairing){"pool", 1e6, sample_efficiency, efficiency_gap});
}
