#include "support/cgroup.h"

#include "support/fail.h"
#include "support/system.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *root = "";

void cgroup_set_root(const char *folder)
{
    root = folder;
}

/* The process's place in the version 1 hierarchy of `controller`, or else in the unified one.
 * Sets `mount_length` to the part of the path that is the hierarchy's top. */
static char *own_folder(const char *controller, size_t *mount_length)
{
    char *path = format_text("%s/proc/self/cgroup", root);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return NULL;

    char *wanted = format_text(",%s,", controller);
    char *folder = NULL;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) >= 0) {
        char *place = line;
        strsep(&place, ":");
        const char *controllers = strsep(&place, ":");
        if (!place)
            continue;
        place[strcspn(place, "\n")] = '\0';
        char *listed = format_text(",%s,", controllers);
        if (strstr(listed, wanted) || (!*controllers && !folder)) {
            free(folder);
            folder =
                format_text("%s/sys/fs/cgroup/%s%s", root, *controllers ? controller : "", place);
            *mount_length = strlen(folder) - strlen(place);
        }
        free(listed);
    }
    free(line);
    free(wanted);
    fclose(file);
    return folder;
}

/* Combines a reading over the cgroup and its ancestors. In a container the lower folders may not
 * exist; their NANs fall away in fmin and fmax. */
static double over_ancestors(const char *controller, double (*read)(const char *folder),
                             double (*combine)(double, double))
{
    size_t mount_length = 0;
    char *folder = own_folder(controller, &mount_length);
    if (!folder)
        return NAN;
    double result = read(folder);
    for (char *slash; (slash = strrchr(folder + mount_length, '/'));) {
        *slash = '\0';
        result = combine(result, read(folder));
    }
    free(folder);
    return result;
}

static double number_in(const char *folder, const char *name, const char *prefix, int skip)
{
    char *path = format_text("%s/%s", folder, name);
    double number = system_number(path, prefix, skip);
    free(path);
    return number;
}

static double read_quota(const char *folder)
{
    double quota = fmin(number_in(folder, "cpu.max", "", 0) / number_in(folder, "cpu.max", "", 1),
                        number_in(folder, "cpu.cfs_quota_us", "", 0) /
                            number_in(folder, "cpu.cfs_period_us", "", 0));
    return quota > 0 ? quota : NAN;
}

static double read_memory_limit(const char *folder)
{
    double limit = fmin(number_in(folder, "memory.max", "", 0),
                        number_in(folder, "memory.limit_in_bytes", "", 0));
    return limit < 0x1p62 ? limit : NAN; /* version 1 writes "no limit" as nearly 2^63 */
}

static double read_throttled(const char *folder)
{
    return fmax(number_in(folder, "cpu.stat", "throttled_usec ", 0) * 1000,
                number_in(folder, "cpu.stat", "throttled_time ", 0));
}

static double sum_known(double a, double b)
{
    return isnan(a) || isnan(b) ? fmax(a, b) : a + b;
}

double cgroup_cpu_quota(void)
{
    return over_ancestors("cpu", read_quota, fmin);
}

double cgroup_memory_limit(void)
{
    return over_ancestors("memory", read_memory_limit, fmin);
}

double cgroup_throttled_ns(void)
{
    return over_ancestors("cpu", read_throttled, sum_known);
}
