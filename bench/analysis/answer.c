/* The sweep's result in words. */
#include "analysis/sweep.h"

#include "support/fail.h"
#include "support/fields.h"
#include "support/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool same_graph(const json_t *a, const json_t *b)
{
    static const char *const keys[] = {"scenario", "shape",         "variant", "workers",
                                       "cores",    "added_cost_ns", "state"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!json_equal(json_object_get(a, keys[i]), json_object_get(b, keys[i])))
            return false;
    return true;
}

char *graph_title(const json_t *curve_or_ratio)
{
    const json_t *of = curve_or_ratio;
    double cores = field_number(of, "cores");
    char *title = format_text("%s", field_text(of, "scenario"));
    if (*field_text(of, "variant"))
        append_text(&title, ", ", field_text(of, "variant"));
    if (field_number(of, "added_cost_ns") > 0)
        append_text(&title, ", added cost ", show_duration(field_number(of, "added_cost_ns")).text);
    bool shared = field_number(of, "workers") != cores;
    if (shared)
        append_text(&title, ", ", show_exact(field_number(of, "workers")).text);
    append_text(&title, shared ? " workers on " : ", ", show_exact(cores).text);
    append_text(&title, " ", cores == 1 ? "core" : "cores");
    return title;
}

/* "fibers reach 90% from 1 µs", and for those after the first, "blocking threads from 45 µs". */
static void add_clause(char **clauses, const char *who, bool plural, const json_t *of)
{
    if (!of)
        return;
    const json_t *points = json_object_get(of, "points");
    const json_t *last = json_array_get(points, json_array_size(points) - 1);
    const char *verb = plural ? " reach 90%" : " reaches 90%";
    char *clause = NULL;
    if (field_is(of, "g90_kind", "not-reached"))
        clause = format_text("%s %s not reached 90%% at %s", who, plural ? "have" : "has",
                             show_duration(field_number(last, "g_ns")).text);
    else
        clause =
            format_text("%s%s from %s%s", who, *clauses && !strstr(*clauses, " not ") ? "" : verb,
                        show_duration(field_number(of, "g90_ns")).text,
                        field_is(of, "g90_kind", "at-most") ? " or less" : "");
    append_text(clauses, ", ", clause);
    free(clause);
}

static bool reaches_sooner(const json_t *a, const json_t *b)
{
    double ours = field_number(a, "g90_ns");
    double theirs = field_number(b, "g90_ns");
    if (!b || isnan(ours) != isnan(theirs))
        return !b || isnan(theirs);
    return isnan(ours) ? field_number(a, "c_ns") < field_number(b, "c_ns") : ours < theirs;
}

static json_t *sentence_on(const json_t *curves, const json_t *graph)
{
    const json_t *fibers = NULL;
    const json_t *threads = NULL;
    const json_t *best = NULL;
    size_t i;
    const json_t *of;
    json_array_foreach (curves, i, of) {
        if (!same_graph(of, graph))
            continue;
        fibers = field_is(of, "executor", "fibers") ? of : fibers;
        threads = field_is(of, "executor", "threads") ? of : threads;
        if (!json_is_true(json_object_get(of, "uses_fibers")) && reaches_sooner(of, best))
            best = of;
    }

    char *clauses = NULL;
    add_clause(&clauses, "fibers", true, fibers);
    add_clause(&clauses, "blocking threads", true, threads);
    char *who = format_text(clauses ? "and the best executor without fibers (%s)" : "%s",
                            field_text(best, "executor"));
    add_clause(&clauses, who, false, best == threads ? NULL : best);
    if (!clauses)
        add_clause(&clauses, field_text(graph, "executor"), false, graph);

    char *title = graph_title(graph);
    json_t *sentence = json_sprintf("On this machine (%s), %s.", title, clauses);
    free(title);
    free(who);
    free(clauses);
    return sentence;
}

/* Each scenario is judged on its first shape, on the most cores. */
static bool leads(const json_t *candidate, const json_t *leader)
{
    return !leader ||
           (json_equal(json_object_get(candidate, "shape"), json_object_get(leader, "shape")) &&
            field_number(candidate, "cores") > field_number(leader, "cores"));
}

void add_answer(json_t *summary)
{
    const json_t *curves = json_object_get(summary, "curves");
    json_t *leaders = json_object();
    size_t i;
    json_t *of;
    json_array_foreach (curves, i, of)
        if (leads(of, json_object_get(leaders, field_text(of, "scenario"))))
            json_object_set(leaders, field_text(of, "scenario"), of);

    /* Real workloads have an answer of their own, in terms of speed-up. */
    const char *scenario;
    json_object_foreach (leaders, scenario, of)
        if (!json_object_get(json_object_get(of, "shape"), "input"))
            json_array_append_new(field_array(summary, "answer"), sentence_on(curves, of));
    json_decref(leaders);
}
