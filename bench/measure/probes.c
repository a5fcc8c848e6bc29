/* Which probes to take, and taking them: a fresh process for each sample, and the implementations
 * of one operation back to back in random order, so that they can be compared round by round. */
#include "costs/costs.h"

#include "measure/catalog.h"
#include "measure/session.h"
#include "runner/operations.h"
#include "support/fail.h"
#include "support/fields.h"

#include <stdlib.h>
#include <string.h>

static const double DEFAULT_LIMIT_S = 30;
/* A start, the latency before and after, and the probes that take longer than they are asked to. */
static const double SECONDS_AROUND_SAMPLE = 0.015;
static const double CACHE_IF_UNKNOWN = 32 << 20;

static const char *probe_runner(const char *operation, const char *implementation)
{
    const struct catalog_probe *probe = catalog_installed()->probes;
    while (strcmp(probe->operation, operation) != 0 ||
           strcmp(probe->implementation, implementation) != 0)
        probe++;
    return probe->runner;
}

static json_t *probes_available(void)
{
    const struct catalog *catalog = catalog_installed();
    json_t *all = json_object();
    for (size_t i = 0; i < catalog->probe_count; i++)
        json_array_append_new(field_array(all, catalog->probes[i].operation),
                              json_string(catalog->probes[i].implementation));
    return all;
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

static bool is_needed(const struct operation *operation, const options *o, const cores *c)
{
    if ((operation->flags & FOR_CLAIMS) && strcmp(o->command, "claims") != 0)
        return false;
    /* The working sets double, and end with the first that does not fit. */
    return strcmp(operation->family, "indirect") != 0 ||
           (double)operation->parameter <= 2 * last_cache_bytes(c);
}

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

/* A name picks the probes whose id, or OPERATION.IMPLEMENTATION, begins with it. */
static bool picks(const char *name, const char *operation, const char *implementation)
{
    char id[PROBE_ID_SIZE];
    char full[PROBE_ID_SIZE];
    probe_id(id, operation, implementation);
    snprintf(full, sizeof full, "%s.%s", operation, implementation);
    return starts_with(id, name) || starts_with(full, name);
}

/* Of an operation's implementations, those that --only leaves. Marks the names that were used. */
static json_t *picked(const name_list *only, bool *used, const char *operation, const json_t *all)
{
    json_t *kept = json_array();
    size_t i;
    json_t *implementation;
    json_array_foreach (all, i, implementation) {
        bool keep = only->count == 0;
        for (size_t n = 0; n < only->count; n++)
            if (picks(only->items[n], operation, json_string_value(implementation)))
                keep = used[n] = true;
        if (keep)
            json_array_append(kept, implementation);
    }
    return kept;
}

/* An object: for each operation that can run here, the implementations to time. */
static json_t *choose_probes(const options *o, const cores *c)
{
    json_t *available = probes_available();
    json_t *chosen = json_object();
    bool *used = allocate(o->only.count, sizeof *used);
    char *choices = NULL;
    for (size_t i = 0; i < operation_count; i++) {
        const char *name = operations[i].name;
        if (!is_needed(&operations[i], o, c) || operation_cores(&operations[i], c->count) == 0)
            continue;
        append_text(&choices, ", ", name);
        json_t *kept = picked(&o->only, used, name, json_object_get(available, name));
        if (json_array_size(kept) > 0)
            json_object_set(chosen, name, kept);
        json_decref(kept);
    }
    for (size_t n = 0; n < o->only.count; n++)
        if (!used[n])
            fail(STATUS_USAGE, "--only: no probe that runs on %s begins with '%s'; there are: %s",
                 c->count == 1 ? "one CPU" : "these CPUs", o->only.items[n], choices);
    free(choices);
    free(used);
    json_decref(available);
    return chosen;
}

static size_t count_probes(const json_t *probes)
{
    size_t count = 0;
    for (size_t i = 0; i < operation_count; i++)
        count += json_array_size(json_object_get(probes, operations[i].name));
    return count;
}

static json_t *plan(const options *o, const cores *c)
{
    bool beside_sweep = strcmp(o->command, "claims") == 0;
    int rounds = o->rounds ? o->rounds : o->quick ? 5 : beside_sweep ? 15 : 21;
    int duration_ns = o->quick ? 1000000 : 5000000;
    json_t *probes = choose_probes(o, c);
    double seconds =
        (double)count_probes(probes) * rounds * (1.5e-9 * duration_ns + SECONDS_AROUND_SAMPLE);
    return json_pack("{si si si so sI}", "rounds", rounds, "duration_ns", duration_ns, "seed",
                     o->seed, "probes", probes, "seconds", (json_int_t)seconds + 1);
}

/* False if the probe failed. */
static bool take(session *s, const struct operation *operation, const char *implementation,
                 int round)
{
    char id[PROBE_ID_SIZE];
    char key[PROBE_ID_SIZE + 16];
    probe_id(id, operation->name, implementation);
    snprintf(key, sizeof key, "%s/%d", id, round);
    if (session_find(s, key))
        return true;

    const int *cpus = session_cores(s)->cpus;
    int count = operation_cores(operation, session_cores(s)->count);
    char *line = probe_request_format(operation, implementation, cpus, count,
                                      field_number(session_plan(s), "duration_ns"));
    runner_call call = {
        probe_runner(operation->name, implementation), line, cpus, count, 0, DEFAULT_LIMIT_S};
    json_t *sample = session_sample(s, call, id);
    free(line);
    if (!sample)
        return false;
    json_object_update_new(sample,
                           json_pack("{ss ss ss si}", "id", id, "operation", operation->name,
                                     "implementation", implementation, "round", round));
    field_set_number(sample, "cores", count);
    field_set_number(sample, "parameter", (double)operation->parameter);
    session_record(s, key, sample);
    return true;
}

/* A probe that fails is replaced by null, so that a hang costs its time limit only once. */
static void take_block(session *s, const struct operation *operation, json_t *implementations,
                       int round, uint64_t *random)
{
    size_t count = json_array_size(implementations);
    size_t *order = allocate(count, sizeof *order);
    random_order(random, order, count);
    for (size_t i = 0; i < count; i++) {
        const char *name = json_string_value(json_array_get(implementations, order[i]));
        if (name && !take(s, operation, name, round))
            json_array_set_new(implementations, order[i], json_null());
    }
    free(order);
}

static void measure(session *s)
{
    json_t *probes = json_deep_copy(json_object_get(session_plan(s), "probes"));
    int rounds = (int)field_number(session_plan(s), "rounds");
    uint64_t random = session_options(s)->seed;
    double total = (double)count_probes(probes) * rounds;
    double done = 0;
    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < operation_count; i++) {
            json_t *implementations = json_object_get(probes, operations[i].name);
            if (!implementations)
                continue;
            session_progress(s, done / total, operations[i].name);
            take_block(s, &operations[i], implementations, round, &random);
            done += (double)json_array_size(implementations);
        }
    }
    json_decref(probes);
}

static const field_rule fields[] = {
    {"id", FIELD_TEXT, false},
    {"operation", FIELD_TEXT, false},
    {"implementation", FIELD_TEXT, false},
    {"round", FIELD_INDEX, false},
    {"cores", FIELD_COUNT, false},
    {"value", FIELD_NUMBER, false},
    {"parameter", FIELD_NUMBER, true},
    {"cpu_ns", FIELD_NUMBER, true},
    {"kernel_switches", FIELD_NUMBER, true},
    {"suspensions", FIELD_NUMBER, true},
    {"delays_ns", FIELD_ARRAY, true},
    {0},
};

const part probe_part = {"probe", fields, plan, measure, costs_analyse, costs_print};

static int run_costs(const options *o)
{
    return session_run(o, (const part *[]){&probe_part, NULL});
}

const command costs_command = {
    .name = "costs",
    .operands = "",
    .purpose = "time single operations, ours beside other libraries'",
    .accepts = OPTION_MEASURE | OPTION_ONLY,
    .run = run_costs,
};
