#include "quota.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < 0 || (size_t)length >= sizeof path ? NULL : fopen(path, "re");
}

/* Reads up to two numbers. What is missing, or is "max", reads as 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2])
{
    char line[64] = "";
    FILE *file = open_in(folder, name);
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        (void)fclose(file);
    }
    char *rest = NULL;
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static double quota_of_group(const char *folder, bool v2)
{
    long long quota[2];
    long long period[2];
    read_numbers(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (quota[0] <= 0)
        return 0;
    if (v2)
        period[0] = quota[1];
    else
        read_numbers(folder, "cpu.cfs_period_us", period);
    return period[0] > 0 ? (double)quota[0] / (double)period[0] : 0;
}

static double tighter(double a, double b)
{
    return a == 0 || (b != 0 && b < a) ? b : a;
}

/* `mount` shows the hierarchy from `root` down. */
static double quota_under_mount(const char *mount, const char *root, const char *group, bool v2)
{
    size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(group, root, hidden) != 0 || (group[hidden] != '/' && group[hidden] != '\0'))
        return 0;
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s%s", mount, group + hidden);
    double quota = quota_of_group(folder, v2);
    for (char *slash; (slash = strrchr(folder, '/')) && slash >= folder + strlen(mount);) {
        *slash = '\0';
        quota = tighter(quota, quota_of_group(folder, v2));
    }
    return quota;
}

static bool lists_cpu(char *list)
{
    for (const char *item; (item = strsep(&list, ",\n"));)
        if (strcmp(item, "cpu") == 0)
            return true;
    return false;
}

/* A line of `cgroup` is id:controllers:path, with no controllers under v2. */
static char *find_group(const char *proc, bool *v2)
{
    FILE *file = open_in(proc, "cgroup");
    if (!file)
        return NULL;
    char *group = NULL;
    char *line = NULL;
    size_t capacity = 0;
    *v2 = true;
    while (*v2 && getline(&line, &capacity, file) > 0) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        bool unified = *controllers == '\0';
        if (unified || lists_cpu(controllers)) {
            free(group);
            group = strdup(strsep(&rest, "\n"));
            *v2 = unified;
        }
    }
    free(line);
    (void)fclose(file);
    return group;
}

/* mountinfo writes spaces and backslashes in a path as three octal digits. */
static char *unescape(char *path)
{
    char *out = path;
    for (const char *in = path; *in; out++) {
        bool escaped = in[0] == '\\' && strspn(in + 1, "01234567") >= 3;
        *out = (char)(escaped ? (in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0') : *in);
        in += escaped ? 4 : 1;
    }
    *out = '\0';
    return path;
}

/* A line of `mountinfo` is: id parent device root mount ... - type source options. */
static double quota_from_mount_line(char *line, const char *group, bool v2)
{
    char *tail = strstr(line, " - ");
    if (!tail)
        return 0;
    *tail = '\0';
    tail += 3;
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    if (strcmp(type, v2 ? "cgroup2" : "cgroup") != 0 || (!v2 && !lists_cpu(tail)))
        return 0;
    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    char *root = strsep(&line, " ");
    char *mount = strsep(&line, " ");
    return mount ? quota_under_mount(unescape(mount), unescape(root), group, v2) : 0;
}

double wf_cpu_quota(const char *proc)
{
    bool v2 = false;
    char *group = find_group(proc, &v2);
    FILE *file = group ? open_in(proc, "mountinfo") : NULL;
    double quota = 0;
    if (file) {
        char *line = NULL;
        size_t capacity = 0;
        while (getline(&line, &capacity, file) > 0)
            quota = tighter(quota, quota_from_mount_line(line, group, v2));
        free(line);
        (void)fclose(file);
    }
    free(group);
    return quota;
}
