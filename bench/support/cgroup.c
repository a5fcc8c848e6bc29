#include "support/cgroup.h"

#include "os/linux/quota.h"
#include "support/fail.h"
#include "support/system.h"

#include <math.h>
#include <stdlib.h>

static double number_in(const char *folder, const char *name, const char *prefix)
{
    char *path = format_text("%s/%s", folder, name);
    double number = system_number(path, prefix, 0);
    free(path);
    return number;
}

double cgroup_cpu_quota(const char *proc)
{
    double quota = wf_cpu_quota(proc);
    return quota > 0 ? quota : NAN;
}

static void lower_memory_limit(const char *folder, void *tightest)
{
    double limit =
        fmin(number_in(folder, "memory.max", ""), number_in(folder, "memory.limit_in_bytes", ""));
    if (limit < 0x1p62) /* version 1 writes "no limit" as nearly 2^63 */
        *(double *)tightest = fmin(*(double *)tightest, limit);
}

double cgroup_memory_limit(const char *proc)
{
    double tightest = NAN;
    wf_cgroup_walk(proc, "memory", lower_memory_limit, &tightest);
    return tightest;
}

static void add_throttled(const char *folder, void *total)
{
    double ns = fmax(number_in(folder, "cpu.stat", "throttled_usec ") * 1000,
                     number_in(folder, "cpu.stat", "throttled_time "));
    if (!isnan(ns))
        *(double *)total = fmax(*(double *)total, 0) + ns;
}

double cgroup_throttled_ns(const char *proc)
{
    double total = NAN;
    wf_cgroup_walk(proc, "cpu", add_throttled, &total);
    return total;
}
