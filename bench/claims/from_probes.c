/* The measurements of the claims that rest on probes. */
#include "claims/claims.h"

#include "runner/operations.h"
#include "support/fields.h"
#include "support/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const estimate unknown = {NAN, NAN, NAN};

/* What proves that a probe did what its name says: nearly one of something for each operation, or
 * nearly none. */
static const double NEARLY_ALL = 0.9, NEARLY_NONE = 0.01;

static finding median_of(series s)
{
    finding f = resting_on(found(series_estimate(s, "value")), series_count(s));
    f.state = s.state;
    return f;
}

static finding ratio_of(series a, series b)
{
    size_t fewer = series_count(a) < series_count(b) ? series_count(a) : series_count(b);
    if (fewer == 0)
        return found(unknown);
    finding f = {.measured = series_ratio(a, b, "value"), .state = a.state};
    return qualified(resting_on(f, fewer), JUDGED, "%s against %s",
                     show_duration(series_median(a, "value")).text,
                     show_duration(series_median(b, "value")).text);
}

static series thread_switch(const evidence *e)
{
    return series_of(&e->probes, "switch", "futex");
}

static series time_slice(const evidence *e)
{
    return series_of(&e->probes, "time-slice", "pthread");
}

finding measure_switch(const evidence *e, subject s)
{
    bool threads = strcmp(s.name, "threads") == 0;
    /* Both kinds of fiber use libweft's switch. */
    const char *implementation = strcmp(s.name, "ucontext") == 0 ? "ucontext" : "weft";
    series taken = threads ? thread_switch(e) : series_of(&e->probes, "switch", implementation);
    finding f = median_of(taken);
    if (series_median(taken, "without_assembly") > 0)
        return qualified(f, NOT_TESTABLE, "this build has no switch in assembly");

    double switches = series_median(taken, "kernel_switches");
    bool proven = threads ? fabs(switches - 1) <= 1 - NEARLY_ALL : switches < NEARLY_NONE;
    return qualified(f, proven ? JUDGED : DOUBTFUL, "the kernel counted %.2f switches for each",
                     switches);
}

finding measure_windows_switch(const evidence *e, subject s)
{
    (void)e;
    (void)s;
    return qualified(found(unknown), NOT_TESTABLE, "Windows fibers do not exist on Linux");
}

finding measure_dependency(const evidence *e, subject s)
{
    series ring = series_of(&e->probes, "ring", s.name);
    double suspensions = series_median(ring, "suspensions");
    return qualified(median_of(ring), suspensions >= NEARLY_ALL ? JUDGED : DOUBTFUL,
                     "%.2f suspensions for each wait", suspensions);
}

typedef struct worst_set {
    const struct operation *operation;
    estimate growth;
    /* The highest upper bound at any size. */
    double reach;
} worst_set;

/* Noise grows with the working set, so the size with the highest median would often be an
 * accident. The worst size is the one with the highest lower bound. */
static worst_set worst_for_threads(const evidence *e)
{
    series direct = series_of(&e->probes, "indirect-0", "threads");
    worst_set worst = {NULL, unknown, NAN};
    for (size_t i = 0; i < operation_count; i++) {
        if (strcmp(operations[i].family, "indirect") != 0 || operations[i].parameter == 0)
            continue;
        series total = series_of(&e->probes, operations[i].name, "threads");
        estimate growth = series_ratio(total, direct, "value");
        if (isnan(growth.value))
            continue;
        worst.reach = fmax(worst.reach, growth.high);
        if (isnan(worst.growth.low) || growth.low > worst.growth.low) {
            worst.operation = &operations[i];
            worst.growth = growth;
        }
    }
    return worst;
}

finding measure_cache_threads(const evidence *e, subject s)
{
    worst_set worst = worst_for_threads(e);
    if (!worst.operation)
        return found(unknown);
    series total = series_of(&e->probes, worst.operation->name, s.name);
    finding f = resting_on(found(worst.growth), series_count(total));
    /* "At some size" is contradicted only if no size can reach the rule. */
    f.measured.high = worst.reach;
    return qualified(f, JUDGED, "%s at %s", show_duration(series_median(total, "value")).text,
                     show_bytes((double)worst.operation->parameter).text);
}

finding measure_cache_fibers(const evidence *e, subject s)
{
    const struct operation *worst = worst_for_threads(e).operation;
    if (!worst)
        return found(unknown);
    finding f = ratio_of(series_of(&e->probes, worst->name, s.name),
                         series_of(&e->probes, worst->name, "threads"));
    return qualified(f, JUDGED, "%s, at %s", f.reason, show_bytes((double)worst->parameter).text);
}

finding measure_wake(const evidence *e, subject s)
{
    return ratio_of(series_of(&e->probes, "wake-1ms", s.name), thread_switch(e));
}

static bool is_linux_since(const char *kernel, long major, long minor)
{
    char *rest;
    long its_major = strtol(kernel + strcspn(kernel, "0123456789"), &rest, 10);
    long its_minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    return its_major > major || (its_major == major && its_minor >= minor);
}

finding measure_time_slice(const evidence *e, subject s)
{
    (void)s;
    finding f = median_of(time_slice(e));
    const json_t *machine = e->results->machine;
    if (!is_linux_since(field_text(json_object_get(machine, "system"), "kernel"), 6, 6))
        return qualified(f, NOT_TESTABLE, "it is claimed only for Linux 6.6 and later");
    /* The kernel scales the slice with the CPUs that are online, whatever our affinity. */
    if (!(field_number(json_object_get(machine, "topology"), "threads") >= 8))
        return qualified(f, NOT_TESTABLE, "it is claimed only for machines with 8 or more CPUs");
    return f;
}

finding measure_spinning(const evidence *e, subject s)
{
    series one = series_of(&e->probes, "spinning-1", s.name);
    series two = series_of(&e->probes, "spinning-2", s.name);
    series four = series_of(&e->probes, "spinning-4", s.name);
    return qualified(ratio_of(two, one), JUDGED,
                     "efficiency is %s, %s and %s at 1, 2 and 4 threads a core",
                     show_percent(series_median(one, "value")).text,
                     show_percent(series_median(two, "value")).text,
                     show_percent(series_median(four, "value")).text);
}

finding measure_lock_wait(const evidence *e, subject s)
{
    return ratio_of(series_of(&e->probes, "lock-wait", s.name), time_slice(e));
}

finding measure_priorities(const evidence *e, subject s)
{
    series plain = series_of(&e->probes, "chain-plain", s.name);
    finding f = ratio_of(series_of(&e->probes, "chain-urgent", s.name), plain);
    f.measured = (estimate){1 - f.measured.value, 1 - f.measured.high, 1 - f.measured.low};
    return qualified(f, JUDGED, "%s; the chain alone is %s of work", f.reason,
                     show_duration(series_median(plain, "chain_ns")).text);
}

finding measure_resident(const evidence *e, subject s)
{
    series blocked = series_of(&e->probes, "resident", s.name);
    finding f = median_of(blocked);
    estimate bytes = f.measured;
    double reserve = series_median(blocked, "reserved_bytes");
    f.measured = (estimate){bytes.value / reserve, bytes.low / reserve, bytes.high / reserve};
    return qualified(f, JUDGED, "%s of %s", show_bytes(bytes.value).text, show_bytes(reserve).text);
}
