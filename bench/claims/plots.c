/* The figures behind the plots of indirect cost, wake latency, spinning and Amdahl's law. */
#include "claims/claims.h"

#include "runner/operations.h"
#include "support/fail.h"
#include "support/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const task_kinds[] = {"threads", "fibers", "fibers-shared"};

static const double PARALLEL_FRACTION = 0.95;
enum { POINTS_PER_DECADE = 6, FIRST_DECADE = 1, LAST_DECADE = 7 };

typedef void describe_fn(json_t *point, const struct operation *operation, series s);

/* A point for each operation of the family that was measured. */
static json_t *points_of(const evidence *e, const char *family, const char *kind,
                         describe_fn *describe)
{
    json_t *points = json_array();
    for (size_t i = 0; i < operation_count; i++) {
        if (strcmp(operations[i].family, family) != 0)
            continue;
        series s = series_of(&e->probes, operations[i].name, kind);
        if (series_count(s) == 0)
            continue;
        json_t *point = json_object();
        describe(point, &operations[i], s);
        json_array_append_new(points, point);
    }
    return points;
}

static void add_lines(json_t *lines, const evidence *e, const char *family, describe_fn *describe)
{
    for (size_t k = 0; k < COUNT_OF(task_kinds); k++) {
        json_t *points = points_of(e, family, task_kinds[k], describe);
        if (json_array_size(points) > 0)
            json_array_append_new(
                lines, json_pack("{ss sO}", "executor", task_kinds[k], "points", points));
        json_decref(points);
    }
}

static void describe_indirect(json_t *point, const struct operation *operation, series s)
{
    field_set_number(point, "bytes", (double)operation->parameter);
    field_set_estimate(point, "ns", "ci_ns", series_estimate(s, "value"));
}

static void describe_spinning(json_t *point, const struct operation *operation, series s)
{
    field_set_number(point, "threads_per_core", operation->parties);
    field_set_estimate(point, "efficiency", "ci", series_estimate(s, "value"));
}

/* A percentile is given only if there are enough delays for one to lie beyond it. */
static void describe_wake(json_t *point, const struct operation *operation, series s)
{
    json_t *samples = series_samples(s);
    json_t *pooled = json_array();
    size_t i;
    json_t *item;
    json_array_foreach (samples, i, item)
        json_array_extend(pooled, json_object_get(item, "delays_ns"));
    size_t count = json_array_size(pooled);
    double *delays = allocate(count, sizeof *delays);
    json_array_foreach (pooled, i, item)
        delays[i] = json_is_number(item) ? json_number_value(item) : NAN;

    field_set_number(point, "idle_ns", (double)operation->parameter);
    field_set_number(point, "count", (double)count);
    field_set_number(point, "p50_ns", stats_median(delays, count));
    field_set_number(point, "p90_ns", count >= 10 ? stats_quantile(delays, count, 0.9) : NAN);
    field_set_number(point, "p99_ns", count >= 100 ? stats_quantile(delays, count, 0.99) : NAN);
    free(delays);
    json_decref(pooled);
    json_decref(samples);
}

/* The parallel part is cut into sections, each of which pays for one dependency. */
static double amdahl(double section_ns, double c_ns, double cores)
{
    return 1 / (1 - PARALLEL_FRACTION + PARALLEL_FRACTION * (1 + c_ns / section_ns) / cores);
}

static json_t *amdahl_line(const char *kind, estimate c, double cores, bool measured)
{
    json_t *line = json_pack("{ss sb}", "executor", kind, "measured_cores", measured);
    field_set_number(line, "cores", cores);
    field_set_number(line, "parallel_fraction", PARALLEL_FRACTION);
    field_set_estimate(line, "c_ns", "c_ci_ns", c);
    for (int i = FIRST_DECADE * POINTS_PER_DECADE; i <= LAST_DECADE * POINTS_PER_DECADE; i++) {
        double section_ns = round(pow(10, (double)i / POINTS_PER_DECADE));
        json_t *point = json_object();
        field_set_number(point, "section_ns", section_ns);
        field_set_estimate(point, "speedup", "speedup_ci",
                           (estimate){amdahl(section_ns, c.value, cores),
                                      amdahl(section_ns, c.high, cores),
                                      amdahl(section_ns, c.low, cores)});
        json_array_append_new(field_array(line, "points"), point);
    }
    return line;
}

static void add_amdahl(json_t *lines, const evidence *e)
{
    static const double larger_machines[] = {8, 64};
    for (size_t k = 0; k < COUNT_OF(task_kinds); k++) {
        series ring = series_of(&e->probes, "ring", task_kinds[k]);
        if (series_count(ring) == 0)
            continue;
        estimate c = series_estimate(ring, "value");
        double cores = series_median(ring, "cores");
        json_array_append_new(lines, amdahl_line(task_kinds[k], c, cores, true));
        for (size_t i = 0; i < COUNT_OF(larger_machines); i++)
            if (larger_machines[i] > cores)
                json_array_append_new(lines,
                                      amdahl_line(task_kinds[k], c, larger_machines[i], false));
    }
}

void claims_add_plots(const evidence *e, json_t *summary)
{
    add_lines(field_array(summary, "indirect_cost"), e, "indirect", describe_indirect);
    add_lines(field_array(summary, "wake_latency"), e, "idle", describe_wake);
    json_object_set_new(summary, "spinning",
                        points_of(e, "spinning", "threads", describe_spinning));
    add_amdahl(field_array(summary, "amdahl"), e);
}
