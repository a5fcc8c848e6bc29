#include "analysis/compare.h"

#include "analysis/report.h"
#include "analysis/sweep.h"
#include "analysis/warnings.h"
#include "cli/commands.h"
#include "results/folder.h"
#include "support/fields.h"
#include "support/table.h"
#include "support/units.h"
#include "support/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_FOLDERS = 16, MAX_REASONS = 6 };
static const double DEFAULT_TOLERANCE = 0.1;

/* The folder's last name, since the rest of a path may hold a user's name. */
static void add_label(name_list *labels, const char *folder)
{
    char *path = realpath(folder, NULL);
    json_t *as_json = json_string(basename(path ? path : folder));
    const char *name = as_json ? json_string_value(as_json) : "run";
    char *numbered = format_text("%s (%zu)", name, labels->count + 1);
    name_list_push(labels, name_list_has(labels, name) ? numbered : name);
    free(numbered);
    json_decref(as_json);
    free(path);
}

static void print_differences(const json_t *comparison, const name_list *labels)
{
    table lines = {0};
    size_t i;
    const json_t *difference;
    json_array_foreach (json_object_get(comparison, "differences"), i, difference)
        for (size_t run = 0; run < labels->count; run++)
            table_row(
                &lines, "%s\t%s\t%s", run ? "" : field_text(difference, "what"), labels->items[run],
                json_string_value(json_array_get(json_object_get(difference, "values"), run)));
    puts(lines.rows ? "What differs" : "The machines, builds and command lines are the same.");
    table_print(&lines, stdout);
}

/* The rows of one section that are about this run. The caller releases the array. */
static json_t *rows_of(const json_t *comparison, const char *section, size_t run)
{
    json_t *rows = json_array();
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(comparison, section), i, row)
        if (field_number(row, "run") == (double)run)
            json_array_append(rows, row);
    return rows;
}

typedef struct tally {
    size_t figures, judged, regressions;
    double log_sum, log_count;
} tally;

/* Each operation and each curve's fit is shown, and of the single points those that regressed. */
static void add_ratio_row(table *lines, tally *t, const json_t *row)
{
    bool regression = json_is_true(json_object_get(row, "regression"));
    bool across = json_is_true(json_object_get(row, "across_states"));
    double grain_ns = field_number(row, "grain_ns");
    estimate ratio = field_estimate(row, "ratio", "ratio_ci");
    t->judged += json_is_boolean(json_object_get(row, "regression"));
    t->regressions += regression;
    t->figures += isnan(grain_ns) != 0;
    if (isnan(grain_ns) && ratio.value > 0 && !across) {
        t->log_sum += log(ratio.value);
        t->log_count++;
    }
    if (!isnan(grain_ns) && !regression)
        return;

    char *what =
        *field_text(row, "id") ? format_text("%s", field_text(row, "id")) : graph_title(row);
    if (*field_text(row, "executor"))
        append_text(&what, ": c of ", field_text(row, "executor"));
    if (!isnan(grain_ns))
        append_text(&what, " at ", show_duration(grain_ns).text);
    table_row(
        lines, "%s\t%s\t%s\t%s\t%s\t%s", what, show_duration(field_number(row, "base_ns")).text,
        show_duration(field_number(row, "value_ns")).text, show_estimate(ratio, show_number).text,
        regression ? "regression" : "", across ? "not judged: the latency states differ" : "");
    free(what);
}

static json_t *ratios_of(const json_t *comparison, size_t run)
{
    json_t *ratios = rows_of(comparison, "ratios", run);
    json_t *costs = rows_of(comparison, "costs", run);
    json_array_extend(ratios, costs);
    json_decref(costs);
    return ratios;
}

static tally print_run(const json_t *comparison, const name_list *labels, size_t run)
{
    tally t = {0};
    table lines = {0};
    table_row(&lines, "\t%s\t%s\tratio\t", labels->items[0], labels->items[run]);
    json_t *ratios = ratios_of(comparison, run);
    json_t *skipped = rows_of(comparison, "skipped", run);
    size_t i;
    const json_t *row;
    json_array_foreach (ratios, i, row)
        add_ratio_row(&lines, &t, row);
    putchar('\n');
    table_print(&lines, stdout);

    json_array_foreach (skipped, i, row) {
        char *title = graph_title(row);
        table_row(&lines, "%s: %s\t%s", title, field_text(row, "executor"),
                  field_text(row, "reason"));
        free(title);
    }
    if (lines.rows)
        puts("\nNot compared");
    table_print(&lines, stdout);
    json_decref(ratios);
    json_decref(skipped);
    return t;
}

