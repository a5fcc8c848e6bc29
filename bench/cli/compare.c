#include "analysis/compare.h"

#include "analysis/report.h"
#include "analysis/sweep.h"
#include "analysis/warnings.h"
#include "cli/commands.h"
#include "cli/values.h"
#include "results/folder.h"
#include "support/fields.h"
#include "support/table.h"
#include "support/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_FOLDERS = 16 };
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

static bool is_regression(const json_t *ratio)
{
    return json_is_true(json_object_get(ratio, "regression"));
}

/* Each curve's fit, and of the single points only those that regressed. */
static void add_ratio_row(table *lines, const json_t *ratio)
{
    double grain_ns = field_number(ratio, "grain_ns");
    if (!isnan(grain_ns) && !is_regression(ratio))
        return;
    char *title = graph_title(ratio);
    table_row(lines, "%s\t%s\t%s\t%s\t%s\t%s\t%s%s", title, field_text(ratio, "executor"),
              isnan(grain_ns) ? "fitted" : show_duration(grain_ns).text,
              show_duration(field_number(ratio, "base_ns")).text,
              show_duration(field_number(ratio, "value_ns")).text,
              show_estimate(field_estimate(ratio, "ratio", "ratio_ci"), show_number).text,
              is_regression(ratio) ? "regression " : "",
              json_is_true(json_object_get(ratio, "across_states"))
                  ? "(not like for like: the latency states differ)"
                  : "");
    free(title);
}

typedef struct tally {
    size_t curves, judged, regressions;
    double log_sum, log_count;
} tally;

static tally print_run(const json_t *comparison, const name_list *labels, size_t run)
{
    tally t = {0};
    table lines = {0};
    table_row(&lines, "graph\texecutor\tc\t%s\t%s\tratio\t", labels->items[0], labels->items[run]);
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(comparison, "ratios"), i, row) {
        if (field_number(row, "run") != (double)run)
            continue;
        add_ratio_row(&lines, row);
        t.judged += json_is_boolean(json_object_get(row, "regression"));
        t.regressions += is_regression(row);
        if (!isnan(field_number(row, "grain_ns")))
            continue;
        t.curves++;
        if (field_number(row, "ratio") > 0 &&
            !json_is_true(json_object_get(row, "across_states"))) {
            t.log_sum += log(field_number(row, "ratio"));
            t.log_count++;
        }
    }
    putchar('\n');
    table_print(&lines, stdout);

    json_array_foreach (json_object_get(comparison, "skipped"), i, row)
        if (field_number(row, "run") == (double)run)
            table_row(&lines, "%s on %s\t%s", field_text(row, "executor"),
                      field_text(row, "scenario"), field_text(row, "reason"));
    if (lines.rows)
        puts("\nNot compared");
    table_print(&lines, stdout);
    return t;
}

static json_t *sentence_on(tally t, const char *label, const char *base, double tolerance)
{
    char *text = format_text("%s against %s: %zu curve%s compared", label, base, t.curves,
                             t.curves == 1 ? "" : "s");
    if (t.log_count > 0)
        append_text(&text, "; the geometric mean of the ratios of c is ",
                    show_number(exp(t.log_sum / t.log_count)).text);
    json_t *sentence =
        t.judged ? json_sprintf("%s. Significantly worse by more than %s: %zu of %zu figures.",
                                text, show_percent(tolerance).text, t.regressions, t.judged)
                 : json_sprintf("%s. There are too few samples to judge them.", text);
    free(text);
    return sentence;
}

static void refuse_if_empty(const json_t *comparison, const name_list *labels, size_t run)
{
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(comparison, "ratios"), i, row)
        if (field_number(row, "run") == (double)run)
            return;
    const json_t *first = NULL;
    json_array_foreach (json_object_get(comparison, "skipped"), i, row)
        if (field_number(row, "run") == (double)run &&
            (!first || strstr(field_text(first, "reason"), "not measured")))
            first = row;
    if (!first)
        fail(STATUS_USAGE, "neither %s nor %s has a sweep to compare", labels->items[0],
             labels->items[run]);
    fail(STATUS_USAGE,
         "%s and %s have no graph in common, so their figures cannot be compared; %s on %s: %s",
         labels->items[0], labels->items[run], field_text(first, "executor"),
         field_text(first, "scenario"), field_text(first, "reason"));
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
             "--fail-above needs intervals; measure with at least 2 rounds, better 5");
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
