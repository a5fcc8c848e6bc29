#include "cli/commands.h"

#include "cli/report.h"
#include "measure/catalog.h"
#include "measure/choice.h"
#include "measure/machine.h"
#include "measure/shapes.h"
#include "support/fields.h"
#include "support/table.h"

#include <stdlib.h>

static int report(const options *o)
{
    return report_folder(o->operands[0], o);
}

const command report_command = {.name = "report",
                                .operands = "DIR",
                                .purpose = "analyse and draw again from the stored samples",
                                .min_operands = 1,
                                .max_operands = 1,
                                .accepts = OPTION_REPORT,
                                .run = report};

void print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    putchar('\n');
}

static void print_record(const json_t *record)
{
    json_t *flat = json_object();
    field_flatten(flat, "", record);
    table lines = {0};
    const char *path;
    json_t *value;
    json_object_foreach (flat, path, value)
        table_row(&lines, "%s\t%s", path, json_string_value(value));
    table_print(&lines, stdout);
    json_decref(flat);

    putchar('\n');
    if (print_machine_warnings(record, stdout) == 0)
        puts("Nothing that is known here would bias a run.");
}

static int machine(const options *o)
{
    cores chosen;
    cores_select(&chosen, o->cpus.items, o->cpus.count);
    json_t *record = machine_record(&chosen);
    (o->json ? print_json : print_record)(record);
    json_decref(record);
    return STATUS_DONE;
}

const command machine_command = {.name = "machine",
                                 .purpose = "describe this machine and what could bias a run",
                                 .accepts = OPTION_CPUS | OPTION_JSON,
                                 .run = machine};

static json_t *describe_executor(const struct catalog_entry *entry)
{
    json_t *refusals = json_object();
    for (const struct scenario *const *scenario = scenarios; *scenario; scenario++)
        if (catalog_refusal(entry, (*scenario)->name))
            json_object_set_new(refusals, (*scenario)->name,
                                json_string(catalog_refusal(entry, (*scenario)->name)));
    return json_pack("{ss ss? ss ss? so}", "name", entry->name, "about", entry->about, "role",
                     executor_role(entry), "version", entry->version, "cannot_run", refusals);
}

static void print_scenarios(const json_t *all)
{
    table lines = {0};
    size_t i;
    const json_t *item;
    json_array_foreach (all, i, item) {
        char *sizes = NULL;
        const char *key;
        json_t *value;
        json_object_foreach (json_object_get(item, "shape"), key, value) {
            char *size = format_text("%s %g", key, json_number_value(value));
            append_text(&sizes, ", ", size);
            free(size);
        }
        table_row(&lines, "%s\t%s", field_text(item, "name"), field_text(item, "about"));
        if (sizes)
            table_row(&lines, "\t  %s", sizes);
        free(sizes);
    }
    puts("Scenarios");
    table_print(&lines, stdout);
}

static void print_executors(const json_t *all)
{
    table lines = {0};
    size_t i;
    const json_t *item;
    json_array_foreach (all, i, item) {
        bool peer = field_is(item, "role", "peer");
        table_row(&lines, "%s\t%s%s%s", field_text(item, "name"), field_text(item, "about"),
                  peer ? "; a peer, version " : "", peer ? field_text(item, "version") : "");
        json_t *by_reason = json_object();
        const char *key;
        json_t *value;
        json_object_foreach (json_object_get(item, "cannot_run"), key, value)
            field_append_text(by_reason, json_string_value(value), key);
        json_object_foreach (by_reason, key, value)
            table_row(&lines, "\t  not %s: %s", json_string_value(value), key);
        json_decref(by_reason);
    }
    puts("\nExecutors");
    table_print(&lines, stdout);
}

static int list(const options *o)
{
    json_t *all = json_object();
    for (const struct scenario *const *each = scenarios; *each; each++) {
        json_t *shape = (*each)->workload ? json_object() : shape_members((*each)->defaults, 0);
        json_array_append_new(field_array(all, "scenarios"),
                              json_pack("{ss ss so}", "name", (*each)->name, "about",
                                        (*each)->about, "shape", shape));
    }
    for (size_t i = 0; i < catalog_installed()->count; i++)
        json_array_append_new(field_array(all, "executors"),
                              describe_executor(&catalog_installed()->entries[i]));
    if (o->json) {
        print_json(all);
    } else {
        print_scenarios(json_object_get(all, "scenarios"));
        print_executors(json_object_get(all, "executors"));
    }
    json_decref(all);
    return STATUS_DONE;
}

const command list_command = {.name = "list",
                              .purpose = "name the scenarios and executors that this build has",
                              .accepts = OPTION_JSON,
                              .run = list};
