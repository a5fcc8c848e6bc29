#include "support/system.h"

#include "support/fail.h"
#include "support/stats.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

double system_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

char *system_line(const char *path, const char *prefix)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *found = NULL;
    char *line = NULL;
    size_t capacity = 0;
    while (!found && getline(&line, &capacity, file) >= 0) {
        if (strncmp(line, prefix, strlen(prefix)) != 0)
            continue;
        const char *rest = line + strlen(prefix);
        rest += strspn(rest, " \t:");
        found = format_text("%.*s", (int)strcspn(rest, "\n"), rest);
    }
    free(line);
    fclose(file);
    return found;
}

double system_number(const char *path, const char *prefix, int skip)
{
    char *line = system_line(path, prefix);
    double number = NAN;
    char *at = line;
    for (int i = 0; line && i <= skip; i++) {
        const char *start = at;
        number = strtod(start, &at);
        if (at == start)
            number = NAN;
    }
    free(line);
    return number;
}

double system_cpu_ns(const int *cpus, int count, cpu_time which)
{
    FILE *file = fopen("/proc/stat", "re");
    if (!file)
        return NAN;
    double ticks = 0;
    int found = 0;
    char line[512];
    while (fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0) {
        char *at = line + 3;
        long cpu = *at == ' ' ? -1 : strtol(at, &at, 10);
        double value = 0;
        for (unsigned columns = which; columns; columns >>= 1)
            value += strtod(at, &at) * (columns & 1);
        for (int i = 0; i < count; i++) {
            ticks += cpus[i] == cpu ? value : 0;
            found += cpus[i] == cpu;
        }
    }
    fclose(file);
    return found == count ? ticks * 1e9 / (double)sysconf(_SC_CLK_TCK) : NAN;
}

double system_usage_ns(const struct rusage *usage)
{
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1e9 +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1e3;
}

FILE *system_open_regular(const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return NULL;
    errno = S_ISDIR(about.st_mode) ? EISDIR : ESPIPE;
    return S_ISREG(about.st_mode) ? fopen(path, "re") : NULL;
}

bool system_hash_file(const char *path, uint64_t *hash)
{
    FILE *file = system_open_regular(path);
    if (!file)
        return false;
    for (uint64_t word = 0; fread_unlocked(&word, 1, sizeof word, file) > 0; word = 0) {
        word ^= *hash;
        *hash = random_next(&word);
    }
    bool whole = !ferror(file);
    fclose(file);
    return whole;
}
