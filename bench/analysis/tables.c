/* The sweep as tables for the terminal. */
#include "analysis/sweep.h"

#include "support/fail.h"
#include "support/fields.h"
#include "support/table.h"
#include "support/units.h"
#include "support/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Up to so many grains, each point is printed. Beyond, the fit and the points with a target. */
enum { FEW_GRAINS = 4 };

static shown show_field(const json_t *object, const char *key, const char *interval_key,
                        shown (*show)(double))
{
    return show_estimate(field_estimate(object, key, interval_key), show);
}

static shown show_crossing(const json_t *of, const char *key, const char *kind_key)
{
    shown text = {"not reached"};
    if (!field_is(of, kind_key, "not-reached"))
        snprintf(text.text, sizeof text.text, "%s%.40s",
                 field_is(of, kind_key, "at-most") ? "<= " : "",
                 show_duration(field_number(of, key)).text);
    return text;
}

static void print_fits(const json_t *curves, FILE *out)
{
    table lines = {0};
    table_row(&lines, "executor\tfitted c\tslope\tg50\tg90\tsuspended\t");
    size_t i;
    const json_t *of;
    json_array_foreach (curves, i, of)
        table_row(&lines, "%s\t%s\t%s\t%s\t%s\t%s\t%s", field_text(of, "executor"),
                  show_field(of, "c_ns", "c_ci_ns", show_duration).text,
                  show_number(field_number(of, "slope")).text,
                  show_crossing(of, "g50_ns", "g50_kind").text,
                  show_crossing(of, "g90_ns", "g90_kind").text,
                  show_percent(field_number(of, "suspended_share")).text,
                  json_is_false(json_object_get(of, "fits")) ? "constant c does not fit" : "");
    table_print(&lines, out);
}

static const json_t *find_ratio(const json_t *ratios, const json_t *of, double grain_ns)
{
    size_t i;
    const json_t *ratio;
    json_array_foreach (ratios, i, ratio)
        if (field_is(ratio, "against", field_text(of, "executor")) &&
            field_number(ratio, "grain_ns") == grain_ns)
            return ratio;
    return NULL;
}

static const char *ratio_remark(const json_t *ratio)
{
    bool best = json_is_true(json_object_get(ratio, "best_peer"));
    if (!json_is_false(json_object_get(ratio, "counts")))
        return best ? "best peer" : "";
    if (field_is(ratio, "metric", "g90"))
        return "only a bound";
    return best ? "best peer; ours is no faster than serial" : "ours is no faster than serial";
}

static void add_point_row(table *lines, const json_t *of, const json_t *point, const json_t *ratio)
{
    table_row(
        lines, "%s\t%s\t%s\t%s\t%s\t%s\t%.0f\t%s\t%s",
        show_duration(field_number(point, "grain_ns")).text, field_text(of, "executor"),
        show_field(point, "c_ns", "c_ci_ns", show_duration).text,
        show_percent(field_number(point, "efficiency")).text,
        show_number(field_number(point, "speedup")).text,
        show_percent(field_number(point, "suspended_share")).text, field_number(point, "samples"),
        ratio ? show_field(ratio, "ratio", "ratio_ci", show_number).text : "", ratio_remark(ratio));
}

static void print_points(const json_t *curves, const json_t *ratios, const double *grains,
                         size_t grain_count, FILE *out)
{
    table lines = {0};
    table_row(&lines, "grain\texecutor\tc\tefficiency\tspeed-up\tsuspended\tn\t%s%s\t",
              field_text(json_array_get(ratios, 0), "executor"),
              json_array_size(ratios) ? " / this" : "");
    for (size_t g = 0; g < grain_count; g++) {
        size_t i;
        const json_t *of;
        json_array_foreach (curves, i, of) {
            size_t p;
            const json_t *point;
            json_array_foreach (json_object_get(of, "points"), p, point)
                if (field_number(point, "grain_ns") == grains[g])
                    add_point_row(&lines, of, point, find_ratio(ratios, of, grains[g]));
        }
    }
    table_print(&lines, out);
}

static void add_best_peer_row(table *lines, const json_t *ratio)
{
    double grain_ns = field_number(ratio, "grain_ns");
    bool whole = isnan(grain_ns);
    if (!json_is_true(json_object_get(ratio, "best_peer")) ||
        !(whole || grain_ns == 250 || grain_ns == 1000))
        return;
    if (!lines->rows)
        table_row(lines, "against the best peer\tfibers\tefficiency\tpeer\t\tefficiency\tratio\t");
    table_row(lines, "%s%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", whole ? "g90" : "c at ",
              whole ? "" : show_duration(grain_ns).text,
              show_duration(field_number(ratio, "value_ns")).text,
              show_percent(field_number(ratio, "efficiency")).text, field_text(ratio, "against"),
              show_duration(field_number(ratio, "against_ns")).text,
              show_percent(field_number(ratio, "against_efficiency")).text,
              show_field(ratio, "ratio", "ratio_ci", show_number).text,
              json_is_true(json_object_get(ratio, "counts")) ? "" : "does not count");
}

