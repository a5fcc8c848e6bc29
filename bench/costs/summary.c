/* The table of costs: each probe's median, and ours over each of the others. */
#include "costs/costs.h"

#include "costs/samples.h"
#include "runner/operations.h"
#include "support/fields.h"
#include "support/table.h"
#include "support/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *role_of(const char *implementation)
{
    static const char *const references[] = {"weft-static", "serial", "atomic"};
    for (size_t i = 0; i < COUNT_OF(references); i++)
        if (strcmp(implementation, references[i]) == 0)
            return "reference";
    return strcmp(implementation, "weft") == 0 ? "ours" : "equivalent";
}

static json_t *cost_row(const struct operation *operation, const char *implementation, series its,
                        series ours)
{
    char id[PROBE_ID_SIZE];
    probe_id(id, operation->name, implementation);
    json_t *row =
        json_pack("{ss ss ss ss ss}", "id", id, "operation", operation->name, "implementation",
                  implementation, "role", role_of(implementation), "what", operation->what);
    field_set_number(row, "cores", series_median(its, "cores"));
    field_set_estimate(row, "ns", "ci_ns", series_estimate(its, "value"));
    field_set_estimate(row, "cpu_ns", "cpu_ci_ns", series_estimate(its, "cpu_ns"));
    field_set_number(row, "kernel_switches", series_median(its, "kernel_switches"));
    field_set_number(row, "rounds", (double)series_count(its));
    field_set_number(row, "state", its.state);
    field_set_number(row, "latency_ns", series_median(its, "latency_ns"));

    if (its.rounds == ours.rounds)
        ours.rounds = NULL;
    field_set_estimate(row, "ratio", "ratio_ci", series_ratio(ours, its, "value"));
    field_set_estimate(row, "cpu_ratio", "cpu_ratio_ci", series_ratio(ours, its, "cpu_ns"));
    json_object_set_new(row, "best", json_false());
    return row;
}

/* Ours first, then by name: the order of the samples is random. */
static int in_table_order(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    int ours_first = (strncmp(b, "weft", 4) == 0) - (strncmp(a, "weft", 4) == 0);
    return ours_first ? ours_first : strcmp(a, b);
}

static void add_operation(json_t *rows, const probe_samples *all, const struct operation *operation,
                          int state)
{
    json_t *implementations = json_object_get(all->index, operation->name);
    const char **names = allocate(json_object_size(implementations), sizeof *names);
    size_t count = 0;
    const char *name;
    json_t *unused;
    json_object_foreach (implementations, name, unused)
        names[count++] = name;
    qsort(names, count, sizeof *names, in_table_order);

    series ours = series_in_state(all, operation->name, "weft", state);
    json_t *best = NULL;
    for (size_t i = 0; i < count; i++) {
        series its = series_in_state(all, operation->name, names[i], state);
        if (series_count(its) == 0)
            continue;
        json_t *row = cost_row(operation, names[i], its, ours);
        json_array_append_new(rows, row);
        if (ours.rounds && field_is(row, "role", "equivalent") &&
            (!best || field_number(row, "ns") < field_number(best, "ns")))
            best = row;
    }
    if (best)
        json_object_set_new(best, "best", json_true());
    free(names);
}

static void add_answer(json_t *summary)
{
    int ahead = 0, level = 0, behind = 0;
    char *losses = NULL;
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(summary, "costs"), i, row) {
        estimate ratio = field_estimate(row, "ratio", "ratio_ci");
        if (!json_is_true(json_object_get(row, "best")) || isnan(ratio.value))
            continue;
        if (ratio.high < 1) {
            ahead++;
        } else if (ratio.low > 1) {
            append_text(&losses, ", ", field_text(row, "operation"));
            behind++;
        } else {
            level++;
        }
    }
    if (ahead + level + behind > 0)
        json_array_append_new(
            field_array(summary, "answer"),
            json_sprintf("Against the fastest equivalent of each single operation, libweft is "
                         "faster in %d, not distinguishable in %d and slower in %d%s%s.",
                         ahead, level, behind, losses ? ": " : "", losses ? losses : ""));
    free(losses);
}

void costs_analyse(const results *r, json_t *summary)
{
    json_t *lead_rows = field_array(summary, "costs");
    json_t *other_rows = field_array(summary, "costs_other_state");
    probe_samples all = probe_samples_index(r);
    for (size_t i = 0; i < operation_count; i++) {
        if (operations[i].flags & FOR_CLAIMS)
            continue;
        int lead = probe_lead_state(&all, operations[i].name);
        for (int state = 0; state < r->state_count; state++)
            add_operation(state == lead ? lead_rows : other_rows, &all, &operations[i], state);
    }
    probe_samples_free(&all);
    add_answer(summary);
}

static void print_rows(const json_t *rows, const char *title, FILE *out)
{
    if (json_array_size(rows) == 0)
        return;
    fprintf(out, "\n%s\n", title);
    table t = {0};
    table_row(&t, "probe\ttime\tCPU time\tweft / this\tcache line");
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row)
        table_row(&t, "%s\t%s\t%s\t%s%s\t%s", field_text(row, "id"),
                  show_estimate(field_estimate(row, "ns", "ci_ns"), show_duration).text,
                  show_duration(field_number(row, "cpu_ns")).text,
                  show_estimate(field_estimate(row, "ratio", "ratio_ci"), show_number).text,
                  json_is_true(json_object_get(row, "best")) ? " *" : "",
                  show_duration(field_number(row, "latency_ns")).text);
    table_print(&t, out);
}

void costs_print(const json_t *summary, FILE *out)
{
    print_rows(json_object_get(summary, "costs"),
               "Single operations, with 95% intervals (* the fastest equivalent)", out);
    print_rows(json_object_get(summary, "costs_other_state"),
               "The same while the cores were at another distance", out);
}
