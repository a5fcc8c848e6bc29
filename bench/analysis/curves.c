#include "analysis/curves.h"

#include "support/units.h"

#include <string.h>

static const uint64_t SEED = 1;

double sample_work(const sample *s)
{
    return s->serial_ns / s->segments;
}

double sample_efficiency(const sample *s)
{
    return s->serial_ns / ((double)s->graph.cores * s->wall_ns);
}

double sample_cost(const sample *s)
{
    return model_cost((model_point){sample_work(s), sample_efficiency(s)});
}

double *samples_values(sample_list samples, sample_fn *value)
{
    double *values = allocate(samples.count, sizeof *values);
    for (size_t i = 0; i < samples.count; i++)
        values[i] = value(samples.items[i]);
    return values;
}

double samples_median(sample_list samples, sample_fn *value)
{
    double *values = samples_values(samples, value);
    double median = stats_median(values, samples.count);
    free(values);
    return median;
}

/* ---- Grouping ---- */

/* A sample with what it is sorted by, so that the order of the lines makes no difference. */
typedef struct row {
    const sample *sample;
    int state;
    size_t scenario, variant, executor; /* their places in the plan */
} row;

/* After all that the plan lists, if it does not list this name. */
static size_t place_in(const text_list *names, const char *name)
{
    size_t place = 0;
    while (place < names->count && strcmp(names->items[place], name) != 0)
        place++;
    return place;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int first_difference(const int *orders, size_t count)
{
    size_t i = 0;
    while (i + 1 < count && orders[i] == 0)
        i++;
    return orders[i];
}

static int curve_order(const row *a, const row *b)
{
    const graph_id *x = &a->sample->graph;
    const graph_id *y = &b->sample->graph;
    const int orders[] = {
        ORDER(a->state, b->state),
        ORDER(a->scenario, b->scenario),
        strcmp(x->scenario, y->scenario),
        ORDER(a->variant, b->variant),
        strcmp(x->variant, y->variant),
        ORDER(x->workers, y->workers),
        ORDER(x->added_cost_ns, y->added_cost_ns),
        ORDER(x->cores, y->cores),
        strcmp(x->shape, y->shape),
        ORDER(a->executor, b->executor),
        strcmp(a->sample->executor, b->sample->executor),
    };
    return first_difference(orders, COUNT_OF(orders));
}

static int block_order(const sample *a, const sample *b)
{
    return a->round != b->round ? ORDER(a->round, b->round) : ORDER(a->block, b->block);
}

static int row_order(const void *left, const void *right)
{
    const sample *a = ((const row *)left)->sample;
    const sample *b = ((const row *)right)->sample;
    const int orders[] = {curve_order(left, right), ORDER(a->grain_ns, b->grain_ns),
                          block_order(a, b), ORDER(a->wall_ns, b->wall_ns)};
    return first_difference(orders, COUNT_OF(orders));
}

/* The format does not require a sample to say what its executor is. */
static const char *role_of(const sample *s)
{
    static const char *const peers[] = {"tbb", "openmp", "boost-fiber", "go"};
    if (*s->role)
        return s->role;
    for (size_t i = 0; i < COUNT_OF(peers); i++)
        if (strcmp(s->executor, peers[i]) == 0)
            return "peer";
    return strstr(s->executor, "fibers") ? "fibers" : "baseline";
}

static curve make_curve(const row *rows, size_t count)
{
    const sample *first = rows[0].sample;
    curve c = {.graph = first->graph,
               .state = rows[0].state,
               .executor = first->executor,
               .role = role_of(first)};
    c.uses_fibers = first->uses_fibers || strcmp(c.role, "fibers") == 0;
    double *latencies = allocate(count, sizeof *latencies);
    for (size_t i = 0; i < count;) {
        point p = {.grain_ns = rows[i].sample->grain_ns};
        do {
            APPEND(p.samples, rows[i].sample);
            latencies[i] = rows[i].sample->conditions.latency_ns;
        } while (++i < count && rows[i].sample->grain_ns == p.grain_ns);
        p.g_ns = samples_median(p.samples, sample_work);
        p.efficiency = (estimate){samples_median(p.samples, sample_efficiency), NAN, NAN};
        APPEND(c.points, p);
    }
    c.latency_ns = stats_median(latencies, count);
    for (size_t i = 0; i < count; i++)
        latencies[i] = rows[i].sample->conditions.far_latency_ns;
    c.far_latency_ns = stats_median(latencies, count);
    free(latencies);
    return c;
}

curve_list curves_collect(const results *r)
{
    row *rows = allocate(r->count, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < r->count; i++) {
        const sample *s = &r->samples[i];
        if (s->kind == SAMPLE_SWEEP && !sample_disturbance(s))
            rows[count++] =
                (row){s, results_state(r, s), place_in(&r->facts.scenarios, s->graph.scenario),
                      place_in(&r->facts.variants, s->graph.variant),
                      place_in(&r->facts.executors, s->executor)};
    }
    qsort(rows, count, sizeof *rows, row_order);

    curve_list curves = {0};
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && curve_order(&rows[start], &rows[end]) == 0)
            end++;
        APPEND(curves, make_curve(rows + start, end - start));
    }
    free(rows);
    return curves;
}

