#include "analysis/report.h"

#include "analysis/sweep.h"
#include "analysis/warnings.h"
#include "build_info.h"
#include "part.h"
#include "results/folder.h"
#include "support/child.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/programs.h"
#include "support/table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DRAWING_LACKS_MODULES = 3, DRAWING_LIMIT_S = 900 };

static void count_cause(json_t *set_aside, const char *cause)
{
    json_t *count = cause ? json_object_get(set_aside, cause) : NULL;
    json_integer_set(count, json_integer_value(count) + 1);
}

/* An attempt that was disturbed and taken again counts as a sample that was set aside. */
static json_t *count_samples(const results *r)
{
    json_t *set_aside = json_pack("{si si si}", "latency_changed", 0, "steal", 0, "throttled", 0);
    json_int_t total = 0;
    json_int_t used = 0;
    const char *kind;
    json_t *samples;
    json_object_foreach (r->samples, kind, samples) {
        for (size_t i = 0; i < json_array_size(samples) && part_named(kind); i++) {
            const json_t *sample = json_array_get(samples, i);
            const json_t *retakes = json_object_get(sample, "retakes");
            for (size_t attempt = 0; attempt < json_array_size(retakes); attempt++)
                count_cause(set_aside, json_string_value(json_array_get(retakes, attempt)));
            count_cause(set_aside, sample_disturbance(sample));
            total += 1 + (json_int_t)json_array_size(retakes);
            used += !sample_disturbance(sample);
        }
    }
    return json_pack("{sI sI so}", "total", total, "used", used, "set_aside", set_aside);
}

static json_t *describe_states(const results *r)
{
    json_t *states = json_array();
    for (const latency_state *state = r->states; state < r->states + r->state_count; state++)
        json_array_append_new(states, json_pack("{so so so sI}", "latency_ns",
                                                number_or_null(state->latency_ns), "low_ns",
                                                number_or_null(state->low_ns), "high_ns",
                                                number_or_null(state->high_ns), "samples",
                                                (json_int_t)state->samples));
    return states;
}

static json_t *list_failures(const results *r)
{
    json_t *failures = json_array();
    size_t i;
    const json_t *line;
    json_array_foreach (results_samples(r, RESULTS_FAILURE), i, line)
        json_array_append_new(failures, json_pack("{ss ss}", "what", field_text(line, "what"),
                                                  "problem", field_text(line, "problem")));
    return failures;
}

json_t *summarise(const results *r)
{
    json_t *summary =
        json_pack("{si s[] s[] so so so sO}", "format", RESULTS_FORMAT, "answer", "warnings",
                  "failures", list_failures(r), "samples", count_samples(r), "latency_states",
                  describe_states(r), "machine", r->machine);
    for (const part *const *p = all_parts; *p; p++)
        if ((*p)->analyse)
            (*p)->analyse(r, summary);
    field_array(summary, "costs");
    field_array(summary, "claims");
    json_t *warnings = run_warnings(r, summary);
    json_array_extend(field_array(summary, "warnings"), warnings);
    json_decref(warnings);
    return summary;
}

void print_answer(const json_t *summary)
{
    table lines = {0};
    size_t i;
    const json_t *sentence;
    json_array_foreach (json_object_get(summary, "answer"), i, sentence)
        table_row(&lines, "%s", json_string_value(sentence));
    if (lines.rows)
        puts("\nAnswer");
    table_print(&lines, stdout);
}

static void print_summary(const json_t *summary)
{
    for (const part *const *p = all_parts; *p; p++)
        if ((*p)->print)
            (*p)->print(summary, stdout);

    const json_t *counts = json_object_get(summary, "samples");
    const json_t *set_aside = json_object_get(counts, "set_aside");
    printf("\n%.0f of %.0f samples were used. Set aside: %.0f for a change of latency, %.0f for "
           "steal, %.0f for throttling.\n",
           field_number(counts, "used"), field_number(counts, "total"),
           field_number(set_aside, "latency_changed"), field_number(set_aside, "steal"),
           field_number(set_aside, "throttled"));
    print_warnings(json_object_get(summary, "warnings"), stdout);

    table lines = {0};
    size_t i;
    const json_t *failure;
    json_array_foreach (json_object_get(summary, "failures"), i, failure)
        table_row(&lines, "%s %s", field_text(failure, "what"), field_text(failure, "problem"));
    if (lines.rows)
        puts("\nFailures");
    table_print(&lines, stdout);
    print_answer(summary);
}

int draw_folder(const char *folder, const char *how_to_draw_later)
{
    const char *python = getenv("WEFT_PYTHON");
    char *installed = path_beside_program(DRAWING_FROM_BIN);
    /* So that no name of a folder is taken for an option. */
    char *operand = format_text("%s%s", *folder == '-' ? "./" : "", folder);
    int status = 0;
    child drawing = {.argv =
                         (const char *[]){python && *python ? python : DRAWING_PYTHON, "-B",
                                          installed ? installed : DRAWING_SOURCE, operand, NULL},
                     .limit_s = DRAWING_LIMIT_S,
                     .exit_status = &status};
    char *problem = NULL;
    free(child_output(&drawing, &problem));
    bool lacking = status == DRAWING_LACKS_MODULES || status == CHILD_CANNOT_START;
    if (lacking)
        complain("nothing was drawn, but the measurements are kept in %s. Install Python 3 with "
                 "matplotlib and Jinja2 (or name such a Python in WEFT_PYTHON), then run %s",
                 folder, how_to_draw_later);
    else if (problem)
        complain("the drawing program %s; the measurements are kept in %s", problem, folder);
    else
        printf("Plots and report: %s/report.html\n", folder);

    status = problem && !lacking ? STATUS_FAILED : STATUS_DONE;
    free(problem);
    free(operand);
    free(installed);
    return status;
}

int report_folder(const char *folder, bool draw)
{
    results r;
    results_load(&r, folder);
    json_t *summary = summarise(&r);
    results_free(&r);

    folder_write_json(folder, "summary.json", summary);
    char *csv = summary_csv(summary);
    folder_write(folder, "summary.csv", csv);
    free(csv);
    print_summary(summary);
    json_decref(summary);

    printf("\nSamples and summary: %s\n", folder);
    if (!draw)
        return STATUS_DONE;
    char *later = format_text("'weft-bench report %s'", folder);
    int status = draw_folder(folder, later);
    free(later);
    return status;
}