/* Stops once there are more than a few. */
static void add_grains(number_list *grains, const json_t *curves)
{
    for (size_t i = 0; i < json_array_size(curves); i++) {
        const json_t *points = json_object_get(json_array_get(curves, i), "points");
        for (size_t p = 0; p < json_array_size(points) && grains->count <= FEW_GRAINS; p++)
            number_list_add(grains, field_number(json_array_get(points, p), "grain_ns"));
    }
}

static void print_heading(const json_t *curves, FILE *out)
{
    const json_t *first = json_array_get(curves, 0);
    char *title = graph_title(first);
    fprintf(out, "\n%s", title);
    free(title);
    if (field_number(first, "cores") > 1 && !isnan(field_median(curves, "latency_ns")))
        fprintf(out, ", %s from core to core%s",
                show_duration(field_median(curves, "latency_ns")).text,
                field_number(first, "state") > 0 ? " (a rarer state)" : "");
    fputc('\n', out);
}

static void print_sweep(const json_t *curves, const json_t *ratios, FILE *out)
{
    /* A rare state catches a few grains by chance, and a fit through those would mislead. */
    number_list own = {0};
    add_grains(&own, curves);
    bool with_fits = own.count > FEW_GRAINS || field_median(curves, "state") == 0;
    free(own.items);

    table lines = {0};
    for (size_t i = 0; i < json_array_size(ratios); i++)
        add_best_peer_row(&lines, json_array_get(ratios, i));
    if (with_fits || lines.rows)
        print_heading(curves, out);
    if (with_fits)
        print_fits(curves, out);
    table_print(&lines, out);
}

/* The rows from `*at` on that belong to this graph. */
static json_t *take_graph(const json_t *rows, size_t *at, const json_t *graph)
{
    json_t *taken = json_array();
    for (; *at < json_array_size(rows) && same_graph(json_array_get(rows, *at), graph); ++*at)
        json_array_append(taken, json_array_get(rows, *at));
    return taken;
}

static void print_graphs(const json_t *all_curves, const json_t *all_ratios,
                         const number_list *grains, FILE *out)
{
    for (size_t c = 0, r = 0; c < json_array_size(all_curves);) {
        const json_t *graph = json_array_get(all_curves, c);
        json_t *curves = take_graph(all_curves, &c, graph);
        json_t *ratios = take_graph(all_ratios, &r, graph);
        if (grains->count <= FEW_GRAINS) {
            print_heading(curves, out);
            print_points(curves, ratios, grains->items, grains->count, out);
        } else {
            print_sweep(curves, ratios, out);
        }
        json_decref(curves);
        json_decref(ratios);
    }
}

static void print_left_out(const json_t *summary, FILE *out)
{
    table lines = {0};
    size_t i;
    json_t *note;
    json_t *executors = json_object(); /* by the rest of their row */
    json_array_foreach (json_object_get(summary, "not_run"), i, note) {
        char *rest =
            format_text("%s\t%s", field_text(note, "scenario"), field_text(note, "reason"));
        field_append_text(executors, rest, field_text(note, "executor"));
        free(rest);
    }
    const char *rest;
    json_object_foreach (executors, rest, note)
        table_row(&lines, "%s on %s", json_string_value(note), rest);
    json_decref(executors);
    json_array_foreach (json_object_get(summary, "sweep_limits"), i, note)
        table_row(&lines, "%s%s%s, workers %.0f\t%s", field_text(note, "scenario"),
                  *field_text(note, "variant") ? ", " : "", field_text(note, "variant"),
                  field_number(note, "workers"), field_text(note, "reason"));
    if (lines.rows)
        fputs("\nNot run\n", out);
    table_print(&lines, out);
}

void sweep_print(const json_t *summary, FILE *out)
{
    const json_t *curves = json_object_get(summary, "curves");
    const json_t *other_curves = json_object_get(summary, "other_curves");
    number_list grains = {0};
    add_grains(&grains, curves);
    add_grains(&grains, other_curves);
    stats_sort(grains.items, grains.count);
    print_graphs(curves, json_object_get(summary, "ratios"), &grains, out);
    print_graphs(other_curves, json_object_get(summary, "other_ratios"), &grains, out);
    free(grains.items);
    print_left_out(summary, out);
}
