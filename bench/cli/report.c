#include "cli/report.h"

#include "analysis/advice.h"
#include "analysis/summarise.h"
#include "analysis/timeline.h"
#include "analysis/warnings.h"
#include "build_info.h"
#include "cli/screen.h"
#include "cli/tables.h"
#include "results/folder.h"
#include "support/child.h"
#include "support/programs.h"

enum { DRAWING_LACKS_MODULES = 3, DRAWING_LIMIT_S = 900 };

size_t print_machine_warnings(const json_t *record, FILE *out)
{
    machine_facts facts = machine_facts_of(record);
    warning_list warnings = machine_warnings(&facts);
    print_warnings(&warnings, out);
    free(warnings.items);
    machine_facts_free(&facts);
    return warnings.count;
}

int draw_folder(const char *folder, const options *o, const char *how_to_draw_later)
{
    const char *python = getenv("WEFT_PYTHON");
    char *installed = path_beside_program(DRAWING_FROM_BIN);
    /* So that no name of a folder is taken for an option. */
    char *operand = format_text("%s%s", *folder == '-' ? "./" : "", folder);
    int status = 0;
    child drawing = {.argv = (const char *[]){python && *python ? python : DRAWING_PYTHON, "-B",
                                              installed ? installed : DRAWING_SOURCE, operand,
                                              o->no_titles ? "--no-titles" : NULL, NULL},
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

/* The tables are the answer where there are only operations or a few grains. Those of a sweep
 * without verdicts are shown too, if they leave the answer on the screen. */
static bool shows_tables(const summary *s, const text_list *tables, const text_list *screen)
{
    return s->verdicts.count == 0 && stored_subject(s->results->machine).kind == NO_SUBJECT &&
           (has_few_grains(&s->curves) || fits_screen(tables, screen->count));
}

static void print_summary(const summary *s, const text_list *screen, const char *folder,
                          bool verbose)
{
    capture printed;
    print_tables(s, capture_begin(&printed));
    text_list tables = capture_lines(&printed);
    bool whole = verbose || shows_tables(s, &tables, screen);
    if (whole)
        print_lines(&tables);
    if (verbose)
        print_conditions(s, stdout);
    if (whole)
        putchar('\n');
    print_lines(screen);
    printf("Samples and summary: %s%s\n", folder, whole ? "" : " (--verbose prints every table)");
    free(tables.items);
}

int report_folder(const char *folder, const options *o)
{
    results r;
    results_load(&r, folder);
    summary s = summarise(&r);
    subject of = stored_subject(r.machine);
    advice a = of.kind ? advise_on(&of, &s.curves) : (advice){0};
    if (of.kind) { /* in place of the sweep's answer */
        s.answer.count = 0;
        APPEND(s.answer, a.recommendation);
    }
    text_list screen = of.kind ? advice_screen(&s, &a) : answer_screen(&s);

    json_t *document = summary_to_json(&s, &screen);
    json_object_set_new(document, "timeline", timeline_summary(&r));
    if (of.kind)
        json_object_set_new(document, "advice", advice_to_json(&a));
    free(a.reaches.items);
    folder_write_json(folder, "summary.json", document);
    write_tables(folder, document);
    json_decref(document);

    print_summary(&s, &screen, folder, o->verbose);
    free(screen.items);
    summary_free(&s);
    results_free(&r);
    if (o->no_plots)
        return STATUS_DONE;
    return draw_folder(folder, o, lasting_format("'weft-bench report %s'", folder));
}
