/* Requests for probes, and a runner's answers. */
#include "runner/placement.h"
#include "runner/probe.h"
#include "runner/protocol.h"
#include "support/fail.h"
#include "support/fields.h"

#include <stdlib.h>
#include <string.h>

static const double DEFAULT_DURATION_NS = 10e6;
static const double MAX_DURATION_NS = 60e9;

char *probe_request_format(const struct operation *operation, const char *implementation,
                           const int *cpus, int cores, double duration_ns)
{
    json_t *json =
        json_pack("{si ss ss si sI sI}", "protocol", SAMPLE_PROTOCOL, "operation", operation->name,
                  "implementation", implementation, "cores", cores, "parameter",
                  (json_int_t)operation->parameter, "duration_ns", (json_int_t)duration_ns);
    for (int i = 0; i < cores; i++)
        json_array_append_new(field_array(json, "cpus"), json_integer(cpus[i]));
    char *text = needed(json_dumps(json, JSON_COMPACT));
    char *line = format_text("%s\n", text);
    free(text);
    json_decref(json);
    return line;
}

/* The implementations of an operation, one by one; NULL after the last. */
static const struct probe_row *nth_row(const struct executor *const *list,
                                       const struct operation *operation, size_t n)
{
    for (; *list; list++)
        for (const struct probe_row *const *table = (*list)->probes; table && *table; table++)
            for (const struct probe_row *row = *table; row->family; row++)
                if (strcmp(row->family, operation->family) == 0 && n-- == 0)
                    return row;
    return NULL;
}

json_t *probes_describe(const struct executor *const *list)
{
    json_t *all = json_array();
    for (size_t i = 0; i < operation_count; i++) {
        const struct probe_row *row;
        for (size_t n = 0; (row = nth_row(list, &operations[i], n)); n++)
            json_array_append_new(all, json_pack("{ss ss}", "operation", operations[i].name,
                                                 "implementation", row->implementation));
    }
    return all;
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
    field_set_number(sample, "count", made);
    field_set_number(sample, "cpu_ns",
                     (double)(p->end.cpu_ns - p->begin.cpu_ns - p->computing_cpu_ns) / made);
    field_set_number(sample, "kernel_switches",
                     (double)(p->end.kernel_switches - p->begin.kernel_switches) / made);
    if (p->host->suspensions)
        field_set_number(sample, "suspensions",
                         (double)(p->end.suspensions - p->begin.suspensions) / made);
    if (p->extra_name)
        field_set_number(sample, p->extra_name, p->extra);
    for (long i = 0; (p->operation->flags & KEEP_DELAYS) && i < p->delay_count; i++)
        json_array_append_new(field_array(sample, "delays_ns"), number_or_null(p->delays_ns[i]));
    return sample;
}

/* A request typed by hand need not name its CPUs. */
static int own_cpus(int cpus[SAMPLE_MAX_CPUS])
{
    struct cpu_mask mask = mask_of_caller();
    int count = 0;
    for (int cpu = 0; cpu < SAMPLE_MAX_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof mask.sets, mask.sets))
            cpus[count++] = cpu;
    return count;
}

static bool prepare(struct probe *p, const struct executor *const *list, json_t *json,
                    struct failure *failure)
{
    const char *name = field_text(json, "operation");
    const char *implementation = field_text(json, "implementation");
    const struct operation *operation = operation_named(name);
    const struct probe_row *row = NULL;
    for (size_t n = 0; operation && (row = nth_row(list, operation, n)); n++)
        if (strcmp(row->implementation, implementation) == 0)
            break;
    if (!row)
        return fail_input(failure, "there is no probe '%s.%s' here", name, implementation);

    double duration_ns = json_object_get(json, "duration_ns") ? field_number(json, "duration_ns")
                                                              : DEFAULT_DURATION_NS;
    if (!(duration_ns >= 1 && duration_ns <= MAX_DURATION_NS))
        return fail_input(failure, "'duration_ns' must be from 1 to %g", MAX_DURATION_NS);

    static int cpus[SAMPLE_MAX_CPUS];
    struct sample_request placed = {0};
    if (!cpus_from_json(json_object_get(json, "cpus"), &placed, cpus, failure))
        return false;
    int cores = operation_cores(operation, placed.cpus ? (int)placed.graph.cores : own_cpus(cpus));
    *p = (struct probe){.operation = operation,
                        .host = row->host,
                        .party = row->party,
                        .cpus = cpus,
                        .cores = cores,
                        .parties = operation->parties * (operation->flags & PER_CORE ? cores : 1),
                        .parameter = operation->parameter,
                        .duration_ns = (int64_t)duration_ns};
    return cores > 0 || fail_input(failure, "'%s' needs %d CPUs", name, operation->cores);
}

json_t *probe_answer(const struct executor *const *list, json_t *request, struct failure *failure)
{
    static struct probe p;
    if (!prepare(&p, list, request, failure))
        return NULL;
    probe_bind(&p, 0, p.cores);
    become_multithreaded();
    (p.host->enter ? p.host->enter : probe_measure)(&p);
    return describe(&p);
}