void curves_free(curve_list *curves)
{
    FOR_EACH (c, *curves) {
        FOR_EACH (p, c->points) {
            free(p->samples.items);
            free(p->metrics.items);
        }
        free(c->points.items);
    }
    free(curves->items);
}

const point *curve_point(const curve *c, double grain_ns)
{
    FOR_EACH (p, c->points)
        if (p->grain_ns == grain_ns)
            return p;
    return NULL;
}

const curve *curve_of(const curve_list *curves, const graph_id *graph, int state,
                      const char *executor)
{
    FOR_EACH (c, *curves)
        if (c->state == state && strcmp(c->executor, executor) == 0 &&
            same_graph_id(&c->graph, graph))
            return c;
    return NULL;
}

curve_list curves_of_graph(const curve_list *curves, size_t first)
{
    curve_list part = {curves->items + first, 1};
    while (first + part.count < curves->count &&
           part.items[part.count].state == part.items->state &&
           same_graph_id(&part.items[part.count].graph, &part.items->graph))
        part.count++;
    return part;
}

bool is_uneven(const char *variant)
{
    return strncmp(variant, "imbalance ", strlen("imbalance ")) == 0 && !strchr(variant, ',') &&
           strcmp(variant, "imbalance 1") != 0;
}

const char *uneven_variant(const curve_list *curves, const char *scenario)
{
    FOR_EACH (c, *curves)
        if (strcmp(c->graph.scenario, scenario) == 0 && is_uneven(c->graph.variant))
            return c->graph.variant;
    return NULL;
}

const char *graph_title(const graph_id *g)
{
    return lasting_format("%s%s%s%s%s, %s%ld core%s", g->scenario, *g->variant ? ", " : "",
                          g->variant, g->added_cost_ns > 0 ? ", added cost " : "",
                          g->added_cost_ns > 0 ? show_duration(g->added_cost_ns).text : "",
                          g->workers != g->cores ? lasting_format("%ld workers on ", g->workers)
                                                 : "",
                          g->cores, g->cores == 1 ? "" : "s");
}

const char *place_of(const char *scenario, const char *variant)
{
    return lasting_format("%s%s", is_uneven(variant) ? "uneven " : "", scenario);
}

bool uses_siblings(const results *r, const graph_id *graph)
{
    return r->facts.cpus > 0 && (size_t)graph->cores > r->facts.cpus;
}

void pair_points(const point *a, const point *b, sample_list paired[2])
{
    for (size_t i = 0, j = 0; a && b && i < a->samples.count && j < b->samples.count;) {
        int order = block_order(a->samples.items[i], b->samples.items[j]);
        if (order == 0) {
            APPEND(paired[0], a->samples.items[i]);
            APPEND(paired[1], b->samples.items[j]);
        }
        i += order <= 0;
        j += order >= 0;
    }
}

/* ---- Resampling ---- */

/* A block gives a curve one sample, so resampling a point's samples resamples whole blocks. The
 * efficiency carries the noise of both T and W; g only places the point, and stays as it is. */
resampled points_resample(const point *points, size_t count, uint64_t seed)
{
    resampled r = {.count = count};
    r.measured = allocate(count, sizeof *r.measured);
    r.again = allocate(count * STATS_RESAMPLES, sizeof *r.again);
    for (size_t p = 0; p < count; p++) {
        sample_list samples = points[p].samples;
        double *efficiencies = samples_values(samples, sample_efficiency);
        double medians[STATS_RESAMPLES];
        stats_resampled_medians(efficiencies, samples.count, random_next(&seed), medians);
        r.measured[p] = (model_point){samples_median(samples, sample_work),
                                      stats_median(efficiencies, samples.count)};
        for (size_t i = 0; i < STATS_RESAMPLES; i++)
            r.again[i * count + p] = (model_point){r.measured[p].g_ns, medians[i]};
        r.has_interval |= samples.count > 1;
        free(efficiencies);
    }
    return r;
}

void resampled_free(resampled *r)
{
    free(r->measured);
    free(r->again);
}

double figure_efficiency(const model_point *points, size_t count)
{
    (void)count;
    return points[0].efficiency;
}

double figure_cost(const model_point *points, size_t count)
{
    (void)count;
    return model_cost(points[0]);
}

double figure_fitted_cost(const model_point *points, size_t count)
{
    return model_fit_line(points, count).c_ns;
}

static double figure_slope(const model_point *points, size_t count)
{
    return model_fit_line(points, count).slope;
}

static double figure_model_error(const model_point *points, size_t count)
{
    return count > 1 ? model_fit_constant(points, count).error : NAN;
}

static double figure_g50(const model_point *points, size_t count)
{
    return model_crossing(points, count, 0.5);
}

double figure_g90(const model_point *points, size_t count)
{
    return model_crossing(points, count, 0.9);
}