static json_t *sentence_on(tally t, const char *label, const char *base, double tolerance)
{
    char *text = format_text("%s against %s: %zu cost%s compared", label, base, t.figures,
                             t.figures == 1 ? "" : "s");
    if (t.log_count > 0)
        append_text(&text, "; the geometric mean of the ratios is ",
                    show_number(exp(t.log_sum / t.log_count)).text);
    json_t *sentence =
        t.judged ? json_sprintf("%s. Significantly worse by more than %s: %zu of %zu figures.",
                                text, show_percent(tolerance).text, t.regressions, t.judged)
                 : json_sprintf("%s. None could be judged.", text);
    free(text);
    return sentence;
}

static void refuse_if_empty(const json_t *comparison, const name_list *labels, size_t run)
{
    json_t *ratios = ratios_of(comparison, run);
    bool empty = json_array_size(ratios) == 0;
    json_decref(ratios);
    if (!empty)
        return;
    char *reasons = format_text("%s", "");
    json_t *skipped = rows_of(comparison, "skipped", run);
    for (size_t i = 0; i < json_array_size(skipped) && i < MAX_REASONS; i++) {
        const json_t *row = json_array_get(skipped, i);
        append_text(&reasons, "\n  ", field_text(row, "executor"));
        append_text(&reasons, " on ", field_text(row, "scenario"));
        append_text(&reasons, ": ", field_text(row, "reason"));
    }
    fail(STATUS_USAGE,
         "%s and %s have no graph or operation in common, so they cannot be compared%s",
         labels->items[0], labels->items[run], reasons);
}

static int write_comparison(const options *o, const json_t *summary)
{
    folder_write_json(o->out, "summary.json", summary);
    return o->no_plots ? STATUS_DONE : draw_folder(o->out, "the same command with --overwrite");
}

static void prepare_output(const options *o)
{
    char *samples = format_text("%s/samples.jsonl", o->out);
    if (access(samples, F_OK) == 0)
        fail(STATUS_USAGE, "%s holds a run; give the comparison a folder of its own", o->out);
    free(samples);
    folder_prepare(o->out, o->overwrite);
}

static json_t *load_and_compare(const options *o, name_list *labels, double tolerance)
{
    results runs[MAX_FOLDERS];
    for (int i = 0; i < o->operand_count; i++) {
        results_load(&runs[i], o->operands[i]);
        add_label(labels, o->operands[i]);
    }
    json_t *comparison = compare_runs(runs, labels->items, labels->count, tolerance);
    for (size_t i = 0; i < labels->count; i++) {
        json_t *warnings = machine_warnings(runs[i].machine);
        if (json_array_size(warnings))
            printf("On %s:\n", labels->items[i]);
        print_warnings(warnings, stdout);
        json_decref(warnings);
        results_free(&runs[i]);
    }
    return comparison;
}

static int compare(const options *o)
{
    double tolerance = o->has_fail_above ? o->fail_above : DEFAULT_TOLERANCE;
    name_list labels = {0};
    json_t *comparison = load_and_compare(o, &labels, tolerance);
    json_t *summary =
        json_pack("{si s[] so}", "format", RESULTS_FORMAT, "answer", "comparison", comparison);
    for (size_t run = 1; run < labels.count; run++)
        refuse_if_empty(comparison, &labels, run);
    if (o->out)
        prepare_output(o);

    print_differences(comparison, &labels);
    size_t regressions = 0;
    bool all_judged = true;
    for (size_t run = 1; run < labels.count; run++) {
        tally t = print_run(comparison, &labels, run);
        regressions += t.regressions;
        all_judged = all_judged && t.judged > 0;
        json_array_append_new(field_array(summary, "answer"),
                              sentence_on(t, labels.items[run], labels.items[0], tolerance));
    }
    print_answer(summary);
    int status = STATUS_DONE;
    if (o->out)
        status = write_comparison(o, summary);
    else if (!o->no_plots)
        puts("\nAdd --out DIR for plots with the curves overlaid.");
    json_decref(summary);
    name_list_free(&labels);

    if (o->has_fail_above && !regressions && !all_judged)
        fail(STATUS_USAGE,
             "--fail-above could judge nothing. It needs runs in the same latency state, with at "
             "least 2 rounds for a sweep and 5 for costs; measure again");
    return o->has_fail_above && regressions ? STATUS_FAILED : status;
}

const command compare_command = {.name = "compare",
                                 .operands = "DIR DIR...",
                                 .purpose =
                                     "set machines or builds side by side; the first is the base",
                                 .min_operands = 2,
                                 .max_operands = MAX_FOLDERS,
                                 .accepts = OPTION_COMPARE | OPTION_REPORT,
                                 .run = compare};
