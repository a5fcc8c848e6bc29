/* The measurements of the claims that rest on probes. */
#include "analysis/claims.h"

#include "runner/operations.h"
#include "support/units.h"

#include <string.h>

/* What proves that a probe did what its name says: nearly one of something for each operation, or
 * nearly none. */
static const double NEARLY_ALL = 0.9, NEARLY_NONE = 0.01;

static series use(const evidence *e, const char *operation, const char *implementation)
{
    wish_probe(e->wishes, operation, implementation);
    return series_of(e->probes, operation, implementation);
}

static double typical(series s)
{
    return series_median(s, MEMBER(value));
}

static finding median_of(series s)
{
    finding f = found(series_estimate(s, MEMBER(value)), s.samples.count);
    f.state = s.state;
    return f;
}

/* A probe on one core pairs with any state. */
static finding ratio_of(const evidence *e, series a, series b)
{
    if (a.samples.count == 0 || b.samples.count == 0)
        return found(NO_ESTIMATE, 0);
    if (series_cores(a) > 1 && series_cores(b) > 1)
        b = series_in_state(e->probes, b.operation, b.implementation, a.state);
    finding f = {.state = a.state};
    f.measured = series_ratio(a, b, MEMBER(value), &f.samples);
    f.detail = lasting_format("%s against %s", show_duration(typical(a)).text,
                              show_duration(typical(b)).text);
    return f;
}

static finding proven_by(finding f, bool proven, const char *count)
{
    if (!proven)
        return demoted(f, UNPROVEN, lasting_format("the probe failed its proof: %s", count));
    f.detail = count;
    return f;
}

finding measure_switch(const evidence *e, subject s)
{
    bool threads = strcmp(s.name, "threads") == 0;
    /* Both kinds of fiber use libweft's switch. */
    const char *in_user_mode = strcmp(s.name, "ucontext") == 0 ? "ucontext" : "weft";
    series taken = use(e, "switch", threads ? "futex" : in_user_mode);
    finding f = median_of(taken);
    if (series_median(taken, MEMBER(without_assembly)) > 0)
        return demoted(f, UNTESTABLE, "this build has no switch in assembly");

    double switches = series_median(taken, MEMBER(kernel_switches));
    return proven_by(f, threads ? fabs(switches - 1) <= 1 - NEARLY_ALL : switches < NEARLY_NONE,
                     lasting_format("the kernel counted %.2f switches for each", switches));
}

finding measure_windows_switch(const evidence *e, subject s)
{
    (void)e;
    (void)s;
    return demoted(found(NO_ESTIMATE, 0), UNTESTABLE,
                   "on Windows, bench/windows/claims.c times it");
}

finding measure_dependency(const evidence *e, subject s)
{
    series ring = use(e, "ring", s.name);
    double suspensions = series_median(ring, MEMBER(suspensions));
    return proven_by(median_of(ring), suspensions >= NEARLY_ALL,
                     lasting_format("%.2f suspensions for each wait", suspensions));
}

typedef struct worst_set {
    const struct operation *operation; /* NULL if no size was measured */
    finding growth;
    double reach; /* the highest upper bound at any size */
} worst_set;

static bool is_working_set(const struct operation *o)
{
    return strcmp(o->family, "indirect") == 0 && o->parameter > 0;
}

/* Noise grows with the working set, so the size with the highest median would often be an
 * accident. The worst size is the one with the highest lower bound. */
static worst_set worst_for_threads(const evidence *e)
{
    series direct = series_of(e->probes, "indirect-0", "threads");
    worst_set worst = {NULL, {.measured = NO_ESTIMATE}, NAN};
    for (const struct operation *o = operations; o < operations + operation_count; o++) {
        if (!is_working_set(o))
            continue;
        finding growth = ratio_of(e, series_of(e->probes, o->name, "threads"), direct);
        if (isnan(growth.measured.value))
            continue;
        worst.reach = fmax(worst.reach, growth.measured.high);
        bool enough = growth.samples >= ENOUGH_SAMPLES;
        if (worst.growth.samples < ENOUGH_SAMPLES ||
            (enough && growth.measured.low > worst.growth.measured.low)) {
            worst.operation = o;
            worst.growth = growth;
        }
    }
    return worst;
}

finding measure_cache_threads(const evidence *e, subject s)
{
    use(e, "indirect-0", s.name);
    for (const struct operation *o = operations; o < operations + operation_count; o++)
        if (is_working_set(o))
            use(e, o->name, s.name);
    worst_set worst = worst_for_threads(e);
    if (!worst.operation)
        return found(NO_ESTIMATE, 0);
    finding f = worst.growth;
    /* "At some size" is contradicted only if no size can reach the rule. */
    f.measured.high = worst.reach;
    f.detail =
        lasting_format("%s, at %s", f.detail, show_bytes((double)worst.operation->parameter).text);
    return f;
}

finding measure_cache_fibers(const evidence *e, subject s)
{
    const struct operation *worst = worst_for_threads(e).operation;
    if (!worst)
        return found(NO_ESTIMATE, 0);
    finding f = ratio_of(e, use(e, worst->name, s.name), use(e, worst->name, "threads"));
    if (f.detail)
        f.detail = lasting_format("%s, at %s", f.detail, show_bytes((double)worst->parameter).text);
    return f;
}

finding measure_wake(const evidence *e, subject s)
{
    return ratio_of(e, use(e, "wake-1ms", s.name), use(e, "switch", "futex"));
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
    finding f = median_of(use(e, "time-slice", "pthread"));
    if (!is_linux_since(e->results->facts.kernel, 6, 6))
        return demoted(f, UNTESTABLE, "it is claimed only for Linux 6.6 and later");
    /* The kernel scales the slice with the CPUs that are online, whatever our affinity. */
    if (!(e->results->facts.hardware_threads >= 8))
        return demoted(f, UNTESTABLE, "it is claimed only for machines with 8 or more CPUs");
    return f;
}

finding measure_spinning(const evidence *e, subject s)
{
    series one = use(e, "spinning-1", s.name);
    series two = use(e, "spinning-2", s.name);
    finding f = ratio_of(e, two, one);
    f.detail =
        lasting_format("efficiency is %s, %s and %s at 1, 2 and 4 threads a core",
                       show_percent(typical(one)).text, show_percent(typical(two)).text,
                       show_percent(typical(series_of(e->probes, "spinning-4", s.name))).text);
    return f;
}

finding measure_lock_wait(const evidence *e, subject s)
{
    return ratio_of(e, use(e, "lock-wait", s.name), use(e, "time-slice", "pthread"));
}

finding measure_priorities(const evidence *e, subject s)
{
    series plain = use(e, "chain-plain", s.name);
    finding f = ratio_of(e, use(e, "chain-urgent", s.name), plain);
    f.measured = (estimate){1 - f.measured.value, 1 - f.measured.high, 1 - f.measured.low};
    if (f.detail)
        f.detail = lasting_format("%s; the chain alone is %s of work", f.detail,
                                  show_duration(series_median(plain, MEMBER(chain_ns))).text);
    return f;
}

finding measure_resident(const evidence *e, subject s)
{
    series blocked = use(e, "resident", s.name);
    finding f = median_of(blocked);
    estimate bytes = f.measured;
    double reserve = series_median(blocked, MEMBER(reserved_bytes));
    f.measured = (estimate){bytes.value / reserve, bytes.low / reserve, bytes.high / reserve};
    f.detail = lasting_format("%s of %s", show_bytes(bytes.value).text, show_bytes(reserve).text);
    return f;
}
