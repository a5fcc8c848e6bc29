/* weft-probe: takes one sample of one probe, on the first CPUs of its affinity mask, and prints it
 * as JSON. weft-bench starts it for each sample; by hand it suits a profiler. */
#include "runner/probe.h"

#include "support/fail.h"
#include "support/fields.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_DURATION_NS = 10000000 };
static const double MAX_DURATION_NS = 60e9;

static const struct probe_row *const tables[] = {
    weft_rows,
#ifndef LIBRARY_ONLY
    switch_rows, thread_rows, pool_rows, claim_rows,
#ifdef HAVE_TBB
    tbb_rows,
#endif
#ifdef HAVE_BOOST
    boost_rows,
#endif
#endif
};

/* The implementations of an operation, one by one; NULL after the last. */
static const struct probe_row *nth_row(const struct operation *operation, size_t n)
{
    for (size_t t = 0; t < COUNT_OF(tables); t++)
        for (const struct probe_row *row = tables[t]; row->family; row++)
            if (strcmp(row->family, operation->family) == 0 && n-- == 0)
                return row;
    return NULL;
}

static json_t *list(void)
{
    json_t *all = json_object();
    for (size_t i = 0; i < operation_count; i++) {
        const struct probe_row *row;
        for (size_t n = 0; (row = nth_row(&operations[i], n)); n++)
            json_array_append_new(field_array(all, operations[i].name),
                                  json_string(row->implementation));
    }
    return all;
}

static const struct probe_row *find_row(const struct operation *operation, const char *name)
{
    char *choices = NULL;
    const struct probe_row *row;
    for (size_t n = 0; (row = nth_row(operation, n)) && strcmp(row->implementation, name) != 0; n++)
        append_text(&choices, ", ", row->implementation);
    if (!row)
        fail(STATUS_USAGE, "'%s' has no implementation '%s'; it has: %s", operation->name, name,
             choices ? choices : "none");
    free(choices);
    return row;
}

static int64_t read_duration(const char *text)
{
    char *end;
    double ns = strtod(text, &end);
    if (*end || !(ns >= 1 && ns <= MAX_DURATION_NS))
        fail(STATUS_USAGE, "'%s' is not a number of nanoseconds from 1 to %g", text,
             MAX_DURATION_NS);
    return (int64_t)ns;
}

static void *no_work(void *arg)
{
    return arg;
}

/* Until a process has started a thread, glibc's locks and malloc leave out their atomics. */
static void become_multithreaded(void)
{
    pthread_join(probe_thread(NULL, ANY_CORE, no_work, NULL), NULL);
}

static json_t *describe(const struct probe *p)
{
    double made = (double)p->operations;
    json_t *sample = json_object();
    field_set_number(sample, "value", p->value);
    field_set_number(sample, "cores", p->cores);
    field_set_number(sample, "parameter", (double)p->parameter);
    field_set_number(sample, "count", made);
    field_set_number(sample, "cpu_ns",
                     (double)(p->end.cpu_ns - p->begin.cpu_ns - p->computing_cpu_ns) / made);
    field_set_number(sample, "kernel_switches",
                     (double)(p->end.kernel_switches - p->begin.kernel_switches) / made);
    if (p->runtime->suspensions)
        field_set_number(sample, "suspensions",
                         (double)(p->end.suspensions - p->begin.suspensions) / made);
    if (p->extra_name)
        field_set_number(sample, p->extra_name, p->extra);
    for (long i = 0; (p->operation->flags & KEEP_DELAYS) && i < p->delay_count; i++)
        json_array_append_new(field_array(sample, "delays_ns"), number_or_null(p->delays_ns[i]));
    return sample;
}

static json_t *take(const char *name, const char *implementation, int64_t duration_ns)
{
    const struct operation *operation = operation_named(name);
    if (!operation)
        fail(STATUS_USAGE, "no operation is named '%s'; --list shows them", name);
    const struct probe_row *row = find_row(operation, implementation);

    static struct probe p;
    p.cores = operation_cores(operation, probe_find_cpus(&p));
    if (p.cores == 0)
        fail(STATUS_USAGE, "'%s' needs %d CPUs", name, operation->cores);
    p.operation = operation;
    p.runtime = row->runtime;
    p.party = row->party;
    p.parties = operation->parties * (operation->flags & PER_CORE ? p.cores : 1);
    p.parameter = operation->parameter;
    p.duration_ns = duration_ns;

    probe_bind(&p, 0, p.cores);
    become_multithreaded();
    (p.runtime->enter ? p.runtime->enter : probe_measure)(&p);
    return describe(&p);
}

int main(int argc, char **argv)
{
    json_t *answer;
    if (argc == 2 && strcmp(argv[1], "--list") == 0)
        answer = list();
    else if (argc == 3 || argc == 4)
        answer = take(argv[1], argv[2], argc == 4 ? read_duration(argv[3]) : DEFAULT_DURATION_NS);
    else
        fail(STATUS_USAGE, "usage: weft-probe --list | OPERATION IMPLEMENTATION [NANOSECONDS]");
    json_dumpf(answer, stdout, JSON_REAL_PRECISION(6));
    json_decref(answer);
    return putchar('\n') == EOF || fflush(stdout) != 0 ? STATUS_FAILED : STATUS_DONE;
}
