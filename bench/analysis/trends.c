/* The probes that come in families: indirect cost, wake latency and spinning. And Amdahl's law. */
#include "analysis/summarise.h"

#include "runner/operations.h"

#include <string.h>

static const char *const task_kinds[] = {"threads", "fibers", "fibers-shared"};

static const double PARALLEL_FRACTION = 0.95;
enum { POINTS_PER_DECADE = 6, FIRST_DECADE = 1, LAST_DECADE = 7 };

/* A percentile is given only if there are enough delays for one to lie beyond it. */
static void add_percentiles(trend_point *p, series s)
{
    LIST(double) delays = {0};
    FOR_EACH (taken, s.samples)
        for (size_t i = 0; i < (*taken)->delay_count; i++)
            APPEND(delays, (*taken)->delays_ns[i]);
    p->delays = (double)delays.count;
    p->p50_ns = stats_median(delays.items, delays.count);
    p->p90_ns = delays.count >= 10 ? stats_quantile(delays.items, delays.count, 0.9) : NAN;
    p->p99_ns = delays.count >= 100 ? stats_quantile(delays.items, delays.count, 0.99) : NAN;
    free(delays.items);
}

/* A point for each operation of the family that was measured. */
static void add_family(trend_list *trends, const probe_index *probes, const char *family,
                       const char *kind)
{
    trend t = {.executor = kind};
    for (const struct operation *o = operations; o < operations + operation_count; o++) {
        if (strcmp(o->family, family) != 0)
            continue;
        series s = series_of(probes, o->name, kind);
        if (s.samples.count == 0)
            continue;
        trend_point p = {.x = o->flags & PER_CORE ? o->parties : (double)o->parameter,
                         .value = series_estimate(s, MEMBER(value))};
        add_percentiles(&p, s);
        APPEND(t.points, p);
    }
    if (t.points.count)
        APPEND(*trends, t);
}

/* The parallel part is cut into sections, each of which pays for one dependency. */
static double amdahl(double section_ns, double c_ns, double cores)
{
    return 1 / (1 - PARALLEL_FRACTION + PARALLEL_FRACTION * (1 + c_ns / section_ns) / cores);
}

static trend amdahl_trend(const char *kind, estimate c, double cores, bool measured)
{
    trend t = {kind, {0}, cores, PARALLEL_FRACTION, measured, c};
    for (int i = FIRST_DECADE * POINTS_PER_DECADE; i <= LAST_DECADE * POINTS_PER_DECADE; i++) {
        double section_ns = round(pow(10, (double)i / POINTS_PER_DECADE));
        APPEND(t.points,
               {.x = section_ns,
                .value = {amdahl(section_ns, c.value, cores), amdahl(section_ns, c.high, cores),
                          amdahl(section_ns, c.low, cores)}});
    }
    return t;
}

static void add_amdahl(trend_list *trends, series ring)
{
    static const double larger_machines[] = {8, 64};
    if (ring.samples.count == 0)
        return;
    estimate c = series_estimate(ring, MEMBER(value));
    double cores = (double)series_cores(ring);
    APPEND(*trends, amdahl_trend(ring.implementation, c, cores, true));
    for (size_t i = 0; i < COUNT_OF(larger_machines); i++)
        if (larger_machines[i] > cores)
            APPEND(*trends, amdahl_trend(ring.implementation, c, larger_machines[i], false));
}

void add_trends(summary *s, const probe_index *probes)
{
    for (size_t k = 0; k < COUNT_OF(task_kinds); k++) {
        add_family(&s->indirect_cost, probes, "indirect", task_kinds[k]);
        add_family(&s->wake_latency, probes, "idle", task_kinds[k]);
        add_amdahl(&s->amdahl, series_of(probes, "ring", task_kinds[k]));
    }
    add_family(&s->spinning, probes, "spinning", "threads");
}
