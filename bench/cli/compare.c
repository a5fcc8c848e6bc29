#include "analysis/compare.h"

#include "analysis/curves.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/screen.h"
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

static void print_differences(const comparison *c)
{
    table lines = {0};
    size_t i;
    const json_t *difference;
    json_array_foreach (c->differences, i, difference)
        for (size_t run = 0; run < c->runs.count; run++)
            table_row(
                &lines, "%s\t%s\t%s", run ? "" : field_text(difference, "what"),
                c->runs.items[run].label,
                json_string_value(json_array_get(json_object_get(difference, "values"), run)));
    puts(lines.count ? "What differs" : "The machines, builds and command lines are the same.");
    table_print(&lines, stdout);
}

static const char *subject_of(const curve *of, const char *between, const char *id)
{
    return of ? lasting_format("%s: %s%s", graph_title(&of->graph), between, of->executor) : id;
}

static const char *remark_on(const change *c)
{
    if (c->judged)
        return c->regression ? "regression" : "";
    return c->across_states ? "not judged: the latency states differ" : "not judged: few samples";
}

/* Each operation and each curve's fit is shown, and of the single points those that regressed. */
static void print_run(const comparison *c, size_t run)
{
    table lines = {0};
    table_row(&lines, "\t%s\t%s\tratio\t", c->runs.items[0].label, c->runs.items[run].label);
    FOR_EACH (ch, c->changes) {
        bool whole = isnan(ch->grain_ns);
        if (ch->run == run && (whole || ch->regression))
            table_row(&lines, "%s%s%s\t%s\t%s\t%s\t%s", subject_of(ch->curve, "c of ", ch->id),
                      whole ? "" : " at ", whole ? "" : show_duration(ch->grain_ns).text,
                      show_duration(ch->base_ns).text, show_duration(ch->value_ns).text,
                      show_estimate(ch->ratio, show_number).text, remark_on(ch));
    }
    putchar('\n');
    table_print(&lines, stdout);

    FOR_EACH (u, c->skipped)
        if (u->run == run)
            table_row(&lines, "%s\t%s", subject_of(u->curve, "", u->id), u->reason);
    if (lines.count)
        puts("\nNot compared");
    table_print(&lines, stdout);
}

/* The first few of what the run cannot be compared on, a line for each. */
static const char *list_skipped(const comparison *c, size_t run, bool only_missing)
{
    const char *list = "";
    size_t count = 0;
    FOR_EACH (u, c->skipped)
        if (u->run == run && (u->missing || !only_missing) && count++ < MAX_REASONS)
            list = lasting_format("%s\n  %s: %s", list, subject_of(u->curve, "", u->id), u->reason);
    return list;
}

/* A gate passes only if it has seen everything that the base has. */
static int gate(const comparison *c)
{
    bool failed = false;
    bool all_judged = true;
    for (size_t run = 1; run < c->runs.count; run++) {
        run_tally t = tally_run(c, run);
        if (t.missing)
            complain("--fail-above: %s lacks what the base has, which could hide a regression:%s",
                     c->runs.items[run].label, list_skipped(c, run, true));
        failed = failed || t.regressions || t.missing;
        all_judged = all_judged && t.judged > 0;
    }
    if (failed || all_judged)
        return failed ? STATUS_FAILED : STATUS_DONE;
    complain("--fail-above could judge nothing. It needs runs in the same latency state, with at "
             "least 2 rounds for a sweep and 5 for costs; measure again");
    return STATUS_USAGE;
}

static void prepare_output(const options *o)
{
    char *samples = format_text("%s/samples.jsonl", o->out);
    if (access(samples, F_OK) == 0)
        fail(STATUS_USAGE, "%s holds a run; give the comparison a folder of its own", o->out);
    free(samples);
    folder_prepare(o->out, o->overwrite);
}

static void print_run_warnings(const compared_run *run)
{
    capture printed;
    size_t count = print_machine_warnings(run->results->machine, capture_begin(&printed));
    text_list lines = capture_lines(&printed);
    if (count)
        printf("On %s:\n", run->label);
    print_lines(&lines);
    free(lines.items);
}

static int present(const comparison *c, const options *o)
{
    FOR_EACH (run, c->runs)
        print_run_warnings(run);
    print_differences(c);
    for (size_t run = 1; run < c->runs.count; run++)
        print_run(c, run);
    putchar('\n');
    print_lines(&c->answer);
    if (!o->out) {
        if (!o->no_plots)
            puts("\nAdd --out DIR for plots with the curves overlaid.");
        return STATUS_DONE;
    }
    text_list screen = {0};
    FOR_EACH (sentence, c->answer)
        add_wrapped(&screen, *sentence);
    json_t *document = comparison_to_json(c, &screen);
    folder_write_json(o->out, "summary.json", document);
    json_decref(document);
    free(screen.items);
    return o->no_plots ? STATUS_DONE : draw_folder(o->out, o, "the same command with --overwrite");
}

static int compare(const options *o)
{
    results runs[MAX_FOLDERS];
    name_list labels = {0};
    for (int i = 0; i < o->operand_count; i++) {
        results_load(&runs[i], o->operands[i]);
        add_label(&labels, o->operands[i]);
    }
    comparison c = compare_runs(runs, labels.items, labels.count,
                                o->has_fail_above ? o->fail_above : DEFAULT_TOLERANCE);
    for (size_t run = 1; run < labels.count; run++)
        if (tally_run(&c, run).changes == 0)
            fail(STATUS_USAGE,
                 "%s and %s have no graph or operation in common, so they cannot be compared%s",
                 labels.items[0], labels.items[run], list_skipped(&c, run, false));
    if (o->out)
        prepare_output(o);

    int status = present(&c, o);
    int verdict_status = o->has_fail_above ? gate(&c) : STATUS_DONE;
    comparison_free(&c);
    for (int i = 0; i < o->operand_count; i++)
        results_free(&runs[i]);
    name_list_free(&labels);
    return verdict_status != STATUS_DONE ? verdict_status : status;
}

const command compare_command = {.name = "compare",
                                 .operands = "DIR DIR...",
                                 .purpose =
                                     "set machines or builds side by side; the first is the base",
                                 .min_operands = 2,
                                 .max_operands = MAX_FOLDERS,
                                 .accepts = OPTION_COMPARE | OPTION_REPORT,
                                 .run = compare};
