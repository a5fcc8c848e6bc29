#include "os/linux/quota.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Paths are on the heap, since this may run on a job's small stack. */
static FILE *open_in(const char *folder, const char *name)
{
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        return NULL;
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

struct walk {
    const char *controller;
    wf_cgroup_visitor *visit;
    void *arg;
    char *group; /* the process's path in the controller's hierarchy */
    bool v2;
};

/* `mount` shows the hierarchy from `root` down. */
static void walk_up(const struct walk *walk, const char *mount, const char *root)
{
    size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(walk->group, root, hidden) != 0)
        return;
    const char *shown = strcmp(walk->group, "/") == 0 ? "" : walk->group + hidden;
    if (*shown != '/' && *shown != '\0')
        return;
    char *folder = NULL;
    if (asprintf(&folder, "%s%s", mount, shown) < 0)
        return;
    walk->visit(folder, walk->arg);
    for (char *slash; (slash = strrchr(folder, '/')) && slash >= folder + strlen(mount);) {
        *slash = '\0';
        walk->visit(folder, walk->arg);
    }
    free(folder);
}

static bool lists(char *list, const char *wanted)
{
    for (const char *item; (item = strsep(&list, ",\n"));)
        if (strcmp(item, wanted) == 0)
            return true;
    return false;
}

/* A line of `cgroup` is id:controllers:path, with no controllers under v2. */
static void find_group(struct walk *walk, char *line)
{
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    bool v2 = line && *controllers == '\0';
    if (v2 ? !walk->group : line && lists(controllers, walk->controller)) {
        free(walk->group);
        walk->group = strdup(strsep(&line, "\n"));
        walk->v2 = v2;
    }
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
static void walk_mount(struct walk *walk, char *line)
{
    char *tail = strstr(line, " - ");
    if (!tail)
        return;
    *tail = '\0';
    tail += 3;
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    if (walk->v2 ? strcmp(type, "cgroup2") != 0
                 : strcmp(type, "cgroup") != 0 || !lists(tail, walk->controller))
        return;
    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    char *root = strsep(&line, " ");
    char *mount = strsep(&line, " ");
    if (mount)
        walk_up(walk, unescape(mount), unescape(root));
}

static void for_each_line(const char *folder, const char *name, struct walk *walk,
                          void (*take)(struct walk *walk, char *line))
{
    FILE *file = open_in(folder, name);
    if (!file)
        return;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0)
        take(walk, line);
    free(line);
    (void)fclose(file);
}

void wf_cgroup_walk(const char *proc, const char *controller, wf_cgroup_visitor *visit, void *arg)
{
    struct walk walk = {.controller = controller, .visit = visit, .arg = arg};
    for_each_line(proc, "cgroup", &walk, find_group);
    if (walk.group)
        for_each_line(proc, "mountinfo", &walk, walk_mount);
    free(walk.group);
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

static void tighten_quota(const char *folder, void *tightest)
{
    long long v2[2];
    long long v1_quota[2];
    long long v1_period[2];
    read_numbers(folder, "cpu.max", v2);
    read_numbers(folder, "cpu.cfs_quota_us", v1_quota);
    read_numbers(folder, "cpu.cfs_period_us", v1_period);
    long long quota = v2[0] > 0 ? v2[0] : v1_quota[0];
    long long period = v2[0] > 0 ? v2[1] : v1_period[0];
    if (quota <= 0 || period <= 0)
        return;
    double cpus = (double)quota / (double)period;
    double *so_far = tightest;
    if (*so_far == 0 || cpus < *so_far)
        *so_far = cpus;
}

double wf_cpu_quota(const char *proc)
{
    double quota = 0;
    wf_cgroup_walk(proc, "cpu", tighten_quota, &quota);
    return quota;
}

static void tighten_tasks(const char *folder, void *fewest)
{
    long long most[2];
    long long current[2];
    read_numbers(folder, "pids.max", most);
    read_numbers(folder, "pids.current", current);
    long long left = most[0] > current[0] ? most[0] - current[0] : 0;
    size_t *so_far = fewest;
    if (most[0] > 0 && (unsigned long long)left < *so_far)
        *so_far = (size_t)left;
}

size_t wf_tasks_left(const char *proc)
{
    size_t left = SIZE_MAX;
    wf_cgroup_walk(proc, "pids", tighten_tasks, &left);
    return left;
}

size_t wf_pages_mapped(const char *proc)
{
    long long pages[2];
    read_numbers(proc, "statm", pages);
    return (size_t)pages[0];
}
