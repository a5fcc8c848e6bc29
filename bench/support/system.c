#include "support/system.h"

#include "support/fail.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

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
