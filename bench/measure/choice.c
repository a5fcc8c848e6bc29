#include "measure/choice.h"

#include "results/sample.h"
#include "support/values.h"

#include <stdlib.h>
#include <string.h>

/* The built-in executors that `run` takes by default, or that `claims` treats as central. */
static const struct {
    const char *name;
    bool usual;
    standing standing;
} DEFAULTS[] = {
    {"fibers", true, CENTRAL},         {"threads", true, CENTRAL},     {"pool", true, CENTRAL},
    {"pool-spin", true, CENTRAL},      {"threads-spin", true, BESIDE}, {"callbacks", true, BESIDE},
    {"fibers-shared", false, CENTRAL},
};

/* A workload is set beside its control, which needs no fibers. */
static const char *const CONTROL_EXECUTOR = "pool";

const char *executor_role(const struct catalog_entry *entry)
{
    if (entry->peer)
        return "peer";
    return entry->fibers ? "fibers" : "baseline";
}

static const struct scenario *require_scenario(const char *name)
{
    if (scenario_find(name))
        return scenario_find(name);
    char *choices = NULL;
    for (const struct scenario *const *known = scenarios; *known; known++)
        append_text(&choices, ", ", (*known)->name);
    fail(STATUS_USAGE, "--scenario: this build has no '%s'; choose from %s", name, choices);
}

static void add_name(name_list *names, const char *name)
{
    if (name && !name_list_has(names, name))
        name_list_push(names, name);
}

const struct scenario **choose_scenarios(const options *o)
{
    name_list names = {0};
    for (size_t i = 0; i < o->scenarios.count; i++)
        add_name(&names, o->scenarios.items[i]);
    for (const struct scenario *const *known = scenarios; *known && !o->scenarios.count; known++)
        if (!(*known)->on_request &&
            (!(*known)->workload || o->purpose == MEASURE_CLAIMS || o->input))
            add_name(&names, (*known)->name);
    for (size_t i = 0; i < names.count; i++)
        add_name(&names, require_scenario(names.items[i])->control);

    const struct scenario **chosen = allocate(names.count + 1, sizeof *chosen);
    for (size_t i = 0; i < names.count; i++)
        chosen[i] = require_scenario(names.items[i]);
    name_list_free(&names);
    return chosen;
}

static const struct catalog_entry *require_executor(const struct catalog *catalog, const char *name)
{
    if (catalog_find(catalog, name))
        return catalog_find(catalog, name);
    char *choices = NULL;
    for (size_t i = 0; i < catalog->count; i++)
        append_text(&choices, ", ", catalog->entries[i].name);
    fail(STATUS_USAGE, "--executor: this build has no '%s'; choose from %s", name, choices);
}

static bool is_control(const struct scenario *scenario)
{
    const struct scenario *const *known = scenarios;
    while (*known && !((*known)->control && strcmp((*known)->control, scenario->name) == 0))
        known++;
    return *known != NULL;
}

static entrant_list default_entrants(const struct catalog *catalog, bool all)
{
    entrant_list chosen = {0};
    for (const struct catalog_entry *entry = catalog->entries;
         entry < catalog->entries + catalog->count; entry++) {
        entrant e = {entry, entry->name, entry->startup_ns >= SLOW_START_NS ? SLOW_STARTER : BESIDE,
                     false};
        bool taken = entry->peer || (all && strcmp(entry->name, "serial") != 0);
        for (size_t i = 0; i < COUNT_OF(DEFAULTS); i++) {
            if (strcmp(entry->name, DEFAULTS[i].name) == 0) {
                taken |= DEFAULTS[i].usual;
                e.standing = DEFAULTS[i].standing;
            }
        }
        if (taken)
            APPEND(chosen, e);
    }
    return chosen;
}

static entrant_list wanted_entrants(const struct scenario *scenario, const options *o,
                                    const struct catalog *catalog)
{
    bool control = is_control(scenario) && !name_list_has(&o->scenarios, scenario->name);
    if (!control && !o->executors.count)
        return default_entrants(catalog, o->purpose == MEASURE_CLAIMS && !scenario->workload);
    entrant_list named = {0};
    for (size_t i = 0; i < (control ? 1 : o->executors.count); i++) {
        const struct catalog_entry *entry =
            require_executor(catalog, control ? CONTROL_EXECUTOR : o->executors.items[i]);
        APPEND(named, (entrant){entry, entry->name, CENTRAL, false});
    }
    return named;
}

entrant_list choose_entrants(const struct scenario *scenario, const options *o,
                             const struct catalog *catalog, json_t *not_run)
{
    entrant_list wanted = wanted_entrants(scenario, o, catalog);
    entrant_list chosen = {0};
    FOR_EACH (e, wanted) {
        const char *reason = catalog_refusal(e->entry, scenario->name);
        if (!reason && e->standing == SLOW_STARTER && o->quick)
            reason = "it starts too slowly for --quick, unless --executor names it";
        if (reason)
            json_array_append_new(not_run, json_pack("{ss ss ss}", "scenario", scenario->name,
                                                     "executor", e->name, "reason", reason));
        else
            APPEND(chosen, *e);
        if (!reason && e == wanted.items && o->twice)
            APPEND(chosen,
                   (entrant){e->entry, lasting_format("%s-again", e->name), e->standing, false});
    }
    free(wanted.items);
    return chosen;
}

/* How many of the first cores lie under the same cache or socket. */
static int cores_under(hwloc_obj_type_t type, const cores *c)
{
    hwloc_obj_t first = hwloc_get_pu_obj_by_os_index(cores_topology(), (unsigned)c->cpus[0]);
    hwloc_obj_t above =
        first ? hwloc_get_ancestor_obj_by_type(cores_topology(), type, first) : NULL;
    int count = 1;
    while (count < c->count &&
           (!above || hwloc_bitmap_isset(above->cpuset, (unsigned)c->cpus[count])))
        count++;
    return count;
}

int_list choose_workers(const options *o, const cores *c)
{
    int_list workers = {0};
    for (size_t i = 0; i < o->workers.count; i++)
        int_list_add(&workers, o->workers.items[i]);
    if (workers.count)
        return workers;
    /* No crossing, the first crossing, and then each boundary of the machine. */
    if (!o->quick) {
        int_list_add(&workers, 1);
        int_list_add(&workers, c->count < 2 ? 1 : 2);
        int_list_add(&workers, cores_under(HWLOC_OBJ_L3CACHE, c));
        int_list_add(&workers, cores_under(HWLOC_OBJ_PACKAGE, c));
    }
    int_list_add(&workers, c->count);
    if (!o->quick)
        int_list_add(&workers, c->count + c->siblings);
    return workers;
}
