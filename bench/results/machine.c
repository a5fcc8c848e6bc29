#include "results/machine.h"

#include "support/fields.h"

static text_list names_in(const json_t *parent, const char *key)
{
    text_list names = {0};
    size_t i;
    const json_t *name;
    json_array_foreach (json_object_get(parent, key), i, name)
        if (json_is_string(name))
            APPEND(names, json_string_value(name));
    return names;
}

static omission_list omissions_in(const json_t *plan, const char *key)
{
    omission_list omissions = {0};
    size_t i;
    const json_t *note;
    json_array_foreach (json_object_get(plan, key), i, note)
        if (*field_text(note, "scenario") && *field_text(note, "reason"))
            APPEND(omissions, {field_text(note, "scenario"), field_text(note, "reason"),
                               field_text(note, "executor"), field_text(note, "variant"),
                               field_number(note, "workers")});
    return omissions;
}

machine_facts machine_facts_of(const json_t *record)
{
    const json_t *system = json_object_get(record, "system");
    const json_t *at_start = json_object_get(record, "conditions");
    const json_t *build = json_object_get(record, "build");
    const json_t *plan = json_object_get(record, "plan");
    const json_t *sweep = json_object_get(plan, "sweep");
    return (machine_facts){
        .model = field_text(json_object_get(record, "cpu"), "model"),
        .kernel = field_text(system, "kernel"),
        .governor = field_text(system, "governor"),
        .boost = json_is_true(json_object_get(system, "boost")),
        .unequal_cores = json_is_true(json_object_get(at_start, "unequal_cores")),
        .cpus = json_array_size(json_object_get(record, "cpus")),
        .hardware_threads = field_number(json_object_get(record, "topology"), "threads"),
        .cpu_quota = field_number(json_object_get(record, "limits"), "cpu_quota"),
        .busy_share = field_number(at_start, "busy_share"),
        .optimization = field_text(build, "optimization"),
        .sanitizers = field_text(build, "sanitizers"),
        .cpus_left_out = field_text(record, "cpus_left_out"),
        .environment = names_in(record, "environment"),
        .claims_asked = json_object_get(plan, "claims") != NULL,
        .planned_rounds = field_number(sweep, "rounds"),
        .planned_samples = field_number(sweep, "samples"),
        .scenarios = names_in(sweep, "scenarios"),
        .variants = names_in(sweep, "variants"),
        .executors = names_in(sweep, "executors"),
        .not_run = omissions_in(sweep, "not_run"),
        .sweep_limits = omissions_in(sweep, "sweep_limits"),
    };
}

void machine_facts_free(machine_facts *facts)
{
    free(facts->environment.items);
    free(facts->scenarios.items);
    free(facts->variants.items);
    free(facts->executors.items);
    free(facts->not_run.items);
    free(facts->sweep_limits.items);
}

json_t *machine_differences(const json_t *records, const char *const *members)
{
    json_t *flats = json_array();
    json_t *paths = json_object();
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *flat = json_object();
        for (const char *const *member = members; *member; member++)
            field_flatten(flat, *member, json_object_get(json_array_get(records, i), *member));
        json_object_update(paths, flat);
        json_array_append_new(flats, flat);
    }

    json_t *differences = json_array();
    const char *path;
    json_t *last;
    json_object_foreach (paths, path, last) {
        json_t *values = json_array();
        bool same = true;
        for (size_t i = 0; i < json_array_size(flats); i++) {
            json_t *value = json_object_get(json_array_get(flats, i), path);
            same = same && json_equal(value, last);
            json_array_append_new(values, value ? json_incref(value) : json_string("unknown"));
        }
        if (!same)
            json_array_append_new(differences,
                                  json_pack("{ss sO}", "what", path, "values", values));
        json_decref(values);
    }
    json_decref(flats);
    json_decref(paths);
    return differences;
}