static double evaluate(const resampled *r, figure_fn *figure, double *again)
{
    for (size_t i = 0; i < STATS_RESAMPLES; i++)
        again[i] = r->has_interval ? figure(r->again + i * r->count, r->count) : NAN;
    return figure(r->measured, r->count);
}

static estimate figure_estimate(const resampled *r, figure_fn *figure)
{
    double again[STATS_RESAMPLES];
    double value = evaluate(r, figure, again);
    return stats_interval(value, again, STATS_RESAMPLES);
}

estimate figure_ratio(const resampled *a, const resampled *b, figure_fn *figure)
{
    double above[STATS_RESAMPLES];
    double below[STATS_RESAMPLES];
    double a_value = evaluate(a, figure, above);
    double b_value = evaluate(b, figure, below);
    if (!isfinite(a_value) || !isfinite(b_value))
        return NO_ESTIMATE;
    return stats_ratio_interval(a_value, above, b_value, below);
}

/* ---- Figures ---- */

static double ceiling(const sample *s)
{
    return s->ceiling;
}

static double thread_count(const sample *s)
{
    return s->threads;
}

static double suspended_share(const sample *s)
{
    return s->waits > 0 ? s->suspensions / s->waits : NAN;
}

static double cpu_per_segment(const sample *s)
{
    return s->cpu_ns / s->segments;
}

static double switches_per_segment(const sample *s)
{
    return s->kernel_switches / s->segments;
}

static double median_metric(sample_list samples, const char *name)
{
    double *values = allocate(samples.count, sizeof *values);
    size_t count = 0;
    FOR_EACH (s, samples)
        for (size_t i = 0; i < (*s)->metric_count && count < samples.count; i++)
            if (strcmp((*s)->metrics[i].name, name) == 0)
                values[count++] = (*s)->metrics[i].value;
    double median = stats_median(values, count);
    free(values);
    return median;
}

static void analyse_point(point *p, double cores)
{
    resampled r = points_resample(p, 1, SEED);
    estimate e = p->efficiency = figure_estimate(&r, figure_efficiency);
    resampled_free(&r);
    p->c_ns = (estimate){model_cost((model_point){p->g_ns, e.value}),
                         model_cost((model_point){p->g_ns, e.high}),
                         model_cost((model_point){p->g_ns, e.low})};
    p->speedup = (estimate){e.value * cores, e.low * cores, e.high * cores};
    p->ceiling = samples_median(p->samples, ceiling);
    p->threads = samples_median(p->samples, thread_count);
    p->suspended_share = samples_median(p->samples, suspended_share);
    p->cpu_ns = samples_median(p->samples, cpu_per_segment);
    p->kernel_switches = samples_median(p->samples, switches_per_segment);
    const sample *first = p->samples.items[0];
    for (size_t i = 0; i < first->metric_count; i++)
        APPEND(p->metrics,
               {first->metrics[i].name, median_metric(p->samples, first->metrics[i].name)});
}

static crossing find_crossing(const curve *c, const resampled *r, figure_fn *figure, double level)
{
    crossing x = {.g_ns = figure_estimate(r, figure),
                  .above = model_first_above(r->measured, r->count, level),
                  .samples = SIZE_MAX};
    x.kind = x.above == 0 ? AT_MOST : x.above == r->count ? NOT_REACHED : CROSSES;
    for (size_t i = x.above - (x.above > 0); i <= x.above && i < r->count; i++)
        if (c->points.items[i].samples.count < x.samples)
            x.samples = c->points.items[i].samples.count;
    return x;
}

void curve_find_g90(curve *c)
{
    resampled r = points_resample(c->points.items, c->points.count, SEED);
    c->g90 = find_crossing(c, &r, figure_g90, 0.9);
    resampled_free(&r);
}

void curve_analyse(curve *c)
{
    resampled r = points_resample(c->points.items, c->points.count, SEED);
    c->c_ns = figure_estimate(&r, figure_fitted_cost);
    c->slope = figure_estimate(&r, figure_slope);
    /* A line passes through any two points. */
    c->fit_error = r.count > 2 ? model_fit_line(r.measured, r.count).error : NAN;
    c->model_c_ns = model_fit_constant(r.measured, r.count).c_ns;
    c->model_error = figure_estimate(&r, figure_model_error);
    c->g50 = find_crossing(c, &r, figure_g50, 0.5);
    c->g90 = find_crossing(c, &r, figure_g90, 0.9);
    resampled_free(&r);
    /* Task Bench's granularity is P T / N, which is twice g where e is a half. A curve that starts
     * above a half gives only a bound, and that holds all the more. */
    c->metg_ns = (estimate){2 * c->g50.g_ns.value, 2 * c->g50.g_ns.low, 2 * c->g50.g_ns.high};

    double *shares = allocate(c->points.count, sizeof *shares);
    c->threads = NAN;
    FOR_EACH (p, c->points) {
        analyse_point(p, (double)c->graph.cores);
        shares[p - c->points.items] = p->suspended_share;
        c->threads = fmax(c->threads, p->threads);
    }
    c->suspended_share = stats_median(shares, c->points.count);
    free(shares);
}
