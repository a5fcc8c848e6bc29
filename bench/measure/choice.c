#include "measure/choice.h"

#include "support/fail.h"
#include "support/values.h"

#include <stdlib.h>
#include <string.h>

static const char *const USUAL_EXECUTORS[] = {"fibers", "threads",   "threads-spin",
                                              "pool",   "pool-spin", "callbacks"};

/* A workload is judged against its control, and predicted from a synthetic graph. */
static const struct {
    const char *workload, *model, *control, *control_model;
} companions[] = {
    {"flac", "pipeline", "flac-frames", "fork-join"},
    {"dither", "wavefront", NULL, NULL},
};
static const char *const CONTROL_EXECUTOR = "pool";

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
        if (!(*known)->on_request && (!(*known)->workload || o->everything || o->input))
            add_name(&names, (*known)->name);
    for (size_t i = 0; i < COUNT_OF(companions); i++) {
        if (name_list_has(&names, companions[i].workload)) {
            add_name(&names, companions[i].control);
            add_name(&names, companions[i].model);
            add_name(&names, companions[i].control_model);
        }
    }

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

static bool taken_by_default(const struct catalog_entry *entry, bool all)
{
    for (size_t i = 0; i < COUNT_OF(USUAL_EXECUTORS); i++)
        if (strcmp(entry->name, USUAL_EXECUTORS[i]) == 0)
            return true;
    return entry->peer || (all && strcmp(entry->name, "serial") != 0);
}

static bool names_scenario(const char *name, const struct scenario *scenario)
{
    return name && strcmp(name, scenario->name) == 0;
}

static name_list executor_names(const struct scenario *scenario, const options *o,
                                const struct catalog *catalog)
{
    bool control = false;
    bool control_model = false;
    for (size_t i = 0; i < COUNT_OF(companions); i++) {
        control |= names_scenario(companions[i].control, scenario);
        control_model |= names_scenario(companions[i].control_model, scenario) &&
                         name_list_has(&o->scenarios, companions[i].workload);
    }
    name_list names = {0};
    if (name_list_has(&o->scenarios, scenario->name) || !(control || control_model)) {
        for (size_t i = 0; i < o->executors.count; i++)
            add_name(&names, o->executors.items[i]);
        for (size_t i = 0; i < catalog->count && !o->executors.count; i++)
            if (taken_by_default(&catalog->entries[i], o->everything && !scenario->workload))
                add_name(&names, catalog->entries[i].name);
    }
    if (control_model || names.count == 0)
        add_name(&names, CONTROL_EXECUTOR);
    return names;
}

size_t choose_entrants(entrant *out, const struct scenario *scenario, const options *o,
                       const struct catalog *catalog, json_t *not_run)
{
    name_list names = executor_names(scenario, o, catalog);
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++) {
        const struct catalog_entry *entry = require_executor(catalog, names.items[i]);
        const char *reason = catalog_refusal(entry, scenario->name);
        if (reason)
            json_array_append_new(not_run, json_pack("{ss ss ss}", "scenario", scenario->name,
                                                     "executor", entry->name, "reason", reason));
        else
            out[count++] = (entrant){entry, entry->name};
        if (!reason && i == 0 && o->twice)
            out[count++] = (entrant){entry, format_text("%s-again", entry->name)};
    }
    name_list_free(&names);
    return count;
}

int_list choose_workers(const options *o, int core_count)
{
    int_list workers = {0};
    for (size_t i = 0; i < o->workers.count; i++)
        int_list_add(&workers, o->workers.items[i]);
    if (workers.count)
        return workers;
    /* No crossing, the first crossing, a part of the machine, and all of it. */
    if (!o->quick) {
        int_list_add(&workers, 1);
        if (core_count > 2)
            int_list_add(&workers, 2);
        if (core_count >= 8)
            int_list_add(&workers, core_count >= 16 ? core_count / 4 : 4);
    }
    int_list_add(&workers, core_count);
    return workers;
}
