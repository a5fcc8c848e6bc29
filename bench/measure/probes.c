/* The blocks of probes: one for each operation, with a point for each implementation. */
#include "measure/session.h"
#include "runner/operations.h"
#include "support/fields.h"

#include <string.h>

static const double LIMIT_S = 30;
static const double CACHE_IF_UNKNOWN = 32 << 20;

typedef struct probe_trial {
    const char *runner;
    const char *request;
    const int *cpus;
} probe_trial;

static bool take(session *s, plan_point *p, sample *out)
{
    const probe_trial *t = p->own;
    struct failure failure = {0};
    runner_call call = {.program = t->runner,
                        .request = t->request,
                        .cpus = t->cpus,
                        .cpu_count = (int)out->graph.cores,
                        .limit_s = LIMIT_S};
    json_t *answer = session_ask(s, call, out, &failure);
    json_t *figures = json_object();
    field_copy(figures, answer,
               (const char *[]){"value", "count", "cpu_ns", "kernel_switches", "suspensions",
                                "delays_ns", "chain_ns", "reserved_bytes", "without_assembly",
                                "missed_share", NULL});
    char *problem = sample_update(out, figures);
    bool taken = !problem && json_is_number(json_object_get(answer, "value"));
    if (answer && !taken)
        fail_run(&failure, "gave a bad reply: %s", problem ? problem : "\"value\" is missing");
    if (!taken)
        session_fail(s, out->id, failure.text);
    free(problem);
    json_decref(figures);
    json_decref(answer);
    return taken;
}

static double last_cache_bytes(const cores *c)
{
    double bytes = 0;
    hwloc_obj_t above = hwloc_get_pu_obj_by_os_index(cores_topology(), c->cpus[0]);
    for (; above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type))
            bytes = (double)above->attr->cache.size;
    return bytes > 0 ? bytes : CACHE_IF_UNKNOWN;
}

/* The CPUs for each distance, or NULL. With only one distance, the first two CPUs say it all. */
static void find_pairs(const int *pairs[DISTANCES], const options *o, const cores *c)
{
    static int cpus[DISTANCES][2];
    hwloc_cpuset_t among = o->cpus.count ? hwloc_bitmap_alloc() : hwloc_bitmap_dup(cores_allowed());
    for (int i = 0; i < c->count; i++)
        hwloc_bitmap_set(among, (unsigned)c->cpus[i]);
    int others[DISTANCES];
    cores_by_distance(c->cpus[0], among, others);
    hwloc_bitmap_free(among);
    int found = 0;
    for (int i = 0; i < DISTANCES; i++)
        found += others[i] >= 0;
    for (int i = 0; i < DISTANCES; i++) {
        cpus[i][0] = c->cpus[0];
        cpus[i][1] = others[i];
        pairs[i] = found > 1 && others[i] >= 0 ? cpus[i] : NULL;
    }
    pairs[ANY_DISTANCE] = c->cpus;
}

static bool is_needed(const struct operation *operation, const options *o, const cores *c)
{
    if (((operation->flags & FOR_CLAIMS) && o->purpose != MEASURE_CLAIMS) ||
        operation_cores(operation, c->count) == 0)
        return false;
    /* The working sets double, and end with the first that does not fit. */
    return strcmp(operation->family, "indirect") != 0 ||
           (double)operation->parameter <= 2 * last_cache_bytes(c);
}

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

/* A name picks the probes whose id, or OPERATION.IMPLEMENTATION, begins with it. Marks those used.
 */
static bool is_picked(const name_list *only, bool *used, const sample *probe)
{
    const char *full = lasting_format("%s.%s", probe->operation, probe->implementation);
    bool picked = only->count == 0;
    for (size_t n = 0; n < only->count; n++)
        if (starts_with(probe->id, only->items[n]) || starts_with(full, only->items[n]))
            picked = used[n] = true;
    return picked;
}

static sample identity_of(const struct operation *operation, const char *implementation,
                          const cores *c)
{
    char id[PROBE_ID_SIZE];
    probe_id(id, operation->name, implementation);
    sample identity = sample_blank(SAMPLE_PROBE);
    identity.key = identity.id = lasting_text(id);
    identity.operation = operation->name;
    identity.implementation = implementation;
    identity.parameter = (double)operation->parameter;
    identity.graph.cores = operation_cores(operation, c->count);
    return identity;
}

void plan_probes(plan *p, const options *o, const cores *c, const struct catalog *catalog,
                 double sample_ns)
{
    json_t *chosen = json_object();
    bool *used = allocate(o->only.count, sizeof *used);
    char *choices = NULL;
    const int *cpus_at[DISTANCES];
    find_pairs(cpus_at, o, c);
    for (const struct operation *each = operations; each < operations + operation_count; each++) {
        const int *cpus = cpus_at[DISTANCE_OF(each)];
        if (!cpus || !is_needed(each, o, c))
            continue;
        append_text(&choices, ", ", each->name);
        plan_block b = {.label = each->name, .take = take};
        for (size_t i = 0; i < catalog->probe_count; i++) {
            const struct catalog_probe *probe = &catalog->probes[i];
            sample identity = identity_of(each, probe->implementation, c);
            if (strcmp(probe->operation, each->name) != 0 || !is_picked(&o->only, used, &identity))
                continue;
            bool slow = probe->startup_ns >= SLOW_START_NS;
            if (slow && !o->only.count && (o->quick || o->purpose == MEASURE_CLAIMS))
                continue;
            probe_trial *t = allocate(1, sizeof *t);
            t->cpus = cpus;
            t->runner = probe->runner;
            t->request = probe_request_format(each, probe->implementation, cpus,
                                              (int)identity.graph.cores, sample_ns);
            /* With the warm-up, and the probes that take longer than they are asked to. */
            double seconds = 1e-9 * (1.5 * sample_ns + 3 * SAMPLE_OVERHEAD_NS + probe->startup_ns);
            int rounds = slow && !o->rounds ? SLOW_STARTER_ROUNDS : RUNS_ROUNDS;
            APPEND(
                b.points,
                (plan_point){.identity = identity, .rounds = rounds, .seconds = seconds, .own = t});
            json_array_append_new(field_array(chosen, each->name),
                                  json_string(probe->implementation));
        }
        if (b.points.count > 0)
            APPEND(p->blocks, b);
    }
    for (size_t n = 0; n < o->only.count; n++)
        if (!used[n])
            fail(STATUS_USAGE, "--only: no probe that runs on %s begins with '%s'; there are: %s",
                 c->count == 1 ? "one CPU" : "these CPUs", o->only.items[n], choices);
    json_object_set_new(
        p->record, "probe",
        json_pack("{si si so}", "duration_ns", (int)sample_ns, "seed", o->seed, "probes", chosen));
    free(choices);
    free(used);
}
